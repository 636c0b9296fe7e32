/* This finds the boxes in which a step with a ball can work on each label alone. */
#ifndef VH_STEPS_PER_LABEL_BOXES_H
#define VH_STEPS_PER_LABEL_BOXES_H

#include "steps/masks/ball.h"
#include "steps/per_label/components.h"

/* The list is in host scratch memory, and has no shifts yet. */
typedef struct vh_label_boxes {
    vh_stacked_box *entries;
    int64_t count;
} vh_label_boxes;

/* Widens a box by `times` the ball's reach, along the axes that have several voxels. */
vh_box vh_widen_box(const vh_job *job, const vh_ball_shape *ball, int times, vh_box box);

/* The boxes hold every voxel that a label keeps in an erosion, or else gains in a closing. */
vh_status vh_find_label_boxes(const vh_job *job, const vh_ball_shape *ball, bool erodes,
                              vh_label_runs *runs, vh_label_boxes *boxes);

#endif
