/* Between voxels and the world. */
#ifndef VH_CORE_GEOMETRY_H
#define VH_CORE_GEOMETRY_H

#include "core/image.h"

/* False for a PNG or a bare array, which say nothing about where they are. */
static inline bool vh_geometry_is_stated(const vh_geometry *geometry) {
    return geometry->placed || geometry->has_header;
}

void vh_voxel_to_world(const vh_geometry *geometry, const double voxel[3], double world[3]);
/* False if the affine has no inverse. */
bool vh_world_to_voxel(const vh_geometry *geometry, const double world[3], double voxel[3]);

#endif
