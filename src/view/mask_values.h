/* Pictures read a mask or labels by the same rules as steps, but on the host. */
#ifndef VH_VIEW_MASK_VALUES_H
#define VH_VIEW_MASK_VALUES_H

#include "core/unrounded.h"

/* NaN is unset, and a value that is nearly whole is that whole number. */
static inline double vh_mask_value(double value) {
    if (isnan(value))
        return 0;
    return fabs(value - rint(value)) <= VH_WHOLE_TOLERANCE ? rint(value) : value;
}

/* A value that is set but is not a valid label is shown as label 1. */
static inline double vh_shown_label(double value) {
    const double label = vh_mask_value(value);
    return label >= 0 && label <= INT32_MAX && label == (int32_t)label ? label : 1;
}

/* Refuses a scan or a probability map as a mask, since nearly all of it would be outlined. `mask`
 * is one volume on the host. */
vh_status vh_check_shown_mask(vh_context *context, const char *name, const vh_image *mask);

#endif
