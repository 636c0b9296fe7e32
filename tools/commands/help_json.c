#include "help_json.h"

#include "../json.h"

static json_t *command_option_json(const option *described) {
    return json_pack("{ss ss? ss? ss ss?}", "name", described->name + 2, "short_name",
                     described->short_name ? described->short_name + 1 : NULL, "placeholder",
                     described->placeholder, "summary", described->summary, "default",
                     described->default_text);
}

json_t *command_json(const command *described) {
    json_t *taken = json_array();
    for (option_id id = 0; id < OPTION_COUNT; id++)
        if (command_takes(described, id))
            json_array_append_new(taken, command_option_json(&options[id]));
    json_t *examples = json_array();
    for (const char *const *example = described->examples; *example; example++)
        json_array_append_new(examples, json_sprintf("voxhalo %s %s", described->name, *example));
    return json_pack("{ss ss ss ss so so}", "name", described->name, "usage", described->usage,
                     "summary", described->summary, "details", described->details, "options", taken,
                     "examples", examples);
}

const vh_option_info *image_operand(const vh_step_info *step) {
    vh_step_word word = VH_STEP_WORD;
    vh_read_step_word(&word, step->name);
    return word.option;
}

static const char *role_name(const vh_option_info *info) {
    static const char *const roles[] = {[VH_ROLE_LABELS] = "labels",
                                        [VH_ROLE_VALUES] = "values",
                                        [VH_ROLE_OWN_GRID] = "own_grid",
                                        [VH_ROLE_GRID_ONLY] = "grid_only"};
    return info && info->kind == VH_OPTION_IMAGE ? roles[info->role] : NULL;
}

static json_t *step_option_json(const vh_option_info *info) {
    static const char *const kinds[] = {[VH_OPTION_NUMBER] = "number",
                                        [VH_OPTION_INTEGER] = "integer",
                                        [VH_OPTION_CHOICE] = "choice",
                                        [VH_OPTION_AXIS_INTEGERS] = "axis_integers",
                                        [VH_OPTION_AXIS_LENGTHS] = "axis_lengths",
                                        [VH_OPTION_VOXEL_POINT] = "voxel_point",
                                        [VH_OPTION_RAS_POINT] = "ras_point",
                                        [VH_OPTION_LPS_POINT] = "lps_point",
                                        [VH_OPTION_IMAGE] = "image",
                                        [VH_OPTION_FLAG] = "flag",
                                        [VH_OPTION_AMOUNT] = "amount",
                                        [VH_OPTION_SIDES] = "sides",
                                        [VH_OPTION_INDICES] = "indices",
                                        [VH_OPTION_ORIENTATION] = "orientation",
                                        [VH_OPTION_BOUND] = "bound",
                                        [VH_OPTION_NUMBERS] = "numbers",
                                        [VH_OPTION_LABELS] = "labels",
                                        [VH_OPTION_LABEL_MAP] = "label_map",
                                        [VH_OPTION_TEXT] = "text"};
    json_t *choices = info->choices ? json_array() : json_null();
    for (const char *const *choice = info->choices; choice && *choice; choice++)
        json_array_append_new(choices, json_string(*choice));
    const bool has_range = info->min < info->max;
    return json_pack(
        "{ss ss ss? ss ss? sb so so so ss?}", "name", info->name, "kind", kinds[info->kind],
        "placeholder", info->placeholder, "summary", info->summary, "default", info->default_text,
        "required", info->required, "min", number_json(has_range ? info->min : NAN), "max",
        number_json(has_range ? info->max : NAN), "choices", choices, "role", role_name(info));
}

json_t *recipe_json(const vh_recipe_info *recipe) {
    return json_pack("{ss ss}", "name", recipe->name, "text", recipe->text);
}

json_t *step_info_json(const vh_step_info *step) {
    static const char *const kinds[] = {
        [VH_STEP_IMAGE] = "image", [VH_STEP_TABLE] = "table",   [VH_STEP_WRITE] = "write",
        [VH_STEP_NAME] = "name",   [VH_STEP_RECALL] = "recall", [VH_STEP_RECIPE] = "recipe",
        [VH_STEP_CHECK] = "check"};
    json_t *taken = json_array();
    for (size_t index = 0; vh_step_option_at(step, index); index++)
        json_array_append_new(taken, step_option_json(vh_step_option_at(step, index)));
    json_t *recipes = step->kind == VH_STEP_RECIPE ? json_array() : NULL;
    for (size_t index = 0; recipes && vh_recipe_at(index); index++)
        json_array_append_new(recipes, recipe_json(vh_recipe_at(index)));
    return json_pack("{ss ss ss ss? ss? ss ss so ss so*}", "name", step->name, "kind",
                     kinds[step->kind], "group", vh_step_group(step), "operand", step->operand,
                     "role", role_name(image_operand(step)), "summary", step->summary, "details",
                     step->details, "options", taken, "example", step->example, "recipes", recipes);
}
