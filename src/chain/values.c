/* Parses an option's text into its field. */
#include "chain/chain.h"
#include "core/geometry.h"
#include "util/spelling.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* What may follow a number. */
typedef enum suffix { BARE = 1, MM = 2, VOX = 4, ML = 8, PERCENT = 16 } suffix;

typedef struct number_list {
    int count;
    vh_length items[VH_MAX_NUMBERS]; /* any further numbers are only counted */
    unsigned suffixes; /* all that were typed; a bare 0, the same in any unit, adds none */
} number_list;

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

static bool skip_word(const char **text, const char *word) {
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text = skip_spaces(*text + strlen(word));
    return true;
}

static suffix scan_suffix(const char **text) {
    if (skip_word(text, "mm"))
        return MM;
    if (skip_word(text, "vox"))
        return VOX;
    if (skip_word(text, "%"))
        return PERCENT;
    return skip_word(text, "ml") ? ML : BARE;
}

/* Numbers with commas between, each perhaps followed by a unit. */
static bool scan_list(const char *text, locale_t locale, bool takes_nan, number_list *list) {
    *list = (number_list){0};
    for (;; text++) {
        char *end;
        const double value = strtod_l(text, &end, locale);
        if (end == text || (isnan(value) && !takes_nan))
            return false;
        text = skip_spaces(end);
        const suffix typed = scan_suffix(&text);
        list->suffixes |= typed == BARE && value == 0 ? 0 : typed;
        const vh_length_unit unit = typed == VOX ? VH_LENGTH_VOXELS : VH_LENGTH_MM;
        if (list->count < VH_MAX_NUMBERS)
            list->items[list->count] = (vh_length){isnan(value) ? NAN : value, unit};
        list->count++;
        if (*text != ',')
            return *text == '\0';
    }
}

static bool all_whole(const number_list *list, double least) {
    for (int index = 0; index < list->count; index++) {
        const double value = list->items[index].value;
        if (value != floor(value) || value < least || value > INT32_MAX)
            return false;
    }
    return true;
}

static unsigned allowed_suffixes(const vh_option *option) {
    if (option->info.kind == VH_OPTION_AXIS_LENGTHS)
        return BARE | MM | VOX;
    if (option->info.kind == VH_OPTION_AMOUNT)
        return BARE | ML | VOX;
    if (option->info.kind == VH_OPTION_BOUND)
        return BARE | PERCENT;
    if (option->is_in_mm)
        return BARE | MM;
    return option->counts_voxels ? BARE | VOX : BARE;
}

/* Returns NULL if the list suits the option, and otherwise describes what the option takes. */
static const char *expected_form(const vh_option *option, bool scanned, const number_list *list) {
    const bool any_count = scanned && !(list->suffixes & ~allowed_suffixes(option));
    const bool numbers = any_count && list->count <= 3;
    const bool single = numbers && list->count == 1;
    switch (option->info.kind) {
    case VH_OPTION_NUMBER:
        if (single)
            return NULL;
        if (option->is_in_mm)
            return "one number of millimetres, like 1.5";
        return option->info.min < 0 ? "one number, like -500 or 1.5" : "one number, like 1.5";
    case VH_OPTION_NUMBERS:
        if (any_count)
            return NULL;
        return option->is_in_mm ? "millimetres with commas between, like 2 or 1,2,4"
                                : "numbers with commas between, like 5 or 2.5,15";
    case VH_OPTION_INTEGER:
        if (single && all_whole(list, INT32_MIN))
            return NULL;
        return option->counts_voxels ? "one whole number of voxels" : "one whole number";
    case VH_OPTION_AXIS_INTEGERS:
        return numbers && all_whole(list, 1) ? NULL
                                             : "whole numbers of voxels above 0, like 3 or 5,5,1";
    case VH_OPTION_INDICES:
        if (numbers && list->count > 1 && all_whole(list, option->info.min))
            return NULL;
        return option->info.min > 0 ? "a number of voxels for each axis, like 256,256,128"
                                    : "indices from 0, like 6,35,108";
    case VH_OPTION_AXIS_LENGTHS:
        return numbers ? NULL : "lengths like 1.5, 2vox or 1,1,3";
    case VH_OPTION_AMOUNT:
        return single ? NULL : "one volume, like 2.5, 2.5ml or 50vox";
    case VH_OPTION_BOUND:
        return single ? NULL : "one number or percentile, like -500 or 99.5%";
    case VH_OPTION_VOXEL_POINT:
        return numbers && list->count > 1 ? NULL : "indices like 6,35,108";
    default:
        return numbers && list->count == 3 ? NULL : "three coordinates in mm, like -12.5,30,4";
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

/* The count may be too large, which the option's check then refuses. */
static void store_numbers(const number_list *list, vh_numbers *numbers) {
    *numbers = (vh_numbers){.count = (size_t)list->count};
    for (int index = 0; index < list->count && index < VH_MAX_NUMBERS; index++)
        numbers->values[index] = list->items[index].value;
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
    /* A required choice is a voxel type, and the nearest spelling to int8 would be uint8. */
    if (spelling.best && !option->required)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s cannot be '%s'; did you mean '%s'?",
                       option->name, text, spelling.best);
    return vh_fail(context, VH_ERROR_ARGUMENT, "--%s cannot be '%s'; choose from %s", option->name,
                   text, known);
}

/* The bits for a side of the patient or a run of axis letters; 0 for any other word. */
static int32_t sides_named(const char *word, vh_spelling *spelling) {
    static const char *const names[] = {"left",     "right",    "posterior",
                                        "anterior", "inferior", "superior"};
    for (size_t index = 0; index < VH_COUNT(names); index++) {
        if (strcasecmp(word, names[index]) == 0)
            return VH_SIDE_LEFT << index;
        vh_spelling_offer(spelling, names[index]);
    }
    if (word[strspn(word, "ijkIJK")])
        return 0;
    return (strpbrk(word, "iI") ? VH_SIDES_I : 0) | (strpbrk(word, "jJ") ? VH_SIDES_J : 0) |
           (strpbrk(word, "kK") ? VH_SIDES_K : 0);
}

static vh_status parse_sides(vh_context *context, const vh_option_info *option, const char *text,
                             int32_t *sides) {
    *sides = 0;
    for (const char *rest = text;; rest++) {
        rest = skip_spaces(rest);
        const size_t length = strcspn(rest, ",");
        char word[64];
        snprintf(word, sizeof word, "%.*s", (int)vh_min((int64_t)length, sizeof word - 1), rest);
        vh_spelling spelling = {.typed = word};
        const int32_t named = sides_named(word, &spelling);
        if (!named && spelling.best)
            return vh_fail(context, VH_ERROR_ARGUMENT, "--%s has no side '%s'; did you mean '%s'?",
                           option->name, word, spelling.best);
        if (!named)
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "--%s takes axes like ij, or a comma list of i, j, k, left, right, "
                           "anterior, posterior, inferior and superior, not '%s'",
                           option->name, text);
        *sides |= named;
        rest += length;
        if (!*rest)
            return VH_OK;
    }
}

