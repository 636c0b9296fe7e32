/* Which values occur, and how often. */
#ifndef VH_STEPS_COMMON_HISTOGRAM_H
#define VH_STEPS_COMMON_HISTOGRAM_H

#include "engine/step.h"

/* The occupied bins, in ascending order. Integer images have a bin for each value; float images
 * have NumPy's 256 bins between their finite extremes. */
typedef struct vh_histogram {
    int64_t bin_count;
    const int32_t *levels; /* an integer's value, or a float bin's index */
    const uint64_t *counts;
    const float *edges; /* NULL for integers */
    /* Or, for the narrow bins of float_bins.h, the upper edge of bin 0 and the width of each. */
    double first_edge, width;
} vh_histogram;

/* Of the job's finite input voxels. Having none is an error. */
vh_status vh_job_value_range(const vh_job *job, const vh_bits *within, vh_value_range *range);

/* Likewise, in scratch memory. */
vh_status vh_job_histogram(const vh_job *job, const vh_bits *within, vh_histogram *histogram);
/* The same, if their extent is known. */
vh_status vh_job_histogram_over(const vh_job *job, const vh_bits *within, vh_value_range range,
                                vh_histogram *histogram);

/* The value that stands for a level: the integer, a bin's centre or a narrow bin's upper edge. */
double vh_level_value(const vh_histogram *histogram, int32_t level);

/* A row of the `count` finite input voxels, int32 or float32, in ascending order. */
vh_status vh_job_sort(const vh_job *job, const vh_bits *within, int64_t count, vh_volume *sorted);

#endif
