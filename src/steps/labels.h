/* Volumes that are read as labels: whole numbers from 0, whatever their type. */
#ifndef VH_STEPS_LABELS_H
#define VH_STEPS_LABELS_H

#include "steps/step.h"

/* Gives the greatest label, and replaces float labels with int32 scratch. If they are no labels,
 * `*fault` says what they hold; otherwise it is NULL. */
vh_status vh_job_labels(const vh_job *job, vh_volume *labels, int32_t *greatest,
                        const char **fault);

/* The same, but a fault is an error about the image of that name. */
vh_status vh_job_require_labels(const vh_job *job, const char *name, vh_volume *labels,
                                int32_t *greatest);

#endif
