/* Between voxels and the world. */
#ifndef VH_CORE_GEOMETRY_H
#define VH_CORE_GEOMETRY_H

#include "core/image.h"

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

void vh_voxel_to_world(const vh_geometry *geometry, const double voxel[3], double world[3]);
/* False if the affine has no inverse. */
bool vh_world_to_voxel(const vh_geometry *geometry, const double world[3], double voxel[3]);

#endif
