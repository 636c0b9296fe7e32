/* Volumes that are read as labels: whole numbers from 0, whatever their type. A float counts as the
 * whole number that it is within VH_WHOLE_TOLERANCE of, and NaN as the background. */
#ifndef VH_ENGINE_LABELS_H
#define VH_ENGINE_LABELS_H

#include "core/unrounded.h"
#include "engine/step.h"

static inline bool vh_is_nearly_whole(double value) {
    return fabs(value - rint(value)) <= VH_WHOLE_TOLERANCE;
}

/* Gives the greatest label, and replaces float labels with int32 scratch. If they are no labels,
 * `*fault` says what they hold; otherwise it is NULL. */
vh_status vh_job_labels(const vh_job *job, vh_volume *labels, int32_t *greatest,
                        const char **fault);

/* The same, but a fault is an error about the image of that name. */
vh_status vh_job_require_labels(const vh_job *job, const char *name, vh_volume *labels,
                                int32_t *greatest);

/* The same two for what the voxels cannot show: stored values, in any volume, that float32 has
 * rounded to other labels. */
vh_status vh_stored_labels(vh_context *context, const vh_image *image, const char **fault);
vh_status vh_require_stored_labels(vh_context *context, const char *name, const vh_image *image);

#endif
