/* `watershed` and `split` share this minimum spanning forest of a volume's voxels. */
#ifndef VH_STEPS_SHAPES_FLOODING_H
#define VH_STEPS_SHAPES_FLOODING_H

#include "engine/job.h"

/* Plans int32 labels and the memory of the flooding, and refuses a grid that is too large. */
vh_status vh_plan_flooding(vh_context *context, const vh_image *grid, vh_plan *plan);

/* Floods the open voxels of the job's input from integer seeds, and writes the labels to its
 * output. No open voxel may be NaN. */
vh_status vh_flood_from_seeds(const vh_job *job, const vh_bits *open, const vh_volume *seeds);

/* Floods float32 values downwards from each maximum that is at least `depth` above the highest
 * saddle on the way to a greater one. The job's output may hold the values. It gets a different
 * positive label for each maximum, in no useful order. */
vh_status vh_flood_from_maxima(const vh_job *job, const vh_bits *open, const vh_volume *values,
                               double depth);

#endif
