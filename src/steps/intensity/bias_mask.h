/* This finds the voxels that a bias field is fitted to. */
#ifndef VH_STEPS_INTENSITY_BIAS_MASK_H
#define VH_STEPS_INTENSITY_BIAS_MASK_H

#include "engine/job.h"

/* The mask's voxels are positive and finite, and their logarithms fit the bins of N4. */
typedef struct vh_bias_mask {
    vh_bits bits;
    int64_t count;    /* at least 1 */
    double limit;     /* no voxel of the mask is greater */
    double threshold; /* Otsu's, or 0 if none was used */
} vh_bias_mask;

/* Takes the usable voxels of `within` or, if that is NULL, those above Otsu's threshold. It fails
 * if there are none, and for a CT. */
vh_status vh_find_bias_mask(const vh_job *job, const vh_bits *within, vh_bias_mask *mask);

#endif
