/* These functions locate one image in the grid of another. Two grids are on the same lattice if
 * their voxel centres coincide, whatever their extents and axis orders. */
#ifndef VH_CORE_GRID_H
#define VH_CORE_GRID_H

#include "core/grid_change.h"

/* Gives the map from the reference's voxels to those of `other`, which may have another extent. It
 * returns false for an image on another lattice. Volumes are not compared. */
bool vh_grids_match(const vh_image *reference, const vh_image *other, vh_index_map *map);

/* This says which of two images a user should resample, and whether it is taken as labels. */
typedef enum vh_remedy {
    VH_RESAMPLE_OTHER,
    VH_RESAMPLE_OTHER_LABELS,
    VH_RESAMPLE_REFERENCE,
    VH_RESAMPLE_REFERENCE_LABELS,
    VH_RESAMPLE_INSTEAD /* of the step, which would take the reference to the other grid */
} vh_remedy;

/* Works like vh_grids_match, but refuses such an image with both grids and the remedy. */
vh_status vh_grid_match(vh_context *context, const vh_image *reference, const vh_image *other,
                        vh_remedy remedy, vh_index_map *map);

/* Returns whether `other` is on the grid that the image had before the user overrode its geometry
 * and before any step changed it, as the image's own file and its masks are. */
bool vh_is_on_stated_grid(const vh_image *image, const vh_image *other);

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
