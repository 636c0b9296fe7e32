/* Text with {fields} in it. {{ and }} stand for braces. */
#ifndef VH_TOOLS_BATCH_TEMPLATE_H
#define VH_TOOLS_BATCH_TEMPLATE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum piece_kind { PIECE_TEXT, PIECE_FIELD, PIECE_UNCLOSED } piece_kind;

typedef struct piece {
    piece_kind kind;
    const char *text; /* a field's is its name */
    size_t length;
} piece;

/* Takes the next piece off the text; false at its end. */
bool next_piece(const char **text, piece *next);
bool has_field(const char *text);
/* In any letter case. */
bool is_field(const piece *one, const char *name);

#endif
