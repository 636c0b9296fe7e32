/* The columns and rows of the report. A row is appended when an item ends, so that it survives a
 * kill. At the end, the file is rewritten in the order of the inputs. */
#ifndef VH_TOOLS_BATCH_REPORT_H
#define VH_TOOLS_BATCH_REPORT_H

#include "report_file.h"
#include "resume.h"

/* An item's outcome is a JSON object whose keys are columns, apart from these two. The first says
 * that the files were left as they were, and holds a note on a changed one, or "". The second is
 * true if the rival row has proved to be the item's own. */
#define SKIPPED_KEY "skipped"
#define SAME_INPUT_KEY "same input"

typedef struct batch_report {
    const previous_run *previous;
    report_file *file;
    /* voxhalo's own columns, then the list's, then those that the user added to the report */
    struct column *columns;
    size_t column_count, own_count;
    /* the header, a line for each item, and one for each previous row, which is NULL unless kept */
    char **lines;
    size_t line_count;
} batch_report;

bool is_own_column(const char *name);

/* Builds the lines in memory. It refuses to drop cells of the previous report without --overwrite.
 * The caller calls report_free, even after a failure. */
exit_status report_build(const previous_run *previous, report_file *file, batch_report *out);
void report_free(batch_report *csv);

/* These two do nothing for a report that is all zeros, as it is without --report. */
exit_status report_write(const batch_report *csv, bool is_final);
/* An `ok` or `failed` outcome replaces the previous figures, unless it is skipped. The previous
 * fingerprint and stamps describe the files, so they stay unless the outcome has its own. */
exit_status report_add(batch_report *csv, size_t index, json_t *outcome);

#endif
