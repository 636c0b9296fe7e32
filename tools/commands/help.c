/* voxhalo help and --version */
#include "help_json.h"
#include "util/spelling.h"

#include <string.h>

enum { LINE_WIDTH = 80, SUMMARY_INDENT = 6 };

static void print_wrapped(int indent, const char *text) {
    while (*text) {
        size_t length = strcspn(text, " ");
        while (text[length]) {
            const size_t longer = length + 1 + strcspn(text + length + 1, " ");
            if (indent + longer > LINE_WIDTH)
                break;
            length = longer;
        }
        print_text("%*s%.*s\n", indent, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

/* Ends an option's first line, which the caller has begun with its name. */
static void print_option_rest(const char *placeholder, const char *default_text,
                              const char *summary) {
    if (placeholder)
        print_text(" %s", placeholder);
    if (default_text)
        print_text("  (default: %s)", default_text);
    print_text("\n");
    print_wrapped(SUMMARY_INDENT, summary);
}

static void explain_command(const command *topic) {
    print_text("Usage: voxhalo %s%s%s\n\n%s\n\n", topic->name, topic->usage[0] ? " " : "",
               topic->usage, topic->summary);
    print_wrapped(0, topic->details);
    print_text("\nOptions (they can stand anywhere after the command):\n");
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (!command_takes(topic, id))
            continue;
        const option *taken = &options[id];
        print_text("  %s", taken->name);
        if (taken->short_name)
            print_text(", %s", taken->short_name);
        print_option_rest(taken->placeholder, taken->default_text, taken->summary);
    }
    print_text("\nExamples:\n");
    for (const char *const *example = topic->examples; *example; example++)
        print_text("  voxhalo %s %s\n", topic->name, *example);
}

static void explain_image(int indent, const vh_option_info *info) {
    static const char *const rules[] = {[VH_ROLE_LABELS] = "A mask may be cut to its bounding box.",
                                        [VH_ROLE_VALUES] =
                                            "It must cover the voxels that the step needs.",
                                        [VH_ROLE_OWN_GRID] = "It keeps its own grid.",
                                        [VH_ROLE_GRID_ONLY] = "Only its grid is used."};
    if (info && info->kind == VH_OPTION_IMAGE)
        print_text("%*s%s is a file or @NAME. %s\n", indent, "", info->placeholder,
                   rules[info->role]);
}

static void explain_step_option(const vh_option_info *info) {
    print_text("  --%s", info->name);
    print_option_rest(info->placeholder, info->default_text, info->summary);
    explain_image(SUMMARY_INDENT, info);
    if (!info->choices)
        return;
    print_text("%*sOne of:", SUMMARY_INDENT, "");
    for (const char *const *choice = info->choices; *choice; choice++)
        print_text(" %s%s", *choice, choice[1] ? "," : ".\n");
}

static void explain_step(const vh_step_info *step) {
    print_text("Usage: voxhalo run INPUT %s", step->name);
    if (step->operand)
        print_text(" %s", step->operand);
    bool has_optional = false;
    const vh_option_info *info;
    for (size_t index = 0; (info = vh_step_option_at(step, index)); index++) {
        if (info->required)
            print_text(" --%s %s", info->name, info->placeholder);
        has_optional = has_optional || !info->required;
    }
    const char *output =
        step->kind == VH_STEP_TABLE || step->kind == VH_STEP_WRITE ? "" : " -o OUTPUT";
    print_text("%s%s\n\n%s\n\n", has_optional ? " [OPTION...]" : "", output, step->summary);
    print_wrapped(0, step->details);
    explain_image(0, image_operand(step));
    if (vh_step_option_at(step, 0))
        print_text("\nOptions:\n");
    for (size_t index = 0; (info = vh_step_option_at(step, index)); index++)
        explain_step_option(info);
    print_text("\nExample:\n  voxhalo run INPUT %s%s\n", step->example, output);
    for (size_t index = 0; step->kind == VH_STEP_RECIPE && vh_recipe_at(index); index++)
        print_text("\n\n%s", vh_recipe_at(index)->text);
}

static void list_steps(void) {
    print_text(
        "\nThe steps of run, batch and check apply from left to right, and each is followed\n"
        "by its own options.\n");
    const char *group = "";
    const vh_step_info *step;
    for (size_t index = 0; (step = vh_step_at(index)); index++) {
        if (strcmp(group, vh_step_group(step)) != 0) {
            group = vh_step_group(step);
            print_text("\n%s:\n", group);
        }
        print_text("  %-12s%s\n", step->name, step->summary);
    }
    print_text("\nBuilt-in recipes:");
    for (size_t index = 0; vh_recipe_at(index); index++)
        print_text(" %s%s", vh_recipe_at(index)->name, vh_recipe_at(index + 1) ? "," : "\n");
}

static void print_overview(void) {
    print_text("voxhalo filters and segments CT and MRI images, with identical results on the\n"
               "CPU and on a GPU.\n\nUsage: voxhalo COMMAND ...\n\nCommands:\n");
    json_t *commands = json_array();
    for (size_t index = 0; command_at(index); index++) {
        print_text("  %-12s%s\n", command_at(index)->name, command_at(index)->summary);
        json_array_append_new(commands, command_json(command_at(index)));
    }
    list_steps();
    json_t *steps = json_array();
    for (size_t index = 0; vh_step_at(index); index++)
        json_array_append_new(steps, step_info_json(vh_step_at(index)));
    print_text("\nExamples:\n");
    static const command *const tour[] = {&phantom_command, &info_command, &run_command,
                                          &check_command, &help_command};
    for (size_t index = 0; index < VH_COUNT(tour); index++)
        print_text("  voxhalo %s %s\n", tour[index]->name, tour[index]->examples[0]);
    add_json(
        json_pack("{ss so so}", "version", vh_version(), "commands", commands, "steps", steps));
}

static exit_status refuse_topic(const char *topic) {
    vh_spelling spelling = {.typed = topic};
    for (size_t index = 0; command_at(index); index++)
        vh_spelling_offer(&spelling, command_at(index)->name);
    for (size_t index = 0; vh_step_at(index); index++)
        vh_spelling_offer(&spelling, vh_step_at(index)->name);
    for (size_t index = 0; vh_recipe_at(index); index++)
        vh_spelling_offer(&spelling, vh_recipe_at(index)->name);
    if (spelling.best)
        return FAIL(STATUS_USAGE, "\"%s\" is not a command or a step; did you mean %s?", topic,
                    spelling.best);
    return FAIL(STATUS_USAGE, "\"%s\" is not a command or a step; `voxhalo help` lists them",
                topic);
}

static exit_status perform_help(vh_context *context, const arguments *args) {
    const char *topic = args->operand;
    if (!topic) {
        print_overview();
        return STATUS_DONE;
    }
    const command *named = args->operand_is_step ? NULL : command_named(topic);
    const vh_step_info *step = vh_step_named(topic);
    const vh_recipe_info *recipe = vh_recipe_named(topic);
    if (named)
        explain_command(named);
    if (named && step)
        print_text("\n\n%s is also a step, which can be used in a chain.\n\n", topic);
    if (step)
        explain_step(step);
    if (named || step) {
        add_json(named ? command_json(named) : step_info_json(step));
    } else if (recipe) {
        /* Only the text is printed, so that the output can be saved as a recipe file. */
        print_text("%s", recipe->text);
        add_json(recipe_json(recipe));
    } else {
        return refuse_topic(topic);
    }
    return STATUS_DONE;
}

static exit_status perform_version(vh_context *context, const arguments *args) {
    print_text("voxhalo %s\n", vh_version());
    add_json(json_pack("{ss}", "version", vh_version()));
    return STATUS_DONE;
}

const command help_command = {
    .name = "help",
    .usage = "[COMMAND|STEP|RECIPE]",
    .summary = "Explain a command or a step, or print a built-in recipe",
    .details = "Without a topic, it lists all commands and steps. You can also write --help or -h "
               "after any command or step.",
    .examples = {"grow"},
    .operand = "COMMAND|STEP",
    .operand_is_optional = true,
    .perform = perform_help,
};

const command version_command = {
    .name = "--version",
    .usage = "",
    .summary = "Print the version",
    .details = "The command and the library have the same version number.",
    .examples = {"--json"},
    .perform = perform_version,
};
