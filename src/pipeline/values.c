/* From an option's text to its field. */
#include "core/spelling.h"
#include "pipeline/chain.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

typedef struct number_list {
    int count;
    vh_length items[3];
    int bare_count; /* items typed without a unit */
} number_list;

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static const char *skip_unit(const char *text, const char *unit) {
    return strncasecmp(text, unit, strlen(unit)) == 0 ? skip_spaces(text + strlen(unit)) : NULL;
}

/* One to three numbers with commas between, each perhaps followed by mm or vox. */
static bool scan_list(const char *text, locale_t locale, number_list *list) {
    *list = (number_list){0};
    while (list->count < 3) {
        char *end;
        vh_length *item = &list->items[list->count++];
        item->value = strtod_l(text, &end, locale);
        if (end == text || isnan(item->value))
            return false;
        text = skip_spaces(end);
        const char *after_mm = skip_unit(text, "mm");
        const char *after_vox = skip_unit(text, "vox");
        item->unit = after_vox ? VH_UNIT_VOXELS : VH_UNIT_MM;
        if (after_mm || after_vox)
            text = after_mm ? after_mm : after_vox;
        else
            list->bare_count++;
        if (*text != ',')
            return *text == '\0';
        text++;
    }
    return false;
}

static bool has_voxels(const number_list *list) {
    for (int index = 0; index < list->count; index++)
        if (list->items[index].unit == VH_UNIT_VOXELS)
            return true;
    return false;
}

static bool all_whole(const number_list *list) {
    for (int index = 0; index < list->count; index++) {
        const double value = list->items[index].value;
        if (value != floor(value) || value < 1 || value > INT32_MAX)
            return false;
    }
    return true;
}

/* What the option takes, if the list is not that; else NULL. */
static const char *complaint(vh_option_kind kind, bool scanned, const number_list *list) {
    const bool bare = scanned && list->bare_count == list->count;
    switch (kind) {
    case VH_OPTION_NUMBER:
        return bare && list->count == 1 ? NULL : "one number, like -500 or 1.5";
    case VH_OPTION_INTEGER:
        return bare && list->count == 1 && all_whole(list) ? NULL : "one whole number above 0";
    case VH_OPTION_AXIS_INTEGERS:
        return bare && all_whole(list) ? NULL : "whole numbers of voxels above 0, like 3 or 5,5,1";
    case VH_OPTION_AXIS_LENGTHS:
        return scanned ? NULL : "lengths like 1.5, 2vox or 1,1,3";
    case VH_OPTION_VOXEL_POINT:
        return bare && list->count > 1 ? NULL : "indices like 6,35,108";
    default:
        return bare && list->count == 3 ? NULL : "three coordinates in mm, like -12.5,30,4";
    }
}

static vh_status add_point(vh_context *context, vh_stage *stage, const vh_option *option,
                           const number_list *list) {
    const vh_point **points = vh_option_field(option, &stage->options);
    size_t *count = (size_t *)(points + 1);
    vh_point *grown = reallocarray(stage->points, *count + 1, sizeof *grown);
    if (!grown)
        return vh_fail_memory(context);
    *points = stage->points = grown;
    const vh_length *at = list->items;
    grown[(*count)++] = (vh_point){{at[0].value, at[1].value, list->count == 3 ? at[2].value : NAN},
                                   (vh_space)(option->info.kind - VH_OPTION_VOXEL_POINT)};
    return VH_OK;
}

static vh_status parse_choice(vh_context *context, const vh_option_info *option, const char *text,
                              int32_t *choice) {
    vh_spelling spelling = {.typed = text};
    char known[256] = "";
    for (int32_t index = 0; option->choices[index]; index++) {
        if (strcasecmp(text, option->choices[index]) == 0) {
            *choice = index;
            return VH_OK;
        }
        vh_spelling_offer(&spelling, option->choices[index]);
        const size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", index ? ", " : "",
                 option->choices[index]);
    }
    if (spelling.best)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s cannot be '%s'; did you mean '%s'?",
                       option->name, text, spelling.best);
    return vh_fail(context, VH_ERROR_ARGUMENT, "--%s cannot be '%s'; choose from %s", option->name,
                   text, known);
}

vh_status vh_parse_value(vh_context *context, vh_stage *stage, const vh_option *option,
                         const char *text) {
    const vh_option_kind kind = option->info.kind;
    void *field = vh_option_field(option, &stage->options);
    if (kind == VH_OPTION_CHOICE)
        return parse_choice(context, &option->info, text, field);

    /* A host program's locale must not turn the comma into a decimal point. */
    locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!locale)
        return vh_fail_memory(context);
    number_list list;
    const bool scanned = scan_list(text, locale, &list);
    freelocale(locale);
    const char *expected = complaint(kind, scanned, &list);
    if (expected)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s takes %s, not '%s'", option->info.name,
                       expected, text);
    if (list.bare_count > 0 && has_voxels(&list))
        vh_note(context, "--%s %s: each value has its own unit, and those without one are mm",
                option->info.name, text);

    const vh_length missing = {kind == VH_OPTION_AXIS_LENGTHS ? NAN : 0, VH_UNIT_MM};
    for (int axis = list.count; axis < 3; axis++)
        list.items[axis] = list.count == 1 ? list.items[0] : missing;
    switch (kind) {
    case VH_OPTION_NUMBER:
        *(double *)field = list.items[0].value;
        return VH_OK;
    case VH_OPTION_INTEGER:
    case VH_OPTION_AXIS_INTEGERS:
        for (int axis = 0; axis < (kind == VH_OPTION_INTEGER ? 1 : 3); axis++)
            ((int32_t *)field)[axis] = (int32_t)list.items[axis].value;
        return VH_OK;
    case VH_OPTION_AXIS_LENGTHS:
        memcpy(field, list.items, sizeof list.items);
        return VH_OK;
    default:
        return add_point(context, stage, option, &list);
    }
}
