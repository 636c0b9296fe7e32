/* These functions read a volume of any type as labels, which are whole numbers from 0. A float
 * within VH_WHOLE_TOLERANCE of a whole number counts as that number, and NaN is the background. */
#ifndef VH_ENGINE_LABELS_H
#define VH_ENGINE_LABELS_H

#include "core/unrounded.h"
#include "engine/step.h"

static inline bool vh_is_nearly_whole(double value) {
    return fabs(value - rint(value)) <= VH_WHOLE_TOLERANCE;
}

/* Finds the greatest label, and converts float labels to int32 in scratch memory. If the values are
 * not valid labels, `*fault` says what they are; otherwise it is NULL. */
vh_status vh_job_labels(const vh_job *job, vh_volume *labels, int32_t *greatest,
                        const char **fault);

/* Works like vh_job_labels, but turns a fault into an error about the image called `name`. */
vh_status vh_job_require_labels(const vh_job *job, const char *name, vh_volume *labels,
                                int32_t *greatest);

/* These two check the file's stored values, in all volumes, for labels that were changed by
 * rounding to float32. They report a fault as the two functions above do. */
vh_status vh_stored_labels(vh_context *context, const vh_image *image, const char **fault);
vh_status vh_require_stored_labels(vh_context *context, const char *name, const vh_image *image);

#endif
