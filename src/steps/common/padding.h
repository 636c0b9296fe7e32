/* CT padding is the value that a scanner stores outside its round field of view. The least value
 * counts as padding if at least two other values exist, and it is either the declared one, or is
 * -1500 or less, lies at least 400 below all other values, and occurs in a corner of the volume. */
#ifndef VH_STEPS_COMMON_PADDING_H
#define VH_STEPS_COMMON_PADDING_H

#include "steps/common/histogram.h"

/* Apart from noise, air in a CT is never darker than this. */
enum { VH_DARKEST_AIR = -1100 };

/* These are the finite input voxels without the padding. Do not copy the struct, since `within` may
 * point into it. */
typedef struct vh_unpadded {
    double padding; /* NaN if there is none */
    /* Integers are given as a histogram, which is cheaper than a mask. */
    vh_histogram histogram;
    /* Floats are given as a mask, which may be NULL, and their range. */
    const vh_bits *within;
    vh_value_range range;
    vh_bits storage;
} vh_unpadded;

/* Removes the padding from the voxels in `within`, which may be NULL. It fails if none is
 * finite. */
vh_status vh_job_unpadded(const vh_job *job, const vh_bits *within, vh_unpadded *voxels);

/* Filtering or resampling blurs padding, and a volume may have been padded twice. A threshold found
 * from `voxels` then lies below air. If padding is the cause, this removes every voxel that is
 * darker than air. For any other threshold it returns at once. */
vh_status vh_job_drop_blurred_padding(const vh_job *job, const vh_bits *within, double threshold,
                                      vh_unpadded *voxels, bool *dropped);

/* Reports "padding" once any volume has had some, with NaN for the volumes that have none. */
void vh_job_report_padding(const vh_job *job, double padding);

#endif
