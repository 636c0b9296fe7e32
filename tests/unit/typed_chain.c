#include "typed_chain.h"

#include <stdlib.h>

enum { MAX_WORDS = 64 };

void append_typed(vh_chain *chain, const char *steps) {
    char *text = strdup(steps), *rest = text;
    const char *words[MAX_WORDS];
    size_t count = 0;
    while (rest && count < MAX_WORDS)
        words[count++] = strsep(&rest, " ");
    ck_assert_ptr_null(rest);
    ASSERT_OK(vh_chain_append(context, chain, words, count));
    free(text);
}
