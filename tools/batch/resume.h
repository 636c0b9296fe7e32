/* Reads the report of a previous run, and decides which items are finished. */
#ifndef VH_TOOLS_BATCH_RESUME_H
#define VH_TOOLS_BATCH_RESUME_H

#include "fingerprint.h"
#include "row_store.h"

#define NO_ROW SIZE_MAX
#define NO_COLUMN SIZE_MAX
#define FORMAT_COLUMN "voxhalo_format"
#define REPORT_FORMAT 2
#define NOTE_SEPARATOR " | "
#define OVERWRITE_WARNING ", which also replaces outputs that were corrected by hand"
#define CHANGED_NOTE \
    "%s has changed since it was written, and is kept; delete it to have it made again"

typedef struct item_history {
    size_t row; /* the item's row in the previous report, or NO_ROW */
    /* A row that has the item's output but an input of another name, or NO_ROW. Only a run can show
     * whether the two inputs are the same. */
    size_t rival;
    const char *fingerprint; /* from row_of_files, or "" */
    char *stamps;            /* likewise, and migrated if possible */
    bool is_finished;        /* --resume skips the item. */
    bool needs_recheck;      /* --resume runs it to see whether its result has changed. */
    bool has_rows;           /* The store has its rows for the present steps and sources. */
    bool matches_format_1;   /* Its fingerprint is of format 1, and is still right. */
    /* A note on a changed output if the item is finished, or else a read error, or NULL. */
    char *message;
} item_history;

typedef struct previous_run {
    const cohort *batch;
    const row_store *store; /* NULL without --table */
    table report;           /* empty if there is none */
    item_history *items;    /* one for each item of this batch */
    size_t finished;
    bool *is_unmatched;   /* for each row of the report: it is no item's row or rival */
    json_t *merged_cells; /* owns the text of cells that were merged from several rows */
} previous_run;

/* The caller calls previous_free, even after a failure. */
exit_status previous_load(vh_context *context, const cohort *batch, const row_store *store,
                          previous_run *out);
void previous_free(previous_run *previous);
/* Has a finished item run again. Its files stay untouched if the result is the same. */
void previous_recheck(previous_run *previous, size_t index);

/* Returns the column of that name, or NO_COLUMN. */
size_t previous_column(const previous_run *previous, const char *name);
/* Returns an unescaped cell, or "" for NO_ROW or an unknown column. */
const char *previous_cell(const previous_run *previous, size_t row, const char *name);

/* Returns the row that describes the item's files, or NO_ROW. */
static inline size_t row_of_files(const item_history *past) {
    return past->rival != NO_ROW ? past->rival : past->row;
}

#endif
