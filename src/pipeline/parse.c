/* From words to a chain. */
#include "io/files.h"
#include "pipeline/chain.h"
#include "pipeline/recipe.h"
#include "util/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Stored recipes rely on these, so they may only grow. Each save is compared with every other
 * file that the chain names, which takes the file system's time. */
enum { MAX_STEPS = 10000, MAX_SAVES = 1000 };

typedef struct parser {
    vh_context *context;
    vh_chain *chain; /* its last stage is the one being parsed */
    const char *const *next;
    const char *const *end;
    const char *const *blamed; /* the word whose line an error names */
    vh_recipe *recipe;         /* whose words those are; NULL for the caller's */
} parser;

/* Stands for an image argument until a run has the real one. */
static const vh_image image_to_come;

static bool is_option(const char *word) {
    return strncmp(word, "--", 2) == 0;
}

static bool has_value(const parser *in) {
    return in->next < in->end && !is_option(*in->next);
}

static bool same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* The slot after the latest earlier stage of that step whose operand matches, or 0. */
static size_t find_slot(const vh_chain *chain, const vh_step *step,
                        bool (*matches)(const char *operand, const char *text), const char *text) {
    size_t slot = chain->length - 1;
    while (slot > 0 && (chain->stages[slot - 1].step != step ||
                        !matches(chain->stages[slot - 1].operand, text)))
        slot--;
    return slot;
}

static vh_status find_name(const parser *in, const char *name, vh_source *source) {
    *source =
        (vh_source){.given = true, .slot = find_slot(in->chain, &vh_step_as, same_text, name)};
    vh_spelling spelling = {.typed = name};
    for (const vh_added_image *added = in->chain->added; added; added = added->earlier) {
        if (!source->image && added->slot >= source->slot && same_text(added->name, name))
            source->image = added->image;
        vh_spelling_offer(&spelling, added->name);
    }
    if (source->image || source->slot > 0 || strcmp(name, "input") == 0)
        return VH_OK;
    vh_spelling_offer(&spelling, "input");
    for (size_t index = 0; index < in->chain->length; index++)
        if (in->chain->stages[index].step == &vh_step_as)
            vh_spelling_offer(&spelling, in->chain->stages[index].operand);
    if (spelling.best)
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "no image is named '%s'; did you mean '%s'?",
                       name, spelling.best);
    return vh_fail(in->context, VH_ERROR_ARGUMENT,
                   "no image is named '%s'; put `as %s` after the step that makes it", name, name);
}

static vh_status parse_source(const parser *in, const char *text, vh_source *source) {
    if (text[0] == '@')
        return find_name(in, text + 1, source);
    *source = (vh_source){.given = true,
                          .slot = find_slot(in->chain, &vh_step_save, vh_output_covers, text)};
    if (source->slot > 0)
        return VH_OK;
    if (find_slot(in->chain, &vh_step_as, same_text, text) > 0)
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "write @%s for the named image, or ./%s for a file", text, text);
    source->path = strdup(text);
    return source->path ? VH_OK : vh_fail_memory(in->context);
}

static vh_status parse_image(const parser *in, vh_stage *stage, size_t index, const char *text) {
    *vh_option_image(&stage->step->options[index], &stage->options) = &image_to_come;
    return parse_source(in, text, &stage->sources[index]);
}

static vh_status check_name(vh_context *context, const char *name) {
    if (strcmp(name, "input") == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT, "'input' is taken; choose another name");
    if (name[0] == '\0' || name[0] == '@')
        return vh_fail(context, VH_ERROR_ARGUMENT, "a name cannot be empty or start with @");
    return VH_OK;
}

/* Every stage keeps the input's grid, which an added image need not be stored on. */
static vh_status parse_use(const parser *in, vh_stage *stage, const char *name) {
    VH_TRY(find_name(in, name, &stage->sources[0]));
    if (!stage->sources[0].image)
        return VH_OK;
    return vh_fail(in->context, VH_ERROR_ARGUMENT,
                   "'%s' was not made by this chain, so it can only be an argument, as @%s", name,
                   name);
}

static vh_status parse_operand(parser *in, vh_stage *stage) {
    const bool is_image = stage->step->run != NULL;
    if (is_image && (!has_value(in) || !**in->next))
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "an IMAGE must follow: a file or @name");
    if (!has_value(in))
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "a %s must follow",
                       stage->step->info.operand);
    const char *operand = *in->next++;
    if (is_image)
        return parse_image(in, stage, stage->step->option_count - 1, operand);
    stage->operand = strdup(operand);
    if (!stage->operand)
        return vh_fail_memory(in->context);
    if (stage->step == &vh_step_as)
        return check_name(in->context, operand);
    if (stage->step == &vh_step_use)
        return parse_use(in, stage, operand + (operand[0] == '@'));
    VH_TRY(vh_check_output(in->context, operand, NULL));
    if (find_slot(in->chain, &vh_step_save, vh_output_covers, operand) > 0)
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "%s: an earlier output already has this name, and would be lost", operand);
    return VH_OK;
}

