/* Finds out, for --resume, what an earlier run has finished. */
#ifndef VH_TOOLS_BATCH_EARLIER_H
#define VH_TOOLS_BATCH_EARLIER_H

#include "cohort.h"

typedef struct past_item {
    size_t row; /* of the earlier report, or NO_ROW */
    bool is_finished;
    bool is_changed; /* an output is not what that row describes, and is left alone */
} past_item;

typedef struct earlier_run {
    table report;     /* empty if there is none */
    past_item *items; /* one for each of this run's */
    size_t finished;
    bool *is_stranger; /* for each row of the report: it belongs to none of this run's items */
} earlier_run;

/* Without --resume it finds nothing. `report` may be NULL. `*out` is to be freed either way. */
exit_status recall_earlier_run(vh_context *context, const cohort *of, const char *report,
                               earlier_run *out);
void earlier_run_free(earlier_run *of);

#endif
