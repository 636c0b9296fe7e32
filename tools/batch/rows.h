/* The columns of a report, and its lines as text. */
#ifndef VH_TOOLS_BATCH_ROWS_H
#define VH_TOOLS_BATCH_ROWS_H

#include "cohort.h"

#define NO_ROW SIZE_MAX

/* The report's own columns come first, then the list's, then any others of the earlier report. */
typedef struct layout {
    const cohort *cohort;
    const table *earlier; /* empty unless a report is resumed */
    struct column *columns;
    size_t count;
} layout;

/* False when out of memory. `*out` is to be freed either way. */
bool layout_open(const cohort *of, const table *earlier, layout *out);
void layout_free(layout *of);

/* These give a new string with its line end, or NULL when out of memory. */
char *header_text(const layout *of);
/* The own columns come from `outcome`, the list's from `row` and the others from `earlier_row`.
 * Without an outcome, the earlier row's figures stay. Either row may be NO_ROW. */
char *row_text(const layout *of, const char *status, const json_t *outcome, size_t row,
               size_t earlier_row);

/* A cell of the earlier report as it was before it was written; "" if it has no such column. */
const char *earlier_cell(const table *earlier, size_t row, const char *name);

#endif
