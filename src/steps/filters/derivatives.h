/* The steps that take derivatives share these. */
#ifndef VH_STEPS_FILTERS_DERIVATIVES_H
#define VH_STEPS_FILTERS_DERIVATIVES_H

#include "engine/step.h"

/* Gives the radius of 4 sigmas, in voxels, or refuses one that is too long. `option` is named. */
vh_status vh_derivative_radius(vh_context *context, const vh_image *grid, int axis,
                               const char *option, double sigma, int64_t *radius);

/* Finds the lower triangular matrix that takes slopes per voxel to slopes per millimetre along
 * perpendicular axes. It is diagonal unless the grid is sheared, and ignores axes of one voxel. */
void vh_slopes_per_millimetre(const vh_image *grid, double matrix[3][3]);

#endif
