/* These do the work of `dilate`, `erode`, `open` and `close` with --per-label. */
#ifndef VH_STEPS_PER_LABEL_MORPHOLOGY_H
#define VH_STEPS_PER_LABEL_MORPHOLOGY_H

#include "steps/masks/ball.h"
#include "steps/per_label/label_map.h"

vh_status vh_dilate_labels(const vh_job *job, const vh_ball_shape *ball);
vh_status vh_erode_labels(const vh_job *job, const vh_ball_shape *ball);
vh_status vh_open_labels(const vh_job *job, const vh_ball_shape *ball);
vh_status vh_close_labels(const vh_job *job, const vh_ball_shape *ball);

#endif
