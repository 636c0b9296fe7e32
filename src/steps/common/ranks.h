/* Ranks put the finite voxels of a volume in ascending order, for exact percentiles. */
#ifndef VH_STEPS_COMMON_RANKS_H
#define VH_STEPS_COMMON_RANKS_H

#include "steps/common/histogram.h"

typedef struct vh_ranks {
    const vh_job *job;
    int64_t count;
    vh_histogram histogram; /* for voxels of 8 or 16 bits */
    vh_volume sorted;       /* for 32-bit voxels; the histogram then has no bins */
} vh_ranks;

/* Ranks the job's input voxels in scratch memory. `range` is their range, and must not be empty. */
vh_status vh_job_ranks(const vh_job *job, const vh_bits *within, vh_value_range range,
                       vh_ranks *ranks);

/* Ranks count from 0. */
vh_status vh_value_of_rank(const vh_ranks *ranks, int64_t rank, double *value);

/* These count the voxels that are less than the value, and those that are at most the value. */
vh_status vh_count_below(const vh_ranks *ranks, double value, int64_t *count);
vh_status vh_count_up_to(const vh_ranks *ranks, double value, int64_t *count);

#endif
