/* The distance transform, for `distance`, large balls and surface distances. */
#ifndef VH_STEPS_COMMON_DISTANCE_TRANSFORM_H
#define VH_STEPS_COMMON_DISTANCE_TRANSFORM_H

#include "engine/step.h"

/* Refuses a grid whose offsets are too long for kernels/envelope.h. */
vh_status vh_check_distance_grid(vh_context *context, const vh_image *grid);

/* For a plan: what the transform costs on a mask that is two fifths set. */
double vh_distance_cpu_ns(const int64_t size[3], const double step[3]);

/* Float32 distances from set voxels to the nearest unset one, in a grid of those steps. `negated`
 * writes minus the distance and leaves the unset voxels alone; otherwise they get 0. */
vh_status vh_job_distance(const vh_job *job, const vh_bits *bits, const double step[3],
                          bool negated, const vh_volume *out);

#endif
