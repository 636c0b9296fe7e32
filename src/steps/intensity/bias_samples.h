/* This chooses and reads the shrunk copy that a bias field is fitted to. */
#ifndef VH_STEPS_INTENSITY_BIAS_SAMPLES_H
#define VH_STEPS_INTENSITY_BIAS_SAMPLES_H

#include "steps/intensity/bias_mask.h"
#include "steps/intensity/bias_spline.h"
#include "voxhalo/bias.h"

typedef struct vh_bias_samples {
    vh_spline_points points; /* they fill the mask's bounding box */
    vh_volume logarithms;    /* NaN outside the mask */
    vh_value_range range;    /* of these */
} vh_bias_samples;

/* Gives the length of each axis in millimetres, or 0 if it has one voxel. Returns the longest. */
double vh_bias_extents(const vh_image *grid, double extents[3]);

/* Gives the factors of --shrink in memory order, or chooses them for a mask of that many voxels. */
void vh_bias_shrink_factors(const vh_bias_options *options, const vh_image *grid, int64_t masked,
                            int64_t factors[3]);

/* Fails if --shrink leaves too little of the mask. */
vh_status vh_take_bias_samples(const vh_job *job, const vh_bias_mask *mask,
                               vh_bias_samples *samples);

#endif
