/* The inputs and the command of a batch. They do not change once loaded, so threads share them. */
#ifndef VH_TOOLS_BATCH_COHORT_H
#define VH_TOOLS_BATCH_COHORT_H

#include "template.h"

/* It marks a list that a gallery has exported. */
#define TICK_COLUMN "voxhalo_qc"

typedef struct cohort {
    const arguments *args;
    bool resumes, overwrites;
    bool takes_checksums; /* They cost a read of each file, so only a report and --json get them. */
    table list;           /* that of --list, or one that is made of the inputs */
    command_template line;
    unsigned step_figures; /* a bit for each that some row gives; preflight finds them */
    size_t items;          /* An item is a row of the list that belongs to this shard. */
    char report[PATH_MAX]; /* the path of this shard's report, or "" */
    char table[PATH_MAX];  /* likewise its table */
    char gallery[PATH_MAX], pictures[PATH_MAX]; /* likewise its page, and that page's folder */
} cohort;

/* The caller calls cohort_free, even after a failure. */
exit_status cohort_load(const arguments *args, cohort *out);
void cohort_free(cohort *batch);

/* These give a path for any shard, or "" if the batch has no such file. The first is for an option
 * that names one file for all items. Without --report, a table has a report beside it. */
exit_status shard_path(const arguments *args, const char *flag, const char *name, int shard,
                       char path[PATH_MAX]);
exit_status report_path(const arguments *args, int shard, char path[PATH_MAX]);
exit_status gallery_paths(const arguments *args, int shard, char page[PATH_MAX],
                          char folder[PATH_MAX]);

/* Unless `must_parse` is set, a file that is not a table gives a table without columns. */
exit_status load_table(const char *path, bool must_parse, table *out);
bool is_report(const table *csv);

/* Returns the option that the user must change to get another report, without its dashes. */
static inline const char *report_option(const cohort *batch) {
    return batch->args->report ? "report" : "table";
}

/* Rows are assigned to the shards in round-robin order. */
static inline size_t item_row(const cohort *batch, size_t index) {
    return index * (size_t)batch->args->shards + (size_t)batch->args->shard - 1;
}

static inline const char *input_cell(const cohort *batch, size_t row) {
    return table_cell(&batch->list, row, batch->list.input);
}

#endif
