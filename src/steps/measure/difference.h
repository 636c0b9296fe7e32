/* These functions compute a vh_difference, from the voxels or from the files' stored values. */
#ifndef VH_STEPS_MEASURE_DIFFERENCE_H
#define VH_STEPS_MEASURE_DIFFERENCE_H

#include "engine/step.h"
#include "voxhalo/measure.h"

/* Compares two volumes on the job's back end, and counts the voxels that are non-zero in both. */
vh_status vh_find_difference(const vh_job *job, const vh_volume pair[2], vh_difference *difference,
                             uint64_t *both_set);

/* Returns whether rounding to the voxel type may have changed the differences between the files. */
bool vh_needs_stored_values(const vh_image *a, const vh_image *b);

/* Compares one volume of two host images, whose axes may be in different orders. No back end has
 * float64, so this always runs on the host. */
vh_status vh_find_stored_difference(vh_context *context, const vh_image *a, const vh_image *b,
                                    int64_t volume, vh_difference *difference);

#endif
