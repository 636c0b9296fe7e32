/* Decodes or encodes one PNG file with libpng. Slices are handled on several threads, so these
 * functions use a context only to report progress, and leave any failure in the vh_png.
 * libpng's simplified API applies gamma and alpha, so they use the classic one, which reports
 * errors by longjmp. */
#ifndef VH_IO_PNG_CODEC_H
#define VH_IO_PNG_CODEC_H

#include "io/png/palette.h"

#include <png.h>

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

    FILE *file;        /* NULL once it is closed */
    png_structp state; /* NULL if there was no memory for it */
    png_infop info;
    vh_context *progress; /* NULL, or the context of the calling thread */
    vh_status status;
    int write_error;   /* an errno */
    char problem[200]; /* for VH_ERROR_FILE */
} vh_png;

/* Fills in the size and the kind of pixels. */
void vh_png_decode_header(vh_png *png, const char *path);
/* Decodes a file whose header is known into uint8 or uint16 voxels. Pixels that become grey values
 * are added to `colours`, unless it is NULL. */
void vh_png_decode(vh_png *png, const char *path, vh_colours *colours, vh_type type, void *voxels);

typedef enum vh_png_content { VH_PNG_GREY, VH_PNG_MASK, VH_PNG_RGB } vh_png_content;

/* Encodes voxels that fit the size and bits into `png->file`, and closes it. For RGB, three voxels
 * make a pixel. */
void vh_png_encode(vh_png *png, vh_png_content content, vh_type type, const void *voxels);

/* Returns the status of any of those calls, and after a failure sets the context's error. */
vh_status vh_png_status(vh_context *context, const vh_png *png, const char *path);

/* The decoder and the encoder share the rest. */

/* Records a failure, unless there is one already. `format` takes `detail` as its one string. */
void vh_png_record(vh_png *png, vh_status status, const char *format, const char *detail);
/* Calls `work`, and catches its longjmp. */
void vh_png_guard(vh_png *png, void (*work)(void *job), void *job);
/* These two may leave `work` by longjmp. */
_Noreturn void vh_png_stop(vh_png *png, vh_status status, const char *problem);
void vh_png_report_row(vh_png *png, int64_t row, double done);

#endif
