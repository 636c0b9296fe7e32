/* These functions are the morphology of values, with the ball of the morphology of masks. */
#ifndef VH_STEPS_MASKS_GREY_H
#define VH_STEPS_MASKS_GREY_H

#include "steps/masks/ball.h"

/* Plans so many dilations or erosions in turn, but for the halo, or refuses too large a ball. */
vh_status vh_plan_grey(vh_context *context, const vh_ball_shape *ball, const vh_image *grid,
                       int passes, vh_plan *plan);

vh_status vh_dilate_grey(const vh_job *job, const vh_ball_shape *ball);
vh_status vh_erode_grey(const vh_job *job, const vh_ball_shape *ball);
vh_status vh_open_grey(const vh_job *job, const vh_ball_shape *ball);
vh_status vh_close_grey(const vh_job *job, const vh_ball_shape *ball);

#endif
