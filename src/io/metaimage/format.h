/* What the files of this folder share. */
#ifndef VH_IO_METAIMAGE_FORMAT_H
#define VH_IO_METAIMAGE_FORMAT_H

#include "io/text_header/type_names.h"

#define VH_METAIMAGE_DETACHED ".mhd"

extern const vh_header_syntax vh_metaimage_syntax;
extern const vh_type_names vh_metaimage_types;

vh_status vh_metaimage_read(vh_reading *reading);
vh_status vh_metaimage_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                             const char *path, vh_writer *voxels);

#endif
