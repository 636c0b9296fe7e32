/* The figures of vh_difference, from the voxels or from the values that they were rounded from. */
#ifndef VH_STEPS_MEASURE_DIFFERENCE_H
#define VH_STEPS_MEASURE_DIFFERENCE_H

#include "engine/step.h"
#include "voxhalo/measure.h"

/* On the job's back end. It also counts the voxels that are 0 in neither. */
vh_status vh_find_difference(const vh_job *job, const vh_volume pair[2], vh_difference *difference,
                             uint64_t *both_set);

/* Whether the voxels would give other differences than the files. */
bool vh_needs_stored_values(const vh_image *a, const vh_image *b);

/* Of one volume of two host images, whose axes may be in different orders. No back end has float64,
 * so this is the same code on every device. */
vh_status vh_find_stored_difference(vh_context *context, const vh_image *a, const vh_image *b,
                                    int64_t volume, vh_difference *difference);

#endif
