/* These functions carry out a sampling: they filter the input, and call the primitive that fits. */
#ifndef VH_STEPS_GEOMETRY_INTERPOLATE_H
#define VH_STEPS_GEOMETRY_INTERPOLATE_H

#include "engine/step.h"
#include "steps/geometry/sampling.h"

typedef struct vh_resampling {
    vh_sampling sampling;
    vh_interpolation interpolation; /* not VH_INTERPOLATION_AUTO */
    bool antialias;
    double outside;
} vh_resampling;

/* Resamples the job's volume into its output. */
vh_status vh_interpolate(const vh_job *job, const vh_resampling *how);
/* Writes the argmax of all the image's resampled volumes to the job's output. */
vh_status vh_interpolate_argmax(const vh_job *job, const vh_resampling *how);

/* Returns whether it reads so little of the input that the CPU gains by blurring only that. */
bool vh_reads_few_voxels(const vh_resampling *how);

/* Estimates the time of either for one volume on one core. */
double vh_interpolation_ns(const vh_resampling *how, bool takes_argmax);

#endif
