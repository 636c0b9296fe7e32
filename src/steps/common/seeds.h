/* These functions check point seeds and find their voxels. */
#ifndef VH_STEPS_COMMON_SEEDS_H
#define VH_STEPS_COMMON_SEEDS_H

#include "engine/job.h"

vh_status vh_check_seed(vh_context *context, const vh_point *seed);

/* Finds a seed's voxel, and refuses a seed outside the grid. */
vh_status vh_locate_seed(vh_context *context, const vh_image *grid, const vh_point *seed,
                         int64_t voxel[3]);

/* Finds a seed's voxel and value. It also refuses a seed outside the interval or `within`. */
vh_status vh_accept_seed(const vh_job *job, const vh_point *seed, vh_interval interval,
                         const vh_bits *within, int64_t voxel[3], double *value);

/* Emits a note if there are world seeds and the file's qform and sform differ. */
void vh_note_world_seeds(const vh_job *job, const vh_point *seeds, size_t count);

#endif
