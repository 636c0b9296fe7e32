/* These functions handle ranges of whole slices of a 3D image, in either memory. */
#ifndef VH_CHAIN_STREAMING_SLICES_H
#define VH_CHAIN_STREAMING_SLICES_H

#include "core/image.h"

/* Allocates `count` slices of that type, with the size and geometry of those of `like`. */
vh_status vh_slices_create(vh_context *context, const vh_image *like, vh_type type, int64_t count,
                           vh_memory memory, vh_image **out);

/* Makes a view of some of the slices of `whole`, which must outlive it. */
vh_status vh_slices_view(vh_context *context, const vh_image *whole, int64_t first, int64_t count,
                         vh_image **out);

/* The two ranges must not overlap. */
vh_status vh_slices_copy(vh_context *context, vh_image *to, int64_t to_first, const vh_image *from,
                         int64_t from_first, int64_t count);

#endif
