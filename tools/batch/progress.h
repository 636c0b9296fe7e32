/* Shows each item as it ends, the time that is left, and the totals. */
#ifndef VH_TOOLS_BATCH_PROGRESS_H
#define VH_TOOLS_BATCH_PROGRESS_H

#include "resume.h"

typedef struct progress {
    const cohort *batch;
    size_t ok, failed, skipped;
    json_t *items; /* only for --json */
    int threads;
    double start_ms;
    double *weights; /* each item's share of the work, estimated from the size of its input */
    double total_weight, timed_weight, timed_thread_ms;
} progress;

/* The caller calls progress_free, even after a failure. */
exit_status progress_start(const previous_run *previous, int threads, progress *out);
/* `thread_ms` is the item's time, multiplied by the number of its threads. */
exit_status progress_add(progress *done, size_t index, json_t *outcome, double thread_ms);
void progress_show(const progress *done);
void progress_print_totals(const progress *done);
void progress_free(progress *done);

#endif
