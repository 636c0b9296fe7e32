/* `resample --argmax` plans its result as `argmax` does. */
#ifndef VH_STEPS_LABELS_ARGMAX_H
#define VH_STEPS_LABELS_ARGMAX_H

#include "engine/step.h"

vh_status vh_plan_argmax(vh_context *context, const vh_image *grid, vh_plan *plan);

#endif
