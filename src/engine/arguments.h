/* These functions check a step's image arguments against the input's grid and place them on it,
 * according to each argument's role. */
#ifndef VH_ENGINE_ARGUMENTS_H
#define VH_ENGINE_ARGUMENTS_H

#include "engine/step.h"

/* Checks everything that needs no voxels. `paths` is as for vh_step_plan. */
vh_status vh_check_arguments(vh_context *context, const vh_step *step, const void *options,
                             const char *const *paths, const vh_image *grid);

/* Replaces the label and value images in `options` with ones on the job's grid and in its memory,
 * and updates job->volumes. `placed` must start as all NULL. It receives a reference for each
 * option, which the caller frees even after a failure. */
vh_status vh_place_arguments(vh_job *job, void *options, vh_image **placed);

#endif
