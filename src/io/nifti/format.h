/* The parts of vh_format_nifti. */
#ifndef VH_IO_NIFTI_FORMAT_H
#define VH_IO_NIFTI_FORMAT_H

#include "io/formats.h"

vh_status vh_nifti_read(vh_reading *reading);
vh_status vh_nifti_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                         const char *path, vh_writer *voxels);

#endif
