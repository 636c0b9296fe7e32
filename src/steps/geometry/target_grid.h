/* This works out the grid that the options of `resample` ask for. */
#ifndef VH_STEPS_GEOMETRY_TARGET_GRID_H
#define VH_STEPS_GEOMETRY_TARGET_GRID_H

#include "engine/step.h"

typedef struct vh_target_grid {
    vh_lattice_change change;
    const vh_image *like; /* the image whose geometry the result takes, or NULL */
} vh_target_grid;

vh_status vh_find_target_grid(vh_context *context, const vh_resample_options *options,
                              const vh_image *grid, vh_target_grid *target);

#endif
