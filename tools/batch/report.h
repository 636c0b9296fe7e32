/* The report's file. Rows are appended as items end, so that they outlive a kill, and at the close
 * the whole is replaced by one in the order of the inputs. */
#ifndef VH_TOOLS_BATCH_REPORT_H
#define VH_TOOLS_BATCH_REPORT_H

#include "earlier.h"
#include "rows.h"

typedef struct report {
    const char *path; /* NULL without --report, and the calls below then do nothing */
    const earlier_run *earlier;
    layout layout;
    char **lines; /* the header, a row for each item, and the earlier rows of other inputs */
    size_t line_count;
    int descriptor;
} report;

/* `*out` is to be freed either way. */
exit_status report_open(const cohort *of, const char *path, const earlier_run *earlier,
                        report *out);
exit_status report_add(report *to, size_t index, const json_t *outcome);
exit_status report_close(report *of);
void report_free(report *of);

#endif
