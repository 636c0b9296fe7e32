/* This measures how the labels of two maps overlap. */
#ifndef VH_STEPS_MEASURE_OVERLAP_H
#define VH_STEPS_MEASURE_OVERLAP_H

#include "engine/job.h"

/* Completes the last row of the job's table, which is that of all labels as one mask, and adds a
 * row for each label. `both_set` counts the voxels that have a label in both maps. */
vh_status vh_find_overlaps(const vh_job *job, const vh_volume labels[2], uint64_t both_set,
                           double tolerance);

#endif
