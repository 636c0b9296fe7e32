/* This measures the distances between the surfaces of two label maps, for all labels at once. */
#ifndef VH_STEPS_MEASURE_SURFACE_DISTANCES_H
#define VH_STEPS_MEASURE_SURFACE_DISTANCES_H

#include "engine/job.h"
#include "steps/measure/comparison.h"

/* Fills the surface figures of those rows whose label is in both maps. The rows are in ascending
 * order of label, or are the one row of label 0, which stands for all labels as one mask. */
vh_status vh_measure_surfaces(const vh_job *job, const vh_volume labels[2], double tolerance,
                              vh_comparison_row *rows, int64_t count);

#endif
