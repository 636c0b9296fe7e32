/* Converts RGB and RGBA voxels to grey. */
#ifndef VH_IO_CONVERT_LUMA_H
#define VH_IO_CONVERT_LUMA_H

#include "io/convert/convert.h"

/* Tells whether the conversion must check that it loses no mask or labels. That check needs all the
 * voxels at once. */
bool vh_checks_colours(const vh_stored_voxels *stored);

/* This part of vh_convert handles colour. */
vh_status vh_convert_to_luma(vh_context *context, const char *path, const vh_stored_voxels *stored,
                             const uint8_t *voxels, vh_image *image);

#endif
