/* What a NRRD or MetaImage header says, in terms that suit both. */
#ifndef VH_IO_TEXT_HEADER_LAYOUT_H
#define VH_IO_TEXT_HEADER_LAYOUT_H

#include "io/text_header/marks.h"
#include "io/text_header/text.h"

/* NRRD's limit. MetaImage's channels make one more. */
enum { VH_MAX_RANK = 16 };

typedef enum vh_data_encoding {
    VH_DATA_RAW,
    VH_DATA_DEFLATE,
    VH_DATA_BZIP2,
    VH_DATA_TEXT,
    VH_DATA_HEX
} vh_data_encoding;

typedef struct vh_file_axis {
    int64_t size;
    bool is_volumes;
    bool lacks_spacing;
    double step[3]; /* from one voxel to the next, in millimetres in the file's space */
} vh_file_axis;

typedef struct vh_layout {
    const char *format;
    unsigned marks;

    int rank;
    vh_file_axis axes[VH_MAX_RANK + 1]; /* the fastest first */
    int space_rank;
    bool points_right, points_anterior; /* the space's x and y; both are false for LPS */
    double origin[3];
    bool states_directions, states_spacing, states_origin;

    vh_stored_voxels stored;
    bool is_big_endian;
    vh_data_encoding encoding;
    vh_span data_name; /* empty if the data are attached */
    /* The voxels start after so many bytes of their file, then lines, and then bytes of the
     * content. Only that content is compressed. */
    int64_t data_start, skipped_lines, skipped_bytes;
    bool is_at_end; /* the voxels are the last bytes of the content */
} vh_layout;

/* Sets the axis's step from a vector of the file's space. An axis that runs only along the space's
 * further dimensions, such as time, holds volumes. */
void vh_set_step(vh_file_axis *axis, const double *vector, int space_rank);

/* Gives the image of `reading` its geometry. */
vh_status vh_place_layout(const vh_reading *reading, const vh_layout *layout);

/* Does the work of a format's `read`. */
vh_status vh_read_layout(vh_reading *reading, vh_layout *layout);

/* Reads `count` voxels that are written as text or hex, up to the end of the input. Those of text
 * come in this machine's byte order. */
vh_status vh_read_text_voxels(vh_input *input, const vh_layout *layout, int64_t count, void *to);

#endif
