/* Files do not say whether they hold labels, so some steps detect that from the voxels. */
#ifndef VH_STEPS_COMMON_DETECT_LABELS_H
#define VH_STEPS_COMMON_DETECT_LABELS_H

#include "engine/step.h"

/* Looks at all volumes of the image together. The image must be in the job's memory. */
vh_status vh_looks_like_labels(const vh_job *job, const vh_image *image, bool *likely);
/* Does the same for the job's image, but allows for smaller patches, and for a negative label that
 * means "ignore". It leaves its scratch memory to the caller. */
vh_status vh_may_be_label_map(const vh_job *job, bool *likely);

/* Finds whether the job's image and `second` are masks with different values, such as 1 and 255. */
vh_status vh_masks_differ_in_value(const vh_job *job, const vh_image *second, bool *are_masks);

#endif
