#include "chain/arguments.h"

#include "io/files.h"
#include "util/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

/* Comparing a pair of names asks the file system. Later saves are left to the commit, which sorts.
 */
enum { MOST_SAVES_PAIRED = 64 };

/* Stands for an image argument until a run has the real one. */
static const vh_image image_to_come;

static bool same_text(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static bool gives_name(const vh_step *step) {
    return step->info.kind == VH_STEP_NAME;
}

/* Returns the slot after the latest earlier stage that gives this name, or 0. */
static size_t find_named_slot(const vh_chain *chain, const char *name) {
    size_t slot = chain->length - 1;
    while (slot > 0 && !(gives_name(chain->stages[slot - 1].step) &&
                         same_text(chain->stages[slot - 1].operand, name)))
        slot--;
    return slot;
}

/* Finds the slot after the latest earlier stage that saves the image in `path`, or leaves it 0. */
static vh_status find_saved_slot(const vh_parser *in, const char *path, size_t *found) {
    for (size_t slot = in->chain->length - 1; slot > 0 && *found == 0; slot--) {
        const vh_stage *stage = &in->chain->stages[slot - 1];
        vh_path_overlap overlap = VH_OVERLAP_NONE;
        if (stage->step->stores_image)
            VH_TRY(vh_find_overlap(in->context, stage->operand, path, VH_PATH_READ, &overlap));
        /* Until the commit, the name still leads to the file that the slice will replace. */
        if (overlap == VH_OVERLAP_SLICE)
            return vh_fail(in->context, VH_ERROR_ARGUMENT,
                           "%s is a slice that an earlier `save` writes; name that image with "
                           "`as`, and give it as @name",
                           path);
        *found = overlap == VH_OVERLAP_WHOLE ? slot : 0;
    }
    return VH_OK;
}

static vh_status find_name(const vh_parser *in, const char *name, vh_source *source) {
    *source = (vh_source){.given = true, .slot = find_named_slot(in->chain, name)};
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
        if (gives_name(in->chain->stages[index].step))
            vh_spelling_offer(&spelling, in->chain->stages[index].operand);
    if (spelling.best)
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "no image is named '%s'; did you mean '%s'?",
                       name, spelling.best);
    return vh_fail(in->context, VH_ERROR_ARGUMENT,
                   "no image is named '%s'; put `as %s` after the step that makes it", name, name);
}

static vh_status parse_source(const vh_parser *in, const char *text, vh_source *source) {
    if (text[0] == '@')
        return find_name(in, text + 1, source);
    *source = (vh_source){.given = true};
    VH_TRY(find_saved_slot(in, text, &source->slot));
    if (source->slot > 0)
        return VH_OK;
    if (find_named_slot(in->chain, text) > 0)
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "write @%s for the named image, or ./%s for a file", text, text);
    source->path = strdup(text);
    return source->path ? VH_OK : vh_fail_memory(in->context);
}

static vh_status parse_image(const vh_parser *in, vh_stage *stage, size_t index, const char *text) {
    *vh_option_image(&stage->step->options[index], &stage->options) = &image_to_come;
    return parse_source(in, text, &stage->sources[index]);
}

/* A step that computes its file checks the name itself, with its other options. */
static vh_status take_output_name(const vh_parser *in, vh_stage *stage) {
    if (stage->step->path_offset)
        memcpy(stage->options.bytes + stage->step->path_offset, &stage->operand, sizeof(char *));
    else
        VH_TRY(vh_check_output(in->context, stage->operand, NULL));
    const vh_chain *chain = in->chain;
    for (const vh_stage *earlier = chain->stages;
         chain->saves <= MOST_SAVES_PAIRED && earlier < stage; earlier++) {
        vh_path_overlap overlap = VH_OVERLAP_NONE;
        if (earlier->step->info.kind == VH_STEP_WRITE)
            VH_TRY(vh_find_overlap(in->context, earlier->operand, stage->operand, VH_PATH_WRITTEN,
                                   &overlap));
        if (overlap != VH_OVERLAP_NONE)
            return vh_fail(
                in->context, VH_ERROR_ARGUMENT,
                "%s: an earlier output already has this name, and would be lost; give each its own",
                stage->operand);
    }
    return VH_OK;
}

static bool is_number(const char *text) {
    return strpbrk(text, "0123456789") && strspn(text, "0123456789+-.e") == strlen(text);
}

