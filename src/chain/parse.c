/* Parses words into a chain, and expands each recipe in its place. */
#include "chain/arguments.h"
#include "chain/recipe.h"
#include "util/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Stored recipes rely on these, so they may only grow. Each save is compared with every other
 * file that the chain names, which takes the file system's time. */
enum { MAX_STEPS = 10000, MAX_SAVES = 1000 };

/* Other tools have these names for steps. By spelling alone, `add` would be taken for `and`. */
static const char *step_meant_by(const char *word) {
    static const char *const names[][2] = {{"add", "plus"},
                                           {"mul", "times"},
                                           {"multiply", "times"},
                                           {"clamp", "clip"},
                                           {"astype", "cast"}};
    for (size_t index = 0; index < VH_COUNT(names); index++)
        if (strcasecmp(word, names[index][0]) == 0)
            return names[index][1];
    vh_spelling spelling = {.typed = word};
    for (size_t index = 0; vh_step_at(index); index++)
        vh_spelling_offer(&spelling, vh_step_at(index)->name);
    return spelling.best;
}

static vh_status refuse_word(vh_context *context, vh_word_role role, const char *word) {
    if (role != VH_WORD_UNKNOWN_STEP)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s stands before any step; an option follows its step", word);
    if (vh_recipe_named(word))
        return vh_fail(context, VH_ERROR_ARGUMENT, "'%s' is a recipe; write `recipe %s`", word,
                       word);
    const char *meant = step_meant_by(word);
    if (meant)
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown step '%s'; did you mean '%s'?", word,
                       meant);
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

static int error_line(const vh_parser *in, const vh_recipe *recipe) {
    return recipe->words.lines[in->error_word - recipe->words.items];
}

static vh_status enter_recipe(vh_parser *in, vh_recipe **innermost) {
    if (vh_peek_word(in).role != VH_WORD_OPERAND || !**in->next)
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "recipe: a NAME or FILE must follow");
    const char *name = vh_take_word(in);
    if (vh_option_follows(in))
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "recipe %s takes no options such as %s; to change a step, edit its text",
                       name, *in->next);
    VH_TRY(vh_recipe_enter(in->context, name, innermost));
    vh_recipe *recipe = *innermost;
    recipe->resume = in->next;
    recipe->resume_end = in->end;
    in->next = recipe->words.items + recipe->first_step;
    in->end = recipe->words.items + recipe->words.count;
    return VH_OK;
}

static void leave_recipe(vh_parser *in, vh_recipe **innermost) {
    in->next = (*innermost)->resume;
    in->end = (*innermost)->resume_end;
    vh_recipe_leave(innermost);
    in->is_in_built_in &= *innermost && (*innermost)->built_in;
}

static vh_status set_origin(vh_parser *in, const vh_recipe *recipe, vh_stage *stage) {
    char *origin;
    /* The user may not know that one built-in recipe includes another. */
    const char *typed = recipe->built_in ? recipe->built_in->name : recipe->name;
    const int line = error_line(in, recipe);
    if ((strcmp(typed, recipe->name) == 0
             ? asprintf(&origin, VH_RECIPE_PLACE, typed, line)
             : asprintf(&origin, "recipe %s: " VH_RECIPE_PLACE, typed, recipe->name, line)) < 0)
        return vh_fail_memory(in->context);
    stage->origin = origin;
    stage->built_in = recipe->built_in;
    stage->begins_built_in = recipe->built_in && !in->is_in_built_in;
    in->is_in_built_in = recipe->built_in != NULL;
    stage->recipe_file = stage->built_in ? NULL : strdup(recipe->name);
    return stage->built_in || stage->recipe_file ? VH_OK : vh_fail_memory(in->context);
}

static vh_status check_room(vh_context *context, const vh_chain *chain, const vh_step *step) {
    if (vh_step_saves(step) && chain->saves >= MAX_SAVES)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a chain may have only %d saves; split it into several runs", MAX_SAVES);
    if (!vh_step_saves(step) && chain->length - chain->saves >= MAX_STEPS)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a chain may have only %d steps, with those of its recipes; split it into "
                       "several runs",
                       MAX_STEPS);
    return VH_OK;
}

/* `*recipe` is the one whose words are being parsed, or NULL for the caller's. */
static vh_status parse_stage(vh_parser *in, vh_recipe **recipe) {
    in->error_word = in->next;
    const char *word = vh_take_word(in);
    const vh_step_info *info = in->word.step;
    if (in->word.role != VH_WORD_STEP)
        return refuse_word(in->context, in->word.role, word);
    if (info->kind == VH_STEP_RECIPE)
        return enter_recipe(in, recipe);
    VH_TRY(check_room(in->context, in->chain, vh_step_of(info)));
    vh_stage *stage = vh_chain_add_stage(in->chain, vh_step_of(info));
    if (!stage)
        return vh_fail_memory(in->context);
    if (*recipe)
        VH_TRY(set_origin(in, *recipe, stage));

    const vh_status status = vh_parse_arguments(in, stage);
    /* Messages about a file already start with its name. */
    if (status != VH_OK && !(stage->step->stores_image && stage->operand))
        vh_prefix_error(in->context, "%s", info->name);
    return status;
}

vh_status vh_chain_append(vh_context *context, vh_chain *chain, const char *const *words,
                          size_t word_count) {
    if (!chain || (word_count && !words))
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain and words must not be NULL");
    if (word_count == 0)
        return VH_OK;
    vh_parser in = {.context = context, .chain = chain, .next = words, .end = words + word_count};
    vh_recipe *recipe = NULL;
    const size_t length = chain->length;
    vh_status status = VH_OK;
    while (status == VH_OK && in.next < in.end) {
        status = parse_stage(&in, &recipe);
        if (status != VH_OK && recipe)
            vh_prefix_error(context, VH_RECIPE_PLACE, recipe->name, error_line(&in, recipe));
        while (recipe && (status != VH_OK || in.next == in.end))
            leave_recipe(&in, &recipe);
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
