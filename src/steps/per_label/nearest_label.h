/* This gives voxels the nearest of the labels that claim them, or the lowest of equally near ones.
 */
#ifndef VH_STEPS_PER_LABEL_NEAREST_LABEL_H
#define VH_STEPS_PER_LABEL_NEAREST_LABEL_H

#include "steps/per_label/label_map.h"

/* Writes the labels of `voxels` to the job's output. `claims` has a point on a voxel
 * for each label that claims it. If it is NULL, every label claims every voxel. */
vh_status vh_write_nearest_labels(const vh_job *job, const vh_label_map *map,
                                  const vh_metric *metric, const vh_bits *voxels,
                                  const vh_points *claims);

#endif
