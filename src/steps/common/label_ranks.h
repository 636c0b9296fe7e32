/* This finds percentiles of the values under each label of a table. */
#ifndef VH_STEPS_COMMON_LABEL_RANKS_H
#define VH_STEPS_COMMON_LABEL_RANKS_H

#include "steps/common/label_table.h"

/* Its arrays are in host scratch memory. */
typedef struct vh_label_ranks {
    const vh_label_table *table;
    const double *percents;
    int count;     /* of the percents, up to half of VH_MAX_RANKS */
    int64_t limit; /* a key */
    int32_t *keys;
    int64_t *below; /* for each label: how many of its keys are below the limit */
} vh_label_ranks;

/* Fills the last two fields. The table must have its sums, with values. */
vh_status vh_rank_labels(const vh_job *job, vh_label_ranks *ranks);

/* Gives the two values between which a label's percentile lies, and returns how far it lies from
 * the first to the second. The label must have a finite value. */
double vh_percentile_ends(const vh_label_ranks *ranks, int64_t entry, int index, double ends[2]);

#endif
