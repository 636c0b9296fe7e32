/* These functions convert between voxel indices and world coordinates. */
#ifndef VH_CORE_GEOMETRY_H
#define VH_CORE_GEOMETRY_H

#include "core/image.h"

#include <math.h>

/* Returns false for a PNG or a bare array, which have neither a header nor a position. */
static inline bool vh_geometry_is_stated(const vh_geometry *geometry) {
    return geometry->placed || geometry->has_header;
}

/* These convert between an axis in memory order and its position in the caller's index order. */
static inline int vh_index_axis(const vh_geometry *geometry, int axis) {
    return axis + geometry->index_shift[axis];
}

static inline int vh_memory_axis(const vh_geometry *geometry, int index) {
    return vh_index_axis(geometry, 0) == index ? 0 : vh_index_axis(geometry, 1) == index ? 1 : 2;
}

/* Returns whether seeds and per-axis options may leave out their third value. */
static inline bool vh_takes_two_indices(const vh_image *grid) {
    return grid->size[2] == 1 && vh_index_axis(&grid->geometry, 2) == 2;
}

static inline bool vh_spacing_is_unreliable(const vh_geometry *geometry, int axis) {
    return geometry->spacing_state[axis] >= VH_SPACING_MISSING;
}

/* Compares two lengths or volumes, allowing for a value near 1 mm being rounded to two decimals. */
static inline bool vh_is_same_scale(double a, double b) {
    return fabs(a - b) <= 5e-3 * b;
}

static inline bool vh_has_orientation(const vh_geometry *geometry) {
    return geometry->placed && !geometry->orientation_assumed;
}

double vh_column_length(const vh_geometry *geometry, int axis);
/* Returns the cosine of the angle between two different axes in the patient. It is 0 for a right
 * angle, allowing for the rounding in a scanner's file. */
double vh_axis_cosine(const vh_geometry *geometry, int a, int b);
/* Returns whether two axes longer than one voxel are not perpendicular, as in a tilted CT. */
bool vh_grid_is_sheared(const vh_image *grid);
/* Returns the magnitude of the affine's determinant. */
double vh_affine_volume(const vh_geometry *geometry);

/* Works like vh_image_set_spacing, but skips each axis whose new spacing is not above 0. */
void vh_geometry_set_spacing(vh_geometry *geometry, const double spacing[3]);
/* Returns 0 to 5 for the letters R, L, A, P, S and I in either case, or -1 for any other. Half the
 * result is the row of the affine, and an odd result points against RAS. */
int vh_direction_of(char letter);
/* Fails unless the letters are a valid orientation, such as LPS. */
vh_status vh_check_orientation(vh_context *context, const char *letters);

/* Updates an affine for the grid that `map` produces, so that each voxel keeps its position. */
void vh_move_affine(double affine[3][4], const vh_index_map *map);
/* Does the same for a grid whose voxels `matrix` maps to the former ones. */
void vh_transform_affine(double affine[3][4], const double matrix[3][4]);

void vh_voxel_to_world(const vh_geometry *geometry, const double voxel[3], double world[3]);
/* Returns false if the affine has no inverse. */
bool vh_world_to_voxel(const vh_geometry *geometry, const double world[3], double voxel[3]);

#endif
