/* What a batch is asked to do. Once loaded it does not change, so threads share it. */
#ifndef VH_TOOLS_BATCH_COHORT_H
#define VH_TOOLS_BATCH_COHORT_H

#include "script.h"
#include "table.h"

#include <limits.h>

typedef struct cohort {
    const arguments *typed;
    table list; /* --list's, or one made of the typed inputs */
    script script;
} cohort;

/* `*out` is to be freed, after a failure too. */
exit_status cohort_load(const arguments *typed, cohort *out);
void cohort_free(cohort *of);

/* Reads a list or a report, and says what is wrong with it. `*out` is to be freed either way. */
exit_status load_table(const char *path, table *out);
bool is_report(const table *of);
/* Whether the file is a table with a column of inputs, other than a report. */
int holds_list(const char *path, bool *is_list); /* 0, or the errno that kept it from telling */

/* The rows are dealt to the shards like cards. An item is one of this shard's rows, from 0. */
size_t item_count(const cohort *of);
size_t item_row(const cohort *of, size_t index);

static inline const char *input_cell(const cohort *of, size_t row) {
    return table_cell(&of->list, row, of->list.input);
}

/* --report, for that shard. */
exit_status report_name(const cohort *of, int shard, char path[PATH_MAX]);

#endif
