#include "io/names/name_list.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct vh_listed_name {
    vh_label_name entry; /* it owns its name */
    size_t line, order;
} vh_listed_name;

static vh_status make_room(vh_name_list *list) {
    if (list->count < list->room)
        return VH_OK;
    const size_t room = 2 * list->room + 128;
    vh_listed_name *larger = reallocarray(list->names, room, sizeof *larger);
    if (!larger)
        return vh_fail_memory(list->context);
    list->names = larger;
    list->room = room;
    return VH_OK;
}

vh_status vh_name_list_add(vh_name_list *list, int32_t label, vh_span name, const uint8_t *colour) {
    if (label == 0 || name.length == 0)
        return VH_OK;
    VH_TRY(make_room(list));
    char *copy = strndup(name.text, name.length);
    if (!copy)
        return vh_fail_memory(list->context);
    vh_listed_name *added = &list->names[list->count];
    *added = (vh_listed_name){{label, copy, .has_colour = colour != NULL}, list->line, list->count};
    list->count++;
    if (colour)
        memcpy(added->entry.colour, colour, sizeof added->entry.colour);
    const char *fault = vh_label_name_fault(copy);
    return fault ? vh_name_list_fail(list, "the name of label %d %s", label, fault) : VH_OK;
}

static int compare_names(const void *first, const void *second) {
    const vh_listed_name *a = first, *b = second;
    if (a->entry.label != b->entry.label)
        return a->entry.label < b->entry.label ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static vh_status drop_repeats(vh_name_list *list, vh_label_name *entries, size_t *count) {
    qsort(list->names, list->count, sizeof *list->names, compare_names);
    for (const vh_listed_name *next = list->names; next < list->names + list->count; next++) {
        const vh_label_name *last = *count ? &entries[*count - 1] : NULL;
        if (!last || last->label != next->entry.label) {
            entries[(*count)++] = next->entry;
        } else if (strcmp(last->name, next->entry.name) != 0) {
            list->line = next->line;
            return vh_name_list_fail(list, "label %d is named both \"%s\" and \"%s\"", last->label,
                                     last->name, next->entry.name);
        }
    }
    return VH_OK;
}

static vh_status make_table(vh_name_list *list, vh_label_names **out) {
    vh_label_name *entries = calloc(list->count, sizeof *entries);
    if (!entries)
        return vh_fail_memory(list->context);
    size_t count = 0;
    vh_status status = drop_repeats(list, entries, &count);
    if (status == VH_OK)
        status = vh_label_names_create(list->context, entries, count, out);
    free(entries);
    return status;
}

vh_status vh_name_list_finish(vh_name_list *list, vh_status status, vh_label_names **out) {
    *out = NULL;
    if (status == VH_OK && list->count > 0)
        status = make_table(list, out);
    for (size_t index = 0; index < list->count; index++)
        free((char *)list->names[index].entry.name);
    free(list->names);
    return status;
}

/* Returns the bytes of the white space that starts the text. Text that is copied from a web page
 * may have no-break spaces. */
static size_t space_at(const char *text, size_t length) {
    if (length >= 2 && memcmp(text, "\xC2\xA0", 2) == 0)
        return 2;
    return length > 0 && (*text == ' ' || (*text >= '\t' && *text <= '\r'));
}

static void skip_spaces(vh_span *span) {
    for (size_t bytes; (bytes = space_at(span->text, span->length)) > 0; span->length -= bytes)
        span->text += bytes;
}

vh_span vh_span_trim(vh_span span) {
    skip_spaces(&span);
    for (;;) {
        const char *end = span.text + span.length;
        if (span.length >= 1 && space_at(end - 1, 1))
            span.length -= 1;
        else if (span.length >= 2 && space_at(end - 2, 2) == 2)
            span.length -= 2;
        else
            return span;
    }
}

bool vh_next_line(const char **text, vh_span *line) {
    if (!**text)
        return false;
    *line = (vh_span){*text, 0};
    while (!strchr("\r\n", line->text[line->length]))
        line->length++;
    *text += line->length;
    *text += **text == '\r';
    *text += **text == '\n';
    return true;
}

vh_span vh_next_word(vh_span *rest) {
    skip_spaces(rest);
    vh_span word = {rest->text, 0};
    for (; rest->length > 0 && !space_at(rest->text, rest->length); rest->length--) {
        rest->text++;
        word.length++;
    }
    return word;
}

bool vh_span_number(vh_span span, double *value) {
    char text[64], *end;
    if (span.length == 0 || span.length >= sizeof text)
        return false;
    *(char *)mempcpy(text, span.text, span.length) = '\0';
    if (strspn(text, "0123456789+-.eE") < span.length)
        return false;
    /* A host program's locale must not change the decimal point. */
    locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!locale)
        return false;
    *value = strtod_l(text, &end, locale);
    freelocale(locale);
    return !*end && isfinite(*value);
}

vh_status vh_read_label(vh_name_list *list, vh_span span, int32_t *label) {
    double value;
    if (!vh_span_number(span, &value) || value < 0 || value > INT32_MAX || value != floor(value))
        return vh_name_list_fail(list, "the label is not a whole number from 0 to %d", INT32_MAX);
    *label = (int32_t)value;
    return VH_OK;
}

vh_status vh_read_colour(vh_name_list *list, const vh_span parts[3], int full, uint8_t colour[3]) {
    static const char *const names[] = {"red", "green", "blue"};
    for (int part = 0; part < 3; part++) {
        double value;
        if (!vh_span_number(parts[part], &value) || value < 0 || value > full ||
            (full > 1 && value != floor(value)))
            return vh_name_list_fail(list, "the colour's %s is not a %snumber from 0 to %d",
                                     names[part], full > 1 ? "whole " : "", full);
        colour[part] = (uint8_t)floor(value * UINT8_MAX / full + 0.5);
    }
    return VH_OK;
}
