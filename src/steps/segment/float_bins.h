/* This makes the histogram from which the threshold of a float image is found. */
#ifndef VH_STEPS_SEGMENT_FLOAT_BINS_H
#define VH_STEPS_SEGMENT_FLOAT_BINS_H

#include "steps/common/histogram.h"

/* Uses NumPy's 256 bins over the range. If a few outliers leave the other voxels in fewer than 16
 * bins, it narrows the bins so that those voxels span 256. The outliers are still counted. */
vh_status vh_job_float_bins(const vh_job *job, const vh_bits *within, vh_value_range range,
                            vh_histogram *histogram);

#endif
