/* This finds the boxes in which a step can work on each label alone. */
#ifndef VH_STEPS_PER_LABEL_BOXES_H
#define VH_STEPS_PER_LABEL_BOXES_H

#include "steps/per_label/components.h"

/* Each entry is a whole label or some of its components. The list is in host scratch memory. */
typedef struct vh_label_boxes {
    vh_label_component *entries;
    int64_t count;
} vh_label_boxes;

static inline int64_t vh_box_length(const vh_box *box, int axis) {
    return box->last[axis] - box->first[axis] + 1;
}

/* Two voxels of a label belong to the same entry if their indices differ by at most `reach` along
 * every axis. Any other two may or may not. */
vh_status vh_find_label_boxes(const vh_job *job, vh_label_runs *runs, const int64_t reach[3],
                              vh_label_boxes *boxes);

#endif