vh_status vh_parse_value(vh_context *context, vh_stage *stage, const vh_option *option,
                         const char *text) {
    const vh_option_kind kind = option->info.kind;
    void *field = vh_option_field(option, &stage->options);
    if (kind == VH_OPTION_CHOICE)
        return parse_choice(context, &option->info, text, field);
    if (kind == VH_OPTION_SIDES)
        return parse_sides(context, &option->info, text, field);
    if (vh_option_is_text(option)) {
        char *copy = strdup(text);
        *(const char **)field = stage->texts[option - stage->step->options] = copy;
        return copy ? VH_OK : vh_fail_memory(context);
    }
    if (kind == VH_OPTION_ORIENTATION) {
        VH_TRY(vh_check_orientation(context, text));
        memcpy(field, text, sizeof "RAS");
        return VH_OK;
    }

    /* A host program's locale must not turn the comma into a decimal point. */
    locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!locale)
        return vh_fail_memory(context);
    number_list list;
    const bool scanned = scan_list(text, locale, option->takes_nan, &list);
    freelocale(locale);
    const char *expected = expected_form(option, scanned, &list);
    if (expected)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--%s takes %s, not '%s'", option->info.name,
                       expected, text);
    if (kind == VH_OPTION_AXIS_LENGTHS && list.suffixes & BARE && list.suffixes & VOX)
        vh_note(context, "--%s %s: each value has its own unit, and those without one are mm",
                option->info.name, text);

    const double no_integer = kind == VH_OPTION_INDICES ? VH_NO_INDEX : 0;
    const vh_length missing = {kind == VH_OPTION_AXIS_LENGTHS ? NAN : no_integer, VH_LENGTH_MM};
    for (int axis = list.count; axis < 3; axis++)
        list.items[axis] = list.count == 1 ? list.items[0] : missing;
    switch (kind) {
    case VH_OPTION_NUMBER:
        *(double *)field = list.items[0].value;
        return VH_OK;
    case VH_OPTION_NUMBERS:
        store_numbers(&list, field);
        return VH_OK;
    case VH_OPTION_AMOUNT:
        ((vh_amount *)field)->value = list.items[0].value;
        ((vh_amount *)field)->unit = list.suffixes == VOX ? VH_AMOUNT_VOXELS : VH_AMOUNT_ML;
        return VH_OK;
    case VH_OPTION_BOUND:
        ((vh_bound *)field)->value = list.items[0].value;
        ((vh_bound *)field)->unit = list.suffixes == PERCENT ? VH_BOUND_PERCENTILE : VH_BOUND_VALUE;
        return VH_OK;
    case VH_OPTION_INTEGER:
        /* Checked here as well, since in the field a typed 0 may read as "not given". */
        *(int32_t *)field = (int32_t)list.items[0].value;
        return vh_check_integer(context, option, *(int32_t *)field);
    case VH_OPTION_AXIS_INTEGERS:
    case VH_OPTION_INDICES:
        for (int axis = 0; axis < 3; axis++)
            ((int32_t *)field)[axis] = (int32_t)list.items[axis].value;
        return VH_OK;
    case VH_OPTION_AXIS_LENGTHS:
        memcpy(field, list.items, 3 * sizeof *list.items);
        return VH_OK;
    default:
        return add_point(context, stage, option, &list);
    }
}
