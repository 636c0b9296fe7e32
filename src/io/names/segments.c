/* Reads the fields like "Segment0_Name:=liver" that 3D Slicer puts in the header of a .seg.nrrd. */
#include "io/names/parsers.h"

#include <stdlib.h>
#include <string.h>

typedef enum field { NAME, LABEL, COLOUR, LAYER, FIELDS } field;

static const char *const keys[FIELDS] = {"_Name:=", "_LabelValue:=", "_Color:=", "_Layer:="};

typedef struct segment {
    vh_span values[FIELDS];
    size_t lines[FIELDS]; /* 0 for a field that is missing */
} segment;

static bool take_prefix(vh_span *text, const char *prefix) {
    const size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->text, prefix, length) != 0)
        return false;
    *text = (vh_span){text->text + length, text->length - length};
    return true;
}

/* Returns the field that the line gives, or FIELDS, and leaves only its value in the line. */
static field split_line(vh_span *line, size_t *index) {
    if (!take_prefix(line, "Segment"))
        return FIELDS;
    const size_t digits = strspn(line->text, "0123456789");
    *index = strtoul(line->text, NULL, 10);
    *line = (vh_span){line->text + digits, line->length - digits};
    for (field key = 0; digits > 0 && key < FIELDS; key++)
        if (take_prefix(line, keys[key]))
            return key;
    return FIELDS;
}

/* A blank line ends the header. */
static bool next_header_line(const char **text, vh_span *line) {
    return vh_next_line(text, line) && line->length > 0;
}

static size_t count_segments(const char *header) {
    size_t count = 0, index;
    for (vh_span line; next_header_line(&header, &line);)
        count += split_line(&line, &index) == NAME;
    return count;
}

static vh_status find_fields(vh_name_list *list, const char *header, segment *segments,
                             size_t count) {
    for (vh_span line; next_header_line(&header, &line);) {
        list->line++;
        size_t index;
        const field key = split_line(&line, &index);
        if (key == NAME && (index >= count || segments[index].lines[NAME]))
            return vh_name_list_fail(list, "the segments are not numbered 0, 1, 2 and so on");
        if (key != FIELDS && index < count) {
            segments[index].values[key] = vh_span_trim(line);
            segments[index].lines[key] = list->line;
        }
    }
    return VH_OK;
}

/* NRRD writes a backslash as two. The result has one byte too many if the name is too long. */
static vh_span unescape(vh_span name, char text[VH_MAX_LABEL_NAME + 2]) {
    size_t length = 0;
    for (size_t at = 0; at < name.length && length <= VH_MAX_LABEL_NAME; at++) {
        at += name.text[at] == '\\' && name.text[at + 1] == '\\';
        text[length++] = name.text[at];
    }
    text[length] = '\0';
    return (vh_span){text, length};
}

static vh_status add_segment(vh_name_list *list, const segment *one) {
    int32_t label = 1; /* Before Slicer 4.11, each segment was a mask in a layer of its own. */
    if ((list->line = one->lines[LABEL]))
        VH_TRY(vh_read_label(list, one->values[LABEL], &label));
    uint8_t colour[3];
    if ((list->line = one->lines[COLOUR])) {
        vh_span rest = one->values[COLOUR], parts[3];
        for (int part = 0; part < 3; part++)
            parts[part] = vh_next_word(&rest);
        VH_TRY(vh_read_colour(list, parts, 1, colour));
    }
    char name[VH_MAX_LABEL_NAME + 2];
    list->line = one->lines[NAME];
    return vh_name_list_add(list, label, unescape(one->values[NAME], name),
                            one->lines[COLOUR] ? colour : NULL);
}

static bool share_a_layer(const segment *a, const segment *b) {
    const vh_span first = a->values[LAYER], second = b->values[LAYER];
    return a->lines[LABEL] && b->lines[LABEL] && first.length == second.length &&
           (first.length == 0 || memcmp(first.text, second.text, first.length) == 0);
}

/* Slicer numbers the labels anew when it merges layers, so the header's numbers would be wrong. */
static vh_status add_segments(vh_name_list *list, const segment *segments, size_t count) {
    for (size_t index = 0; index < count; index++) {
        VH_TRY(add_segment(list, &segments[index]));
        if (index > 0 && !share_a_layer(segments, &segments[index]))
            return vh_name_list_fail(list,
                                     "the segments lie in several layers, which number their "
                                     "labels separately; export them from Slicer as one label map, "
                                     "and give its colour table");
    }
    return VH_OK;
}

vh_status vh_parse_segments(vh_name_list *list, const char *header) {
    const size_t count = count_segments(header);
    if (count == 0)
        return VH_OK;
    segment *segments = calloc(count, sizeof *segments);
    if (!segments)
        return vh_fail_memory(list->context);
    vh_status status = find_fields(list, header, segments, count);
    if (status == VH_OK)
        status = add_segments(list, segments, count);
    free(segments);
    return status;
}
