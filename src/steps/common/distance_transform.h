/* The distance transform serves `distance`, `split` and dilation by large balls. */
#ifndef VH_STEPS_COMMON_DISTANCE_TRANSFORM_H
#define VH_STEPS_COMMON_DISTANCE_TRANSFORM_H

#include "engine/step.h"

/* Refuses a grid whose offsets are too long for kernels/envelope.h. */
vh_status vh_check_distance_grid(vh_context *context, const vh_image *grid);
/* Also refuses a grid that is sheared, or has no lengths in mm. */
vh_status vh_require_distances(vh_context *context, const vh_image *grid);

/* Estimates the transform's cost per voxel, as measured on a mask with 40% of its voxels set. */
double vh_distance_cpu_ns(const int64_t size[3], const double step[3]);

/* Writes the float32 distance from each set voxel to the nearest unset one, with the spacing
 * `step`. Unset voxels get 0. With `negated`, it writes minus the distance and leaves unset voxels
 * unchanged. */
vh_status vh_job_distance(const vh_job *job, const vh_bits *bits, const double step[3],
                          bool negated, const vh_volume *out);

#endif
