/* The parts of vh_format_png. */
#ifndef VH_IO_PNG_FORMAT_H
#define VH_IO_PNG_FORMAT_H

#include "io/formats.h"

#define VH_PNG_ENDING ".png"

vh_status vh_png_read(vh_reading *reading);
vh_status vh_png_read_folder(vh_reading *reading);
vh_status vh_png_check_grid(vh_context *context, const char *path, const vh_image *grid);
vh_status vh_png_write(vh_context *context, vh_outputs *outputs, const vh_image *image,
                       const char *path);

#endif
