/* What the writers of NRRD and MetaImage share. */
#ifndef VH_IO_TEXT_HEADER_WRITE_H
#define VH_IO_TEXT_HEADER_WRITE_H

#include "io/convert/convert.h"
#include "io/output/writer.h"
#include "io/text_header/marks.h"

/* An image as a header will describe it. Lengths are in LPS millimetres. */
typedef struct vh_description {
    const vh_datatype *type;
    int space_rank; /* 2 only if the third axis says nothing */
    int64_t size[4];
    bool is_placed, has_spacing;
    double steps[3][3], spacing[3], origin[3];
    unsigned marks;
} vh_description;

vh_description vh_describe(const vh_image *grid);

/* Prints the sizes of the axes in space, and then the number of volumes if there are several. */
void vh_print_sizes(vh_printer *out, const vh_description *image);
/* Prints the name by which a header finds its data file. */
void vh_print_data_name(vh_printer *out, const char *data);

typedef struct vh_header_output {
    const char *path;
    const char *data; /* the path of the data file, or NULL if the voxels are attached */
    vh_printer header;
    vh_wrapper wrapper; /* of attached voxels */
    int64_t size_at;    /* as in vh_writer_open_packed */
} vh_header_output;

/* Writes and frees the header, and leaves `voxels` open. */
vh_status vh_begin_with_header(vh_context *context, vh_outputs *outputs, vh_header_output *output,
                               const vh_description *image, vh_writer *voxels);

#endif
