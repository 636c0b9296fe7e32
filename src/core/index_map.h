/* Arithmetic on boxes of voxels, and on the maps between two grids on one lattice. */
#ifndef VH_CORE_INDEX_MAP_H
#define VH_CORE_INDEX_MAP_H

#include "core/volume.h"

#define VH_IDENTITY_MAP ((vh_index_map){.from = {0, 1, 2}})

/* A new grid on an image's lattice: its size, and the map from its voxels to the image's. */
typedef struct vh_grid_change {
    vh_index_map map;
    int64_t size[3];
} vh_grid_change;

vh_index_map vh_map_inverse(const vh_index_map *map);
/* The map that applies `first`, and then `second`. */
vh_index_map vh_map_compose(const vh_index_map *first, const vh_index_map *second);
/* Where the map takes a box. */
vh_box vh_map_box(const vh_index_map *map, const vh_box *box);
/* The voxels that the map takes into a grid of that size. */
vh_box vh_map_preimage(const vh_index_map *map, const int64_t size[3]);

vh_box vh_whole_box(const int64_t size[3]);
/* An empty box is within any other. */
bool vh_box_within(const vh_box *inner, const vh_box *outer);
bool vh_boxes_overlap(const vh_box *a, const vh_box *b);

/* The change that makes a box the whole grid. The box may reach beyond the image. */
vh_grid_change vh_change_to_box(const vh_box *box);
/* Whether the change leaves every voxel of a grid of that size where it is. */
bool vh_change_is_identity(const vh_grid_change *change, const int64_t size[3]);

#endif
