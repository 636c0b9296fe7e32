#include "template.h"

#include <string.h>
#include <strings.h>

bool next_piece(const char **text, piece *next) {
    const char *at = *text;
    if (!*at)
        return false;
    if (at[0] == '{' && at[1] != '{') {
        const size_t length = strcspn(at + 1, "}");
        const bool is_closed = at[1 + length] == '}';
        *next = (piece){is_closed ? PIECE_FIELD : PIECE_UNCLOSED, at + 1, length};
        *text += 1 + length + is_closed;
    } else if (at[0] == '{' || at[0] == '}') {
        *next = (piece){PIECE_TEXT, at, 1};
        *text += at[1] == at[0] ? 2 : 1;
    } else {
        *next = (piece){PIECE_TEXT, at, strcspn(at, "{}")};
        *text += next->length;
    }
    return true;
}

bool has_field(const char *text) {
    for (piece next; next_piece(&text, &next);)
        if (next.kind != PIECE_TEXT)
            return true;
    return false;
}

bool is_field(const piece *one, const char *name) {
    return one->kind == PIECE_FIELD && one->length == strlen(name) &&
           strncasecmp(one->text, name, one->length) == 0;
}
