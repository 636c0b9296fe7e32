/* The rows of all inputs, and the file of --table. That file is always written whole, from the row
 * store, and is never parsed. */
#ifndef VH_TOOLS_BATCH_COHORT_TABLE_H
#define VH_TOOLS_BATCH_COHORT_TABLE_H

#include "../measurements.h"
#include "resume.h"

/* Without --table it stays all zeros. The functions then do nothing, and no item has rows. */
typedef struct cohort_table {
    const previous_run *previous;
    row_store *store;
    struct table_entry *entries; /* one for each item, and then the report's rows of other inputs */
    size_t entry_count;
    bool is_written;
    double write_due_ms;
} cohort_table;

/* It writes nothing, and refuses a file in the way that this batch may not replace. The caller
 * calls cohort_table_free, even after a failure. */
exit_status cohort_table_open(const previous_run *previous, row_store *store, cohort_table *out);
void cohort_table_free(cohort_table *csv);

/* Stores an item's rows, after the report says that it has ended. A NULL fingerprint says that it
 * has failed. */
exit_status cohort_table_set(cohort_table *csv, size_t index, const char *fingerprint,
                             const measurements *rows);
/* Reads an item's rows, also if it was skipped. An item that failed or has not been run has no
 * step. The caller frees `*out`, even after a failure. */
exit_status cohort_table_get(const cohort_table *csv, size_t index, measurements *out);

/* Writes the file if its rows have changed, but so seldom that this takes little of the time. */
exit_status cohort_table_refresh(cohort_table *csv);
/* Writes the file for the last time. */
exit_status cohort_table_finish(cohort_table *csv);

#endif
