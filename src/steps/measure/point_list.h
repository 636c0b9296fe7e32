/* This converts a bit mask to a list of positions on the host. */
#ifndef VH_STEPS_MEASURE_POINT_LIST_H
#define VH_STEPS_MEASURE_POINT_LIST_H

#include "engine/step.h"

typedef struct vh_position {
    double at[3];
} vh_position;

typedef struct vh_point_list {
    vh_position *points;
    int64_t count;
} vh_point_list;

/* Lists the indices of the set voxels in scratch memory. list->count must already be their
 * number. */
vh_status vh_list_voxels(const vh_job *job, const vh_bits *bits, vh_point_list *list);

#endif
