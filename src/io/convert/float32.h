/* Converts stored values that no integer type holds to float32, if that keeps their meaning. */
#ifndef VH_IO_CONVERT_FLOAT32_H
#define VH_IO_CONVERT_FLOAT32_H

#include "io/convert/convert.h"

/* This part of vh_convert fills an image of float32. The type becomes int32 if the values are whole
 * numbers that float32 would change. If voxels are rounded, the image keeps the stored values. */
vh_status vh_convert_to_float32(vh_context *context, const char *path, vh_stored_voxels *stored,
                                const vh_stored_values *values, vh_image *image);

#endif
