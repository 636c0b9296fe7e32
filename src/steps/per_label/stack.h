/* These functions apply a step on masks to each label, many labels at a time
 * (kernels/label_stack.h). */
#ifndef VH_STEPS_PER_LABEL_STACK_H
#define VH_STEPS_PER_LABEL_STACK_H

#include "steps/per_label/label_map.h"

typedef struct vh_stacked_step {
    /* Changes the bits of a stack, and may point them to new scratch memory. The input of
     * `on_stack` has the stack's size. */
    vh_status (*apply)(const vh_job *on_stack, const void *shared, vh_bits *bits);
    const void *shared;
    int64_t reach[3];   /* voxels of a label that are further apart do not affect each other */
    int64_t padding[3]; /* the step needs this many voxels on each side of a box */
    bool boxes_alone;   /* even so, the boxes of a stack would affect each other */
    /* For a step that shrinks labels: a voxel stays only if its label extends this far from it,
     * both ways along each axis, or up to the image's edge. */
    int64_t least_extent[3];
} vh_stacked_step;

/* Selects the voxels that stay in their labels. Beyond the image, every label counts as set. */
vh_status vh_shrink_labels(const vh_job *job, const vh_label_map *map, const vh_stacked_step *step,
                           vh_bits *kept);

/* Writes the job's output and reports its "voxels", for a step that adds voxels within a label's
 * bounding box. `metric` decides between labels that gain the same background voxel. */
vh_status vh_extend_labels(const vh_job *job, const vh_stacked_step *step, const vh_metric *metric);

#endif
