/* These functions compute means and variances from the back ends' integer sums. */
#ifndef VH_STEPS_COMMON_MOMENTS_H
#define VH_STEPS_COMMON_MOMENTS_H

#include "engine/job.h"

/* Integers are summed with this scale. With floats it finds only the count and the range. */
#define VH_NO_SCALE ((vh_scale){0, 0})

/* Returns the power of two that scales `largest` to between 2^30 and 2^31, or 0 for 0. */
double vh_fixed_point_factor(double largest);

/* Returns the fixed-point scale for floats between those keys. The range may be empty. */
vh_scale vh_scale_for(int32_t least, int32_t greatest);

typedef struct vh_moments {
    vh_type type;
    vh_scale scale;
    vh_sums sums;
} vh_moments;

/* Sums the job's finite input voxels. */
vh_status vh_job_moments(const vh_job *job, const vh_bits *within, vh_moments *moments);
/* Works like vh_job_moments when the range is already known. */
vh_status vh_job_moments_over(const vh_job *job, const vh_bits *within, vh_value_range range,
                              vh_moments *moments);

/* These need at least one voxel. The variance has the divisor N - 1, and is 0 for one voxel. */
double vh_mean(const vh_moments *moments);
double vh_variance(const vh_moments *moments);

/* Compares each voxel with the next one in memory. It does not sum the squares. */
vh_status vh_job_neighbour_differences(const vh_job *job, const vh_volume *volume,
                                       vh_difference_sums *differences);

#endif
