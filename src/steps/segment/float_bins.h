/* The histogram from which a threshold of floats is found. */
#ifndef VH_STEPS_SEGMENT_FLOAT_BINS_H
#define VH_STEPS_SEGMENT_FLOAT_BINS_H

#include "steps/common/histogram.h"

/* NumPy's 256 bins over the extent. If a few outliers leave the other voxels under 16 of them, the
 * bins are so narrow instead that those get 256, and the outliers are still counted. */
vh_status vh_job_float_bins(const vh_job *job, const vh_bits *within, vh_value_range range,
                            vh_histogram *histogram);

#endif
