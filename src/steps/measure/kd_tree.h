/* A k-d tree finds surface distances on a sheared grid, where the distance transform is wrong. */
#ifndef VH_STEPS_MEASURE_KD_TREE_H
#define VH_STEPS_MEASURE_KD_TREE_H

#include "engine/step.h"

/* Gives a row, in the back end's memory, of the float32 distance in millimetres from each voxel of
 * `from` to the nearest of `to`. Neither may be empty. The search runs on the host's threads. */
vh_status vh_measure_by_kd_tree(const vh_job *job, const vh_bits *from, const vh_bits *to,
                                vh_volume *lengths);

#endif
