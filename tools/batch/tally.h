/* What the user sees of a batch: each item as it ends, the time left, and the totals. */
#ifndef VH_TOOLS_BATCH_TALLY_H
#define VH_TOOLS_BATCH_TALLY_H

#include "earlier.h"

typedef struct tally {
    const cohort *cohort;
    size_t ok, failed, skipped;
    json_t *items; /* only for --json */
    int threads;
    double start_ms;
    double *weights; /* each item's share of the work, by the size of its input */
    double all_weight, timed_weight, timed_thread_ms;
} tally;

/* `*out` is to be freed either way. */
exit_status tally_open(const cohort *of, const earlier_run *earlier, int threads, tally *out);
/* `thread_ms` is the item's time, multiplied by the threads that it had. */
exit_status tally_add(tally *to, size_t index, json_t *outcome, double thread_ms);
void tally_show_progress(const tally *of);
void tally_say_totals(const tally *of, const char *report);
void tally_free(tally *of);

#endif
