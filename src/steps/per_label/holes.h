/* This does the work of `fill --per-label`. */
#ifndef VH_STEPS_PER_LABEL_HOLES_H
#define VH_STEPS_PER_LABEL_HOLES_H

#include "steps/per_label/label_map.h"

/* `faces` has both faces of each axis along which the voxels outside a label are connected. */
vh_status vh_fill_labels(const vh_job *job, vh_connectivity connectivity, unsigned faces);

#endif
