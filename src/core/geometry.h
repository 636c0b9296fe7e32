/* Between voxels and the world. */
#ifndef VH_CORE_GEOMETRY_H
#define VH_CORE_GEOMETRY_H

#include "core/image.h"

#include <math.h>

/* False for a PNG or a bare array, which say nothing about where they are. */
static inline bool vh_geometry_is_stated(const vh_geometry *geometry) {
    return geometry->placed || geometry->has_header;
}

/* Where an axis in memory stands in the indices that the caller gives and reads, and back. */
static inline int vh_index_axis(const vh_geometry *geometry, int axis) {
    return axis + geometry->index_shift[axis];
}

static inline int vh_memory_axis(const vh_geometry *geometry, int index) {
    return vh_index_axis(geometry, 0) == index ? 0 : vh_index_axis(geometry, 1) == index ? 1 : 2;
}

/* Whether seeds and per-axis options may leave out their third value. */
static inline bool vh_takes_two_indices(const vh_image *grid) {
    return grid->size[2] == 1 && vh_index_axis(&grid->geometry, 2) == 2;
}

static inline bool vh_spacing_in_doubt(const vh_geometry *geometry, int axis) {
    return geometry->spacing_state[axis] >= VH_SPACING_MISSING;
}

/* Whether two lengths or volumes agree, if one near 1 mm may have been rounded to two decimals. */
static inline bool vh_is_same_scale(double a, double b) {
    return fabs(a - b) <= 5e-3 * b;
}

static inline bool vh_has_orientation(const vh_geometry *geometry) {
    return geometry->placed && !geometry->orientation_assumed;
}

double vh_column_length(const vh_geometry *geometry, int axis);
/* The cosine of the angle between two different axes in the patient; 0 if it is a right angle, give
 * or take the rounding in a scanner's file. */
double vh_axis_cosine(const vh_geometry *geometry, int a, int b);
/* Whether two axes that are both longer than one voxel meet at another angle, as in a tilted CT. */
bool vh_grid_is_sheared(const vh_image *grid);
/* The magnitude of the affine's determinant. */
double vh_affine_volume(const vh_geometry *geometry);

/* vh_image_set_spacing for the axes whose spacing is above 0. */
void vh_geometry_set_spacing(vh_geometry *geometry, const double spacing[3]);
/* Twice the affine's row that a letter like R lies along, plus 1 if it points against RAS; or -1.
 */
int vh_direction_of(char letter);
/* Refuses letters that are no orientation. */
vh_status vh_check_orientation(vh_context *context, const char *letters);

/* Makes an affine take each voxel to where it took that voxel's image under the map. */
void vh_move_affine(double affine[3][4], const vh_index_map *map);

void vh_voxel_to_world(const vh_geometry *geometry, const double voxel[3], double world[3]);
/* False if the affine has no inverse. */
bool vh_world_to_voxel(const vh_geometry *geometry, const double world[3], double voxel[3]);

#endif
