/* "Did you mean": the nearest of some names. */
#ifndef VH_UTIL_SPELLING_H
#define VH_UTIL_SPELLING_H

/* Start as {.typed = word}, offer every valid name, then read `best`: NULL if none is close. */
typedef struct vh_spelling {
    const char *typed;
    const char *best;
    int distance;
} vh_spelling;

void vh_spelling_offer(vh_spelling *spelling, const char *name);

#endif
