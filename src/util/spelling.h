/* Finds the name that is nearest to a misspelt word, for "did you mean". */
#ifndef VH_UTIL_SPELLING_H
#define VH_UTIL_SPELLING_H

/* Start with {.typed = word}, offer every valid name, and read `best`. It is NULL if none is close.
 */
typedef struct vh_spelling {
    const char *typed;
    const char *best;
    int distance;
} vh_spelling;

void vh_spelling_offer(vh_spelling *spelling, const char *name);

#endif
