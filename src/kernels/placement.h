/* Whole images on another grid of their lattice. */
#ifndef VH_KERNELS_PLACEMENT_H
#define VH_KERNELS_PLACEMENT_H

#include "core/image.h"

/* Gives a reference to an image in `memory` whose voxels lie as in `grid`. The map leads from those
 * to the image's, and any that it leads outside get the value `outside`. The result is the image
 * itself if nothing has to move. */
vh_status vh_image_reindex(vh_context *context, const vh_image *image, const vh_image *grid,
                           const vh_index_map *map, double outside, vh_memory memory,
                           vh_image **out);

#endif
