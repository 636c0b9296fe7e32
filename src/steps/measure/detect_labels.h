/* Files do not say whether they hold labels, so vh_compare has to tell from the voxels. */
#ifndef VH_STEPS_MEASURE_DETECT_LABELS_H
#define VH_STEPS_MEASURE_DETECT_LABELS_H

#include "engine/step.h"

/* Judges all the volumes of an image in the job's memory together. */
vh_status vh_looks_like_labels(const vh_job *job, const vh_image *image, bool *likely);

/* Whether the job's image and `second` are masks that spell "set" differently, as 1 and 255 do. */
vh_status vh_are_unlike_masks(const vh_job *job, const vh_image *second, bool *are_masks);

#endif
