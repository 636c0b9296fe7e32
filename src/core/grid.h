/* Whether two images sample the same places, and in which order. */
#ifndef VH_CORE_GRID_H
#define VH_CORE_GRID_H

#include "core/image.h"

/* The reference's axis a runs along the other image's axis from[a], perhaps backwards. */
typedef struct vh_axis_map {
    int from[3];
    bool flipped[3];
} vh_axis_map;

/* Refuses, showing both grids, an image that no flip or permutation puts on the reference's. */
vh_status vh_grid_match(vh_context *context, const vh_image *reference, const vh_image *other,
                        vh_axis_map *map);

/* A reference to `other`, or to a reordered copy, that is on the reference's grid in `memory`. */
vh_status vh_grid_align(vh_context *context, const vh_image *reference, const vh_image *other,
                        vh_memory memory, vh_image **out);

/* vh_grid_like, with the axes in the order of the caller's index. */
vh_image vh_grid_as_indexed(const vh_image *image);

#endif
