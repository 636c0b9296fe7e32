/* CT padding: the value that a scanner stores outside its round field of view. It is a least value
 * of -1500 or less that lies 400 or more below all others and is found in a corner of the volume,
 * provided that two other values remain. */
#ifndef VH_STEPS_COMMON_PADDING_H
#define VH_STEPS_COMMON_PADDING_H

#include "steps/common/histogram.h"

/* No air in a CT is darker, noise aside. */
enum { VH_DARKEST_AIR = -1100 };

/* Finite input voxels less their padding. It may point into itself, so it is not to be copied. */
typedef struct vh_unpadded {
    double padding; /* NaN if there is none */
    /* Integers come as a histogram, which is cheaper than a mask. */
    vh_histogram histogram;
    /* Floats come as a mask, which may be NULL, and their extent. */
    const vh_bits *within;
    vh_value_range range;
    vh_bits storage;
} vh_unpadded;

/* Of the job's voxels in `within`, which may be NULL. Having no finite one is an error. */
vh_status vh_job_unpadded(const vh_job *job, const vh_bits *within, vh_unpadded *voxels);

/* Filtering or resampling blurs padding, and a volume may have been padded twice. A threshold that
 * is found from `voxels` then comes out below air. If that is its cause, this leaves out all that
 * is darker than air. For any other threshold it costs nothing. */
vh_status vh_job_drop_blurred_padding(const vh_job *job, const vh_bits *within, double threshold,
                                      vh_unpadded *voxels, bool *dropped);

/* Reports "padding" once any volume has had some, with NaN for the volumes that have none. */
void vh_job_report_padding(const vh_job *job, double padding);

#endif