static vh_status find_option(vh_context *context, const vh_step *step, const char *name,
                             size_t *index) {
    for (*index = 0; vh_step_option_at(&step->info, *index); ++*index)
        if (strcasecmp(name, step->options[*index].info.name) == 0)
            return VH_OK;
    /* Only now, as a binding parses for every call, and this takes microseconds. */
    vh_spelling spelling = {.typed = name};
    for (size_t other = 0; other < *index; other++)
        vh_spelling_offer(&spelling, step->options[other].info.name);
    if (vh_step_named(name))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "unknown option --%s; the step %s is written without dashes", name, name);
    if (spelling.best)
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown option --%s; did you mean --%s?", name,
                       spelling.best);
    return vh_fail(context, VH_ERROR_ARGUMENT, "unknown option --%s; see `voxhalo help %s`", name,
                   step->info.name);
}

static vh_status parse_option(parser *in, vh_stage *stage, bool *seen) {
    const char *word = *in->next++ + 2;
    const char *equals = strchrnul(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)vh_min(equals - word, sizeof name - 1), word);
    size_t index;
    VH_TRY(find_option(in->context, stage->step, name, &index));
    const vh_option *option = &stage->step->options[index];

    const bool repeats =
        option->info.kind >= VH_OPTION_VOXEL_POINT && option->info.kind <= VH_OPTION_LPS_POINT;
    if (seen[index] && !repeats)
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "--%s is given twice", name);
    seen[index] = true;

    if (option->info.kind == VH_OPTION_FLAG) {
        *(int32_t *)vh_option_field(option, &stage->options) = 1;
        return *equals ? vh_fail(in->context, VH_ERROR_ARGUMENT, "--%s takes no value", name)
                       : VH_OK;
    }
    if (*equals ? !equals[1] : !has_value(in))
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "--%s needs a value: --%s %s", name, name,
                       option->info.placeholder);
    const char *text = *equals ? equals + 1 : *in->next++;
    if (option->info.kind == VH_OPTION_IMAGE)
        return parse_image(in, stage, index, text);
    return vh_parse_value(in->context, stage, option, text);
}

static vh_status refuse_bare_choice(vh_context *context, const vh_step *step, const char *word) {
    for (size_t index = 0; index < step->option_count; index++) {
        const vh_option_info *option = &step->options[index].info;
        for (const char *const *choice = option->choices; choice && *choice; choice++)
            if (strcasecmp(word, *choice) == 0)
                return vh_fail(context, VH_ERROR_ARGUMENT,
                               "'%s' cannot stand alone; did you mean --%s %s?", word, option->name,
                               *choice);
    }
    return VH_OK;
}

static vh_status parse_arguments(parser *in, vh_stage *stage) {
    vh_step_defaults(stage->step, &stage->options);
    if (stage->step->info.operand)
        VH_TRY(parse_operand(in, stage));
    bool seen[VH_MAX_OPTIONS] = {false};
    const char *const *step_word = in->blamed;
    while (in->next < in->end && is_option(*in->next)) {
        in->blamed = in->next;
        VH_TRY(parse_option(in, stage, seen));
    }
    in->blamed = step_word;
    /* A stray word is the likelier cause of whatever the check would miss. */
    if (in->next < in->end && !vh_step_named(*in->next))
        return refuse_bare_choice(in->context, stage->step, *in->next);
    return vh_step_check(in->context, stage->step, &stage->options);
}

static vh_status refuse_word(vh_context *context, const char *word) {
    if (is_option(word))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s stands before any step; an option follows its step", word);
    if (vh_recipe_named(word))
        return vh_fail(context, VH_ERROR_ARGUMENT, "'%s' is a recipe; write `recipe %s`", word,
                       word);
    vh_spelling spelling = {.typed = word};
    for (size_t index = 0; vh_step_at(index); index++)
        vh_spelling_offer(&spelling, vh_step_at(index)->name);
    if (spelling.best)
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown step '%s'; did you mean '%s'?", word,
                       spelling.best);
    if (word[0] && strspn(word, "0123456789+-.,") == strlen(word))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "'%s' belongs to no option; write values as --name 1,2,3, without spaces",
                       word);
    if (word[0] == '-')
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "unknown step '%s'; a step's options start with two dashes", word);
    if (strpbrk(word, "./"))
        return vh_fail(
            context, VH_ERROR_ARGUMENT,
            "'%s' is no step; the input comes before the steps, and an output follows -o or save",
            word);
    return vh_fail(context, VH_ERROR_ARGUMENT, "unknown step '%s'; `voxhalo help` lists them",
                   word);
}

