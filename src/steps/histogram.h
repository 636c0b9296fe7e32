/* Histograms for automatic thresholds. Back ends only count; all arithmetic is here, once. */
#ifndef VH_STEPS_HISTOGRAM_H
#define VH_STEPS_HISTOGRAM_H

#include "steps/step.h"

/* The occupied bins, in ascending order. Integer images have a bin for each value; float images
 * have NumPy's 256 bins between their finite extremes. */
typedef struct vh_histogram {
    int64_t bin_count;
    const int32_t *levels; /* an integer's value, or a float bin's index */
    const uint64_t *counts;
    const float *edges; /* NULL for integers */
} vh_histogram;

/* Of the job's finite input voxels, in scratch memory. Having none is an error. */
vh_status vh_job_histogram(const vh_job *job, const vh_bits *within, vh_histogram *histogram);

/* The value that stands for a bin: the integer itself, or the centre. */
double vh_histogram_value(const vh_histogram *histogram, int64_t bin);

/* The last bin of the lower class, for the split with the most variance between the classes. */
int64_t vh_otsu_bin(const vh_histogram *histogram);

#endif
