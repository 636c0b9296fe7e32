/* Decodes or encodes one PNG file with libpng. Slices are handled on several threads, so these
 * functions use a context only to report progress, and leave any failure in the vh_png. */
#ifndef VH_IO_PNG_CODEC_H
#define VH_IO_PNG_CODEC_H

#include "io/png/palette.h"

#include <stdio.h>

typedef struct vh_png {
    int64_t width;
    int64_t height;
    int bits;
    int value_bits;     /* the same, but 8 for a palette */
    const char *pixels; /* "grey", "palette", "RGB" and so on */
    bool has_colour;    /* it is RGB */
    bool has_alpha;     /* as a channel, or in tRNS */
    bool gives_indices; /* its palette is coloured */
    bool became_luma;
    vh_palette *palette; /* decoding fills this in */

    vh_context *progress; /* NULL, or the context of the calling thread */
    vh_status status;
    int write_error; /* an errno */
    char problem[200];
} vh_png;

/* Fills in the size and the kind of pixels. */
void vh_png_decode_header(vh_png *png, const char *path);
/* Decodes a file whose header is known into uint8 or uint16 voxels. Pixels that become grey values
 * are added to `colours`, unless it is NULL. */
void vh_png_decode(vh_png *png, const char *path, vh_colours *colours, vh_type type, void *voxels);

/* Encodes voxels that fit the size and bits as grey, and closes the file. */
void vh_png_encode(vh_png *png, FILE *file, vh_type type, bool is_mask, const void *voxels);
/* Encodes packed 8-bit RGB, and closes the file. */
void vh_png_encode_rgb(vh_png *png, FILE *file, const void *pixels);

#endif
