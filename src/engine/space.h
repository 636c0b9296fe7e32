/* These functions convert lengths, volumes and the patient's sides to voxels and image axes. */
#ifndef VH_ENGINE_SPACE_H
#define VH_ENGINE_SPACE_H

#include "engine/step.h"

enum { VH_ALL_AXES = 7 };

/* Refuses a grid whose spacing is missing or contradictory along an axis in the bit set `axes`. */
vh_status vh_require_spacing(vh_context *context, const vh_image *grid, unsigned axes);
/* Checks the spacing of the axes longer than one voxel, which are the only ones distances use. */
vh_status vh_require_lengths(vh_context *context, const vh_image *grid);
/* Refuses an image that is on the same grid but has another spacing, as when only one of the two is
 * registered to a template. It accepts it if the user has given `grid` a spacing. */
vh_status vh_require_same_lengths(vh_context *context, const vh_image *grid, const vh_image *other);
/* Refuses a grid without an orientation, which `what` needs. */
vh_status vh_require_orientation(vh_context *context, const vh_image *grid, const char *what);
/* Refuses an option in millimetres, millilitres or sides of the patient that the grid cannot
 * interpret. */
vh_status vh_require_units(vh_context *context, const vh_image *grid, const vh_option *option,
                           const void *options);

/* Returns the least spacing of the axes that are longer than one voxel, or infinity. */
double vh_finest_spacing(const vh_image *grid);
double vh_length_in_voxels(const vh_image *grid, const vh_length lengths[3], int axis);
/* Rounds the margin up to whole voxels. Returns 0 if it is not given or the axis has length 1. */
int64_t vh_margin_in_voxels(const vh_image *grid, const vh_length margin[3], int axis);
double vh_millilitres(const vh_image *grid, double voxels);
double vh_amount_in_voxels(const vh_job *job, vh_amount amount);

/* Returns the memory axis perpendicular to the slices. `slices` must not be VH_SLICES_NONE. */
int vh_slice_axis(const vh_job *job, vh_slices slices);

/* Returns all VH_FACE bits, except those of the axis along which a 2D image is flat. */
unsigned vh_outer_faces(const vh_volume *volume);
/* Converts vh_side bits to VH_FACE bits of the outer faces. */
unsigned vh_side_faces(const vh_job *job, int sides);

#endif
