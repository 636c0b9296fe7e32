/* This copies whole images to another grid on the same lattice. */
#ifndef VH_KERNELS_PLACEMENT_H
#define VH_KERNELS_PLACEMENT_H

#include "core/image.h"

/* Gives a reference to an image in `memory` that is on `grid`. The map leads from the grid's voxels
 * to the image's, and voxels that it maps outside the image get the value `outside`. The result is
 * the image itself if nothing has to move. A packed image stays packed if it is only shifted. */
vh_status vh_image_reindex(vh_context *context, const vh_image *image, const vh_image *grid,
                           const vh_index_map *map, double outside, vh_memory memory,
                           vh_image **out);

#endif
