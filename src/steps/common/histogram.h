/* These functions find the range, counts, histogram and sorted values of a job's input. */
#ifndef VH_STEPS_COMMON_HISTOGRAM_H
#define VH_STEPS_COMMON_HISTOGRAM_H

#include "engine/job.h"

/* A histogram lists the non-empty bins in ascending order. Integer images have a bin for each
 * value; float images have NumPy's 256 bins over their finite range. */
typedef struct vh_histogram {
    int64_t bin_count;
    const int32_t *levels; /* an integer's value, or a float bin's index */
    const uint64_t *counts;
    const float *edges; /* NULL for integers */
    /* The narrow bins of float_bins.h have these instead: the upper edge of bin 0, and a width. */
    double first_edge, width;
} vh_histogram;

/* Finds the range of the job's finite input voxels. If there are none, it fails, and the message
 * names what is `wanted` of them, such as "threshold". */
vh_status vh_job_finite_range(const vh_job *job, const vh_bits *within, const char *wanted,
                              vh_value_range *range);

/* Counts the input voxels that are in the interval, and in `within` unless that is NULL. */
vh_status vh_job_count(const vh_job *job, vh_interval interval, const vh_bits *within,
                       int64_t *count);

/* Makes a histogram of the finite input voxels, in scratch memory. It fails if there are none. */
vh_status vh_job_histogram(const vh_job *job, const vh_bits *within, vh_histogram *histogram);
/* Works like vh_job_histogram when the range is already known. */
vh_status vh_job_histogram_over(const vh_job *job, const vh_bits *within, vh_value_range range,
                                vh_histogram *histogram);

/* Returns a level's value: the integer, a bin's centre or a narrow bin's upper edge. */
double vh_level_value(const vh_histogram *histogram, int32_t level);

/* Sorts the `count` finite input voxels, which are int32 or float32, into a scratch row. */
vh_status vh_job_sort(const vh_job *job, const vh_bits *within, int64_t count, vh_volume *sorted);

#endif
