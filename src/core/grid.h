/* These functions change a grid, and locate one image in the grid of another. Two grids are on the
 * same lattice if their voxel centres coincide, whatever their extents and axis orders. */
#ifndef VH_CORE_GRID_H
#define VH_CORE_GRID_H

#include "core/image.h"

/* Resizes a grid and updates its affine so that each voxel keeps its position. It does not update
 * the NIfTI header, so steps use vh_change_grid (engine/step.h) for their results. */
void vh_grid_move(vh_image *grid, const vh_grid_change *change);

/* Gives the map from the reference's voxels to those of `other`, which may have another extent. It
 * refuses an image on another lattice, and shows both grids. Volumes are not compared. */
vh_status vh_grid_match(vh_context *context, const vh_image *reference, const vh_image *other,
                        vh_index_map *map);

/* Returns whether two images related by `map` cover the same voxels, in any order. */
bool vh_same_extent(const vh_image *reference, const vh_image *other, const vh_index_map *map);

/* Fails with "its grid, ..., FAULT the image's grid, ...; ADVICE". */
vh_status vh_refuse_grid(vh_context *context, const vh_image *reference, const vh_image *other,
                         const char *fault, const char *advice);
/* Refuses `other` if it has no voxel in common with the reference. */
vh_status vh_require_overlap(vh_context *context, const vh_image *reference, const vh_image *other,
                             const vh_index_map *map);
/* Refuses `other` unless it covers that box of the reference's voxels. */
vh_status vh_require_cover(vh_context *context, const vh_image *reference, const vh_image *other,
                           const vh_index_map *map, const vh_box *needed);

/* Works like vh_grid_like, but puts the axes in the caller's index order. */
vh_image vh_grid_as_indexed(const vh_image *image);

#endif
