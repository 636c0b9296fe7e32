/* These functions work on boxes of voxels, and on maps between two grids on the same lattice. */
#ifndef VH_CORE_INDEX_MAP_H
#define VH_CORE_INDEX_MAP_H

#include "core/volume.h"

#define VH_IDENTITY_MAP ((vh_index_map){.from = {0, 1, 2}})

/* A grid change holds the new size, and the map from the new voxels to the old ones. */
typedef struct vh_grid_change {
    vh_index_map map;
    int64_t size[3];
} vh_grid_change;

vh_index_map vh_map_inverse(const vh_index_map *map);
/* Returns the map that applies `first`, and then `second`. */
vh_index_map vh_map_compose(const vh_index_map *first, const vh_index_map *second);
vh_box vh_map_box(const vh_index_map *map, const vh_box *box);
/* Returns the box of voxels that the map takes into a grid of that size. */
vh_box vh_map_preimage(const vh_index_map *map, const int64_t size[3]);

static inline int64_t vh_box_length(const vh_box *box, int axis) {
    return box->last[axis] - box->first[axis] + 1;
}

vh_box vh_whole_box(const int64_t size[3]);
/* An empty box is within any other. */
bool vh_box_within(const vh_box *inner, const vh_box *outer);
bool vh_boxes_overlap(const vh_box *a, const vh_box *b);

/* Returns the change that crops or pads a grid to the box, which may extend beyond the image. */
vh_grid_change vh_change_to_box(const vh_box *box);
/* Returns the change that widens a grid until it also holds the one into which the map leads. */
vh_grid_change vh_change_to_union(const int64_t size[3], const vh_index_map *map,
                                  const int64_t other_size[3]);
/* Returns whether the change leaves every voxel of a grid of that size where it is. */
bool vh_change_is_identity(const vh_grid_change *change, const int64_t size[3]);

#endif