static vh_status parse_operand(vh_parser *in, vh_stage *stage) {
    const vh_step *step = stage->step;
    const bool is_image = in->word.option != NULL;
    if (vh_peek_word(in).role != VH_WORD_OPERAND || (is_image && !**in->next))
        return is_image && vh_step_computes(step) ? vh_fail(in->context, VH_ERROR_ARGUMENT,
                                                            "an IMAGE must follow: a file or @name")
                                                  : vh_fail(in->context, VH_ERROR_ARGUMENT,
                                                            "a %s must follow", step->info.operand);
    const char *operand = vh_take_word(in);
    if (is_image && in->word.option->role == VH_ROLE_VALUES && is_number(operand) &&
        access(operand, F_OK) != 0)
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "an IMAGE must follow, not the number %s; `rescale --slope A --offset B` "
                       "multiplies by a number and adds one",
                       operand);
    if (is_image)
        return parse_image(in, stage, step->option_count - 1, operand);
    if (step->info.kind == VH_STEP_RECALL)
        return find_name(in, operand + (operand[0] == '@'), stage->sources);
    stage->operand = strdup(operand);
    if (!stage->operand)
        return vh_fail_memory(in->context);
    return gives_name(step) ? vh_check_image_name(in->context, operand)
                            : take_output_name(in, stage);
}

static vh_status refuse_option(vh_context *context, const vh_step *step, const char *word) {
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)vh_min_size(strcspn(word + 2, "="), sizeof name - 1),
             word + 2);
    vh_spelling spelling = {.typed = name};
    for (size_t index = 0; vh_step_option_at(&step->info, index); index++)
        vh_spelling_offer(&spelling, step->options[index].info.name);
    if (vh_step_named(name))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "unknown option --%s; the step %s is written without dashes", name, name);
    if (spelling.best)
        return vh_fail(context, VH_ERROR_ARGUMENT, "unknown option --%s; did you mean --%s?", name,
                       spelling.best);
    return vh_fail(context, VH_ERROR_ARGUMENT, "unknown option --%s; see `voxhalo help %s`", name,
                   step->info.name);
}

static vh_status parse_option(vh_parser *in, vh_stage *stage, bool *seen) {
    const char *word = vh_take_word(in);
    if (in->word.role == VH_WORD_UNKNOWN_OPTION)
        return refuse_option(in->context, stage->step, word);
    const vh_option *option = (const vh_option *)in->word.option;
    const size_t index = option - stage->step->options, value_at = in->word.value_at;
    const char *name = option->info.name;

    const bool repeats =
        option->info.kind >= VH_OPTION_VOXEL_POINT && option->info.kind <= VH_OPTION_LPS_POINT;
    if (seen[index] && !repeats)
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "--%s is given twice", name);
    seen[index] = true;

    if (option->info.kind == VH_OPTION_FLAG) {
        *(int32_t *)vh_option_field(option, &stage->options) = 1;
        return value_at ? vh_fail(in->context, VH_ERROR_ARGUMENT, "--%s takes no value", name)
                        : VH_OK;
    }
    if (value_at ? !word[value_at] : in->next == in->end || vh_option_follows(in))
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "--%s needs a value: --%s %s", name, name,
                       option->info.placeholder);
    const char *text = value_at ? word + value_at : vh_take_word(in);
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

vh_status vh_parse_arguments(vh_parser *in, vh_stage *stage) {
    vh_step_defaults(stage->step, &stage->options);
    if (stage->step->info.operand)
        VH_TRY(parse_operand(in, stage));
    bool seen[VH_MAX_OPTIONS] = {false};
    const char *const *step_word = in->error_word;
    while (vh_option_follows(in)) {
        in->error_word = in->next;
        VH_TRY(parse_option(in, stage, seen));
    }
    in->error_word = step_word;
    if (stage->step->info.kind == VH_STEP_RECALL)
        stage->made_at = vh_source_is_slot(stage->sources)
                             ? vh_made_at(in->chain, stage->sources->slot)
                             : in->chain->length;
    /* A stray word is the likelier cause of whatever the check would miss. */
    if (vh_peek_word(in).role == VH_WORD_UNKNOWN_STEP)
        return refuse_bare_choice(in->context, stage->step, *in->next);
    return vh_step_check(in->context, stage->step, &stage->options);
}
