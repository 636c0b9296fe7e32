/* Collects label names as a parser finds them, and makes a table of them. Every reader of names
 * uses it, so all follow the same rules. */
#ifndef VH_IO_NAMES_NAME_LIST_H
#define VH_IO_NAMES_NAME_LIST_H

#include "core/label_names.h"

/* A part of a longer text, which has a 0 somewhere after it. */
typedef struct vh_span {
    const char *text;
    size_t length;
} vh_span;

/* Start with {.context = context}, and always end with vh_name_list_finish. */
typedef struct vh_name_list {
    vh_context *context;
    size_t line; /* the line at hand, from 1, or 0 if there is none; after a failure, its line */
    size_t count, room;
    struct vh_listed_name *names;
} vh_name_list;

/* Fails with VH_ERROR_FILE. The caller of the parser adds the file's name and the line. */
#define vh_name_list_fail(list, ...) vh_fail((list)->context, VH_ERROR_FILE, __VA_ARGS__)

/* Adds a copy of the name, unless it is empty or the label is 0. `colour` may be NULL. */
vh_status vh_name_list_add(vh_name_list *list, int32_t label, vh_span name, const uint8_t *colour);
/* Frees the list. If `status`, which is the parser's, is VH_OK, it first makes the table. A label
 * may be listed again with the same name, and then keeps its first colour. */
vh_status vh_name_list_finish(vh_name_list *list, vh_status status, vh_label_names **out);

vh_span vh_span_trim(vh_span span);
/* Takes the next line off the text, whichever line ends it has. Returns false at the end. */
bool vh_next_line(const char **text, vh_span *line);
/* Takes the next word off the span. It is empty at the end. */
vh_span vh_next_word(vh_span *rest);

/* Reads a span that is one finite decimal number, in any locale. */
bool vh_span_number(vh_span span, double *value);
/* Reads a label, which is a whole number from 0. */
vh_status vh_read_label(vh_name_list *list, vh_span span, int32_t *label);
/* Reads red, green and blue, which run from 0 to `full`. That is 1, or 255 for whole numbers. */
vh_status vh_read_colour(vh_name_list *list, const vh_span parts[3], int full, uint8_t colour[3]);

#endif
