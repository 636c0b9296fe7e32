/* Point seeds: which voxel each one means, and what to say when it misses. */
#ifndef VH_STEPS_COMMON_SEEDS_H
#define VH_STEPS_COMMON_SEEDS_H

#include "engine/job.h"

vh_status vh_check_seed(vh_context *context, const vh_point *seed);

/* Refuses a seed outside the grid. */
vh_status vh_locate_seed(vh_context *context, const vh_image *grid, const vh_point *seed,
                         int64_t voxel[3]);

/* Also refuses a seed whose value is outside the interval, or that is outside `within`. */
vh_status vh_accept_seed(const vh_job *job, const vh_point *seed, vh_interval interval,
                         const vh_bits *within, int64_t voxel[3], double *value);

/* Says so if world positions rest on a choice between two forms. */
void vh_note_world_seeds(const vh_job *job, const vh_point *seeds, size_t count);

#endif
