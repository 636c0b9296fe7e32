/* Lengths, volumes and the patient's sides, in terms of an image's own voxels and axes. */
#ifndef VH_ENGINE_SPACE_H
#define VH_ENGINE_SPACE_H

#include "engine/step.h"

enum { VH_ALL_AXES = 7 };

/* Refuses a grid whose spacing is in doubt along any of `axes`, which has a bit for each. */
vh_status vh_require_spacing(vh_context *context, const vh_image *grid, unsigned axes);
/* The same for the axes that are longer than one voxel, which are all that distances use. */
vh_status vh_require_lengths(vh_context *context, const vh_image *grid);
/* Refuses an image on the same grid that takes its voxels to have other lengths, as when just one
 * of the two is a registration. A spacing that the user gave to `grid` settles it. */
vh_status vh_require_same_lengths(vh_context *context, const vh_image *grid, const vh_image *other);
/* Refuses a grid without an orientation, which `what` needs. */
vh_status vh_require_orientation(vh_context *context, const vh_image *grid, const char *what);
/* Refuses an option in millimetres, millilitres or sides of the patient that the grid cannot
 * interpret. */
vh_status vh_require_units(vh_context *context, const vh_image *grid, const vh_option *option,
                           const void *options);

double vh_length_in_voxels(const vh_image *grid, const vh_length lengths[3], int axis);
/* The fewest whole voxels that span the margin; 0 if it is not given, or the axis is one voxel
 * long. */
int64_t vh_margin_in_voxels(const vh_image *grid, const vh_length margin[3], int axis);
double vh_millilitres(const vh_image *grid, double voxels);
double vh_amount_in_voxels(const vh_job *job, vh_amount amount);

/* The image's axis, from 0, that slices other than VH_SLICES_NONE lie across. */
int vh_slice_axis(const vh_job *job, vh_slices slices);

/* All VH_FACE bits, but for those of the axis along which a 2D image is one voxel thick. */
unsigned vh_outer_faces(const vh_volume *volume);
/* The outer faces that vh_side bits name. */
unsigned vh_side_faces(const vh_job *job, int sides);

#endif
