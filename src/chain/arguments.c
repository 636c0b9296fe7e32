#include "chain/arguments.h"

#include "chain/preview.h"
#include "io/files.h"
#include "util/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* Comparing a pair of names asks the file system. Later saves are left to the commit, which sorts.
 */
enum { MOST_SAVES_PAIRED = 64 };

/* Stands for an image argument until a run has the real one. */
static const vh_image image_to_come;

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

static vh_status find_name(const vh_parser *in, const char *name, vh_source *source) {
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

static vh_status parse_source(const vh_parser *in, const char *text, vh_source *source) {
    if (text[0] == '@')
        return find_name(in, text + 1, source);
    *source = (vh_source){.given = true,
                          .slot = find_slot(in->chain, &vh_step_save, vh_output_covers, text)};
    if (source->slot > 0)
        return VH_OK;
    /* Until the commit, the name still leads to the file that the slice will replace. */
    if (find_slot(in->chain, &vh_step_save, vh_output_makes, text) > 0)
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "%s is a slice that an earlier `save` writes; name that image with `as`, "
                       "and give it as @name",
                       text);
    if (find_slot(in->chain, &vh_step_as, same_text, text) > 0)
        return vh_fail(in->context, VH_ERROR_ARGUMENT,
                       "write @%s for the named image, or ./%s for a file", text, text);
    source->path = strdup(text);
    return source->path ? VH_OK : vh_fail_memory(in->context);
}

static vh_status parse_image(const vh_parser *in, vh_stage *stage, size_t index, const char *text) {
    *vh_option_image(&stage->step->options[index], &stage->options) = &image_to_come;
    return parse_source(in, text, &stage->sources[index]);
}

/* Every stage keeps the input's grid, which an added image need not be stored on. */
static vh_status parse_use(const vh_parser *in, vh_stage *stage, const char *name) {
    VH_TRY(find_name(in, name, &stage->sources[0]));
    if (!stage->sources[0].image)
        return VH_OK;
    return vh_fail(in->context, VH_ERROR_ARGUMENT,
                   "'%s' was not made by this chain, so it can only be an argument, as @%s", name,
                   name);
}

static vh_status parse_operand(vh_parser *in, vh_stage *stage) {
    const bool is_image = stage->step->run != NULL;
    if (is_image && (!vh_value_follows(in) || !**in->next))
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "an IMAGE must follow: a file or @name");
    if (!vh_value_follows(in))
        return vh_fail(in->context, VH_ERROR_ARGUMENT, "a %s must follow",
                       stage->step->info.operand);
    const char *operand = *in->next++;
    if (is_image)
        return parse_image(in, stage, stage->step->option_count - 1, operand);
    stage->operand = strdup(operand);
    if (!stage->operand)
        return vh_fail_memory(in->context);
    if (stage->step == &vh_step_as)
        return vh_check_image_name(in->context, operand);
    if (stage->step == &vh_step_use)
        return parse_use(in, stage, operand + (operand[0] == '@'));
    VH_TRY(vh_check_output(in->context, operand, NULL));
    if (in->chain->saves > MOST_SAVES_PAIRED)
        return VH_OK;
    if (find_slot(in->chain, &vh_step_save, vh_outputs_collide, operand) > 0 ||
        find_slot(in->chain, &vh_step_preview, vh_outputs_collide, operand) > 0)
        return vh_fail(
            in->context, VH_ERROR_ARGUMENT,
            "%s: an earlier output already has this name, and would be lost; give each its own",
            operand);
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

static vh_status parse_option(vh_parser *in, vh_stage *stage, bool *seen) {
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
    if (*equals ? !equals[1] : !vh_value_follows(in))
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

vh_status vh_parse_arguments(vh_parser *in, vh_stage *stage) {
    vh_step_defaults(stage->step, &stage->options);
    if (stage->step->info.operand)
        VH_TRY(parse_operand(in, stage));
    bool seen[VH_MAX_OPTIONS] = {false};
    const char *const *step_word = in->blamed;
    while (in->next < in->end && vh_is_option(*in->next)) {
        in->blamed = in->next;
        VH_TRY(parse_option(in, stage, seen));
    }
    in->blamed = step_word;
    /* A stray word is the likelier cause of whatever the check would miss. */
    if (in->next < in->end && !vh_step_named(*in->next))
        return refuse_bare_choice(in->context, stage->step, *in->next);
    return vh_step_check(in->context, stage->step, &stage->options);
}
