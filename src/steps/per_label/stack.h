/* These functions erode or close each label, many labels at a time (kernels/label_stack.h). */
#ifndef VH_STEPS_PER_LABEL_STACK_H
#define VH_STEPS_PER_LABEL_STACK_H

#include "steps/masks/ball.h"
#include "steps/per_label/label_map.h"

/* Selects the voxels that stay in their labels. */
vh_status vh_erode_in_stacks(const vh_job *job, const vh_label_map *map, const vh_ball_shape *ball,
                             vh_bits *kept);

/* Writes the voxels that labels gain to the job's output. */
vh_status vh_close_in_stacks(const vh_job *job, const vh_label_map *map, const vh_ball_shape *ball);

#endif
