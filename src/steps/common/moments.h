/* Means and variances from the back ends' integer sums. */
#ifndef VH_STEPS_COMMON_MOMENTS_H
#define VH_STEPS_COMMON_MOMENTS_H

#include "engine/job.h"

/* What integers are summed with. On floats it finds only the count and the extremes. */
#define VH_NO_SCALE ((vh_scale){0, 0})

/* The power of two that takes `largest` to between 2^30 and 2^31, or 0 for 0. */
double vh_fixed_point_factor(double largest);

/* The scale for floats between those keys, which may be the extremes of no voxel at all. */
vh_scale vh_scale_for(int32_t least, int32_t greatest);

typedef struct vh_moments {
    vh_type type;
    vh_scale scale;
    vh_sums sums;
} vh_moments;

/* Of the job's finite input voxels. */
vh_status vh_job_moments(const vh_job *job, const vh_bits *within, vh_moments *moments);

/* These need one voxel or more. The variance is over N - 1, and 0 for one voxel. */
double vh_mean(const vh_moments *moments);
double vh_variance(const vh_moments *moments);

/* The gaps between each voxel and the next in memory, without their squares. */
vh_status vh_job_neighbour_differences(const vh_job *job, const vh_volume *volume,
                                       vh_difference_sums *differences);

#endif
