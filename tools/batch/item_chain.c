/* Checks an item's steps and outputs, and builds its chain. */
#include "item.h"

#include "../picture.h"
#include "../work.h"
#include "util/names.h"
#include "util/sync.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Counts the words between an output and the next step, if the output's step has options. */
static size_t count_options(const command_template *line, size_t output) {
    vh_step_word word = {.role = VH_WORD_OPERAND, .step = line->words[output].step};
    if (!word.step || !vh_step_option_at(word.step, 0))
        return 0;
    size_t end = output + 1;
    for (; end < line->step_words; end++) {
        vh_read_step_word(&word, line->words[end].text);
        if (word.role == VH_WORD_STEP)
            break;
    }
    return end - output - 1;
}

/* The library refuses an output whose folder is missing. `as` can take its place in a check. */
static bool build_steps(item *one, vh_context *context, bool with_saves) {
    const command_template *line = &one->batch->line;
    vh_chain_free(one->chain);
    one->chain = vh_chain_create();
    const char **words = calloc(line->count + 1, sizeof *words);
    if (!one->chain || !words) {
        free(words);
        return ITEM_FAILS_MEMORY(one);
    }
    size_t count = 0;
    for (size_t index = 0; index < line->step_words; index++) {
        words[count++] = one->words[index];
        if (!with_saves && is_written(&line->words[index])) {
            words[count - 2] = "as";
            words[count - 1] = "the saved image";
            index += count_options(line, index);
        }
    }
    vh_status status = vh_chain_append(context, one->chain, words, count);
    free(words);
    for (size_t index = line->step_words; status == VH_OK && index < line->count; index++)
        if (line->words[index].role == ROLE_NAMES)
            status = vh_chain_read_label_names(context, one->chain, one->words[index]);
    return item_checked(one, context, status);
}

/* `option_count` is the number of the following words to take too. */
static vh_status append_output(const item *one, vh_context *context, vh_chain *chain, size_t index,
                               size_t option_count) {
    const template_word *word = &one->batch->line.words[index];
    const vh_view_options picture = picture_options(one->batch->args);
    if (word->role == ROLE_PREVIEW)
        return vh_chain_append_preview(context, chain, &picture, one->words[index]);
    const char *const save[] = {"save", one->words[index]};
    return word->step ? vh_chain_append(context, chain, (const char *const *)one->words + index - 1,
                                        2 + option_count)
                      : vh_chain_append(context, chain, save, VH_COUNT(save));
}

/* Only the words can be checked, because the folder may not exist yet. */
static bool try_output(item *one, vh_context *context, size_t index, size_t option_count) {
    vh_chain *trial = vh_chain_create();
    const vh_status status =
        trial ? append_output(one, context, trial, index, option_count) : VH_OK;
    vh_chain_free(trial);
    return status != VH_ERROR_ARGUMENT || item_checked(one, context, status);
}

static bool check_output(item *one, vh_context *context, size_t index) {
    const command_template *line = &one->batch->line;
    if (!try_output(one, context, index, 0)) {
        const char *text = line->words[index].text;
        one->is_usage_error = !vh_name_ends(text, "}") || vh_name_ends(text, "{stem}");
        return false;
    }
    const size_t option_count = count_options(line, index);
    return option_count == 0 || try_output(one, context, index, option_count);
}

static bool check_step(item *one, const vh_step_info *step) {
    if (step->kind == VH_STEP_WRITE)
        return item_fails(one, VH_ERROR_ARGUMENT,
                          "a recipe's `%s` would write one file for all inputs; move it to the "
                          "command line, where its name can hold {stem}",
                          step->name);
    one->is_usage_error =
        step->kind == VH_STEP_TABLE && !one->batch->table[0] && !one->batch->gallery[0];
    return !one->is_usage_error ||
           item_fails(one, VH_ERROR_ARGUMENT,
                      "`%s` makes a table, whose rows would be lost; add --table table.csv",
                      step->name);
}

bool item_plan(item *one, vh_context *context) {
    if (!build_steps(one, context, false))
        return false;
    struct stat facts;
    const char *path;
    for (size_t after_input = 1; (path = item_next_source(one, &after_input));) {
        one->is_usage_error = stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode);
        if (one->is_usage_error)
            return item_fails(one, VH_ERROR_ARGUMENT,
                              "%s is a pipe, which can be read only once; save it to a file", path);
    }
    for (size_t index = 0; index < vh_chain_length(one->chain); index++)
        if (!check_step(one, vh_chain_step(one->chain, index)))
            return false;
    if (one->batch->table[0] && !has_step_of_kind(one->chain, VH_STEP_TABLE))
        return item_fails(one, VH_ERROR_ARGUMENT, NO_TABLE_STEP);
    for (size_t index = 0; index < one->batch->line.count; index++)
        if (is_written(&one->batch->line.words[index]) && !check_output(one, context, index))
            return false;
    return true;
}

bool item_prepare(item *one, vh_context *context) {
    const command_template *line = &one->batch->line;
    for (char *const *output = one->outputs; *output; output++) {
        const int error = vh_make_folders_for(*output);
        if (error)
            return item_fails(one, VH_ERROR_FILE, "%s: its folder cannot be made: %s", *output,
                              strerror(error));
    }
    bool ok = build_steps(one, context, true);
    for (size_t index = line->step_words; ok && index < line->count; index++)
        if (is_written(&line->words[index]))
            ok = item_checked(one, context, append_output(one, context, one->chain, index, 0));
    return ok &&
           (!line->writes || item_checked(one, context, separate_commit(context, one->chain)));
}
