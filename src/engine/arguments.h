/* A step's image arguments: each is checked against the input's grid, and placed on it, as its role
 * asks. */
#ifndef VH_ENGINE_ARGUMENTS_H
#define VH_ENGINE_ARGUMENTS_H

#include "engine/step.h"

/* Checks all that the grids show. `paths` is as for vh_step_plan. */
vh_status vh_check_arguments(vh_context *context, const vh_step *step, const void *options,
                             const char *const *paths, const vh_image *grid);

/* Replaces the labels and values in `options` with images on the job's grid and in its memory, and
 * counts their volumes among the job's. `placed` starts as NULLs, and gets references by option,
 * after a failure too. */
vh_status vh_place_arguments(vh_job *job, void *options, vh_image **placed);

#endif