static int blamed_line(const parser *in) {
    return in->recipe->words.lines[in->blamed - in->recipe->words.items];
}

static vh_status enter_recipe(parser *in) {
    if (!has_value(in) || !**in->next)
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "recipe: a NAME or FILE must follow");
    const char *name = *in->next++;
    if (in->next < in->end && is_option(*in->next))
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "recipe %s takes no options such as %s; to change a step, edit its text",
                       name, *in->next);
    VH_TRY(vh_recipe_enter(in->context, name, &in->recipe));
    vh_recipe *recipe = in->recipe;
    recipe->resume = in->next;
    recipe->resume_end = in->end;
    in->next = recipe->words.items + recipe->first_step;
    in->end = recipe->words.items + recipe->words.count;
    return VH_OK;
}

static void leave_recipe(parser *in) {
    in->next = in->recipe->resume;
    in->end = in->recipe->resume_end;
    vh_recipe_leave(&in->recipe);
}

static vh_status record_origin(const parser *in, vh_stage *stage) {
    char *origin;
    if (asprintf(&origin, VH_RECIPE_PLACE, in->recipe->name, blamed_line(in)) < 0)
        return vh_fail_memory(in->context);
    stage->origin = origin;
    stage->built_in = in->recipe->built_in;
    stage->recipe_file = stage->built_in ? NULL : strdup(in->recipe->name);
    return stage->built_in || stage->recipe_file ? VH_OK : vh_fail_memory(in->context);
}

static vh_status check_room(vh_context *context, const vh_chain *chain, const vh_step *step) {
    if (step == &vh_step_save && chain->saves >= MAX_SAVES)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a chain may have only %d saves; split it into several runs", MAX_SAVES);
    if (step != &vh_step_save && chain->length - chain->saves >= MAX_STEPS)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a chain may have only %d steps, with those of its recipes; split it into "
                       "several runs",
                       MAX_STEPS);
    return VH_OK;
}

static vh_status parse_stage(parser *in) {
    in->blamed = in->next;
    const char *word = *in->next++;
    const vh_step_info *info = vh_step_named(word);
    if (!info)
        return refuse_word(in->context, word);
    if (info == &vh_step_recipe.info)
        return enter_recipe(in);
    VH_TRY(check_room(in->context, in->chain, vh_step_of(info)));
    vh_stage *stage = vh_chain_add_stage(in->chain, vh_step_of(info));
    if (!stage)
        return vh_fail_memory(in->context);
    if (in->recipe)
        VH_TRY(record_origin(in, stage));

    const vh_status status = parse_arguments(in, stage);
    /* Messages about a file already start with its name. */
    if (status != VH_OK && !(stage->step == &vh_step_save && stage->operand))
        vh_prefix_error(in->context, "%s", info->name);
    return status;
}

vh_status vh_chain_append(vh_context *context, vh_chain *chain, const char *const *words,
                          size_t word_count) {
    if (!chain || (word_count && !words))
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain and words must not be NULL");
    if (word_count == 0)
        return VH_OK;
    parser in = {.context = context, .chain = chain, .next = words, .end = words + word_count};
    const size_t length = chain->length;
    vh_status status = VH_OK;
    while (status == VH_OK && in.next < in.end) {
        status = parse_stage(&in);
        if (status != VH_OK && in.recipe)
            vh_prefix_error(context, VH_RECIPE_PLACE, in.recipe->name, blamed_line(&in));
        while (in.recipe && (status != VH_OK || in.next == in.end))
            leave_recipe(&in);
    }
    if (status != VH_OK)
        vh_chain_shorten(chain, length);
    return status;
}

vh_status vh_chain_append_text(vh_context *context, vh_chain *chain, const char *text) {
    if (!text)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the text must not be NULL");
    vh_words words;
    int line;
    vh_status status = vh_words_split(context, text, &words, &line);
    if (status == VH_OK)
        status = vh_chain_append(context, chain, words.items, words.count);
    vh_words_free(&words);
    return status;
}

vh_status vh_chain_add_image(vh_context *context, vh_chain *chain, const char *name,
                             const vh_image *image) {
    if (!chain || !name || !image)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain, name and image must not be NULL");
    VH_TRY(check_name(context, name));
    const size_t bytes = strlen(name) + 1;
    vh_added_image *added = malloc(sizeof *added + bytes);
    if (!added)
        return vh_fail_memory(context);
    *added = (vh_added_image){chain->added, vh_image_retain(image), chain->length};
    memcpy(added->name, name, bytes);
    chain->added = added;
    return VH_OK;
}
