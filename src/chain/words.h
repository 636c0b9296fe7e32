/* A recipe's text as words. docs/recipes.md defines the format, which later releases must read. */
#ifndef VH_CHAIN_WORDS_H
#define VH_CHAIN_WORDS_H

#include "core/context.h"

typedef struct vh_words {
    const char **items;
    int *lines; /* of each item, from 1 */
    size_t count;
    char *letters; /* what the items point into */
} vh_words;

/* Splits text that ends at its first 0. After a failure `*line` is the one at fault. The words need
 * freeing either way. */
vh_status vh_words_split(vh_context *context, const char *text, vh_words *words, int *line);
void vh_words_free(vh_words *words);

#endif
