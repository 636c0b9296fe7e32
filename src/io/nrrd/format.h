/* What the files of this folder share. */
#ifndef VH_IO_NRRD_FORMAT_H
#define VH_IO_NRRD_FORMAT_H

#include "io/text_header/layout.h"
#include "io/text_header/type_names.h"
#include "io/text_header/write.h"

#define VH_NRRD_DETACHED ".nhdr"

typedef enum vh_nrrd_field {
    VH_NRRD_TYPE,
    VH_NRRD_DIMENSION,
    VH_NRRD_SIZES,
    VH_NRRD_ENCODING,
    VH_NRRD_ENDIAN,
    VH_NRRD_DATA_FILE,
    VH_NRRD_LINE_SKIP,
    VH_NRRD_BYTE_SKIP,
    VH_NRRD_SPACE,
    VH_NRRD_SPACE_DIMENSION,
    VH_NRRD_SPACE_DIRECTIONS,
    VH_NRRD_SPACE_ORIGIN,
    VH_NRRD_SPACE_UNITS,
    VH_NRRD_KINDS,
    VH_NRRD_SPACINGS,
    VH_NRRD_AXIS_MINS,
    VH_NRRD_AXIS_MAXS,
    VH_NRRD_CENTERS,
    VH_NRRD_UNITS,
    VH_NRRD_FIELDS
} vh_nrrd_field;

typedef struct vh_nrrd_header {
    const vh_reading *reading;
    vh_span fields[VH_NRRD_FIELDS]; /* the text of a missing one is NULL */
} vh_nrrd_header;

extern const vh_header_syntax vh_nrrd_syntax;
extern const vh_type_names vh_nrrd_types;

vh_status vh_nrrd_read(vh_reading *reading);
/* Completes a layout that has its sizes. */
vh_status vh_nrrd_read_axes(const vh_nrrd_header *header, vh_layout *layout);

vh_status vh_nrrd_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                        const char *path, vh_writer *voxels);
/* Prints all but the names, the data file and the closing blank line. */
void vh_nrrd_print_fields(vh_printer *out, const vh_description *image, bool volumes_first,
                          bool is_compressed);
/* Prints the keys from which a label's name is read back. */
void vh_nrrd_print_name(vh_printer *out, size_t index, const vh_label_name *name, int64_t layer);

vh_status vh_nrrd_write_segmentation(vh_context *context, vh_outputs *outputs,
                                     const vh_image *image, const char *path);

#endif
