/* The files that a cohort reads and writes, to find those that would replace each other. */
#ifndef VH_TOOLS_BATCH_CLAIMS_H
#define VH_TOOLS_BATCH_CLAIMS_H

#include "cohort.h"

/* In place of a row: the list, or a report. */
#define CLAIMED_BY_COMMAND SIZE_MAX

/* Starts as {0}. */
typedef struct claims {
    struct claim *all;
    size_t count, room;
} claims;

/* Both take in the other half of a pair. False when out of memory. */
bool claim_reading(claims *files, const char *path, size_t row);
bool claim_writing(claims *files, const char *path, size_t row);

/* Refuses a file that is written twice, or both written and read. */
exit_status check_claims(claims *files, const cohort *of);
void claims_free(claims *files);

#endif
