/* Whether an image is a CT in Hounsfield units. On other values the built-in recipes would give a
 * wrong mask in silence. */
#ifndef VH_CHAIN_HOUNSFIELD_H
#define VH_CHAIN_HOUNSFIELD_H

#include "core/image.h"

/* Judges each volume by a sample of its voxels, which is the same in either memory. `recipe` is the
 * name for the message. */
vh_status vh_require_hounsfield(vh_context *context, const vh_image *image, const char *recipe);

#endif
