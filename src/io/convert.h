/* From voxels as a file stores them to one of the working types. */
#ifndef VH_IO_CONVERT_H
#define VH_IO_CONVERT_H

#include "core/image.h"

#define VH_COLOUR_NOTE "%s: colour was converted to grey (luma)"

typedef enum vh_stored_kind { VH_STORED_INTEGER, VH_STORED_REAL, VH_STORED_COLOUR } vh_stored_kind;

typedef struct vh_stored_type {
    const char *name;
    int code; /* NIfTI's */
    int bytes;
    vh_stored_kind kind;
    vh_type working; /* the usual one: values and scaling may call for another */
    bool is_working;
} vh_stored_type;

typedef struct vh_stored_voxels {
    const vh_stored_type *type;
    double slope;
    double intercept;
    void *data;          /* in this machine's byte order; converting may overwrite it */
    unsigned too_narrow; /* a bit for each working type that cannot hold some value seen so far */
} vh_stored_voxels;

/* NULL unless the NIfTI code is that of real numbers or colour. */
const vh_stored_type *vh_stored_type_of(int code);
int vh_nifti_code(vh_type type);

/* Gives a grid the scaled values, in a type that also holds those of earlier calls with the same
 * `stored`. The notes name `path`. */
vh_status vh_convert(vh_context *context, const char *path, vh_stored_voxels *stored,
                     vh_image *image);

/* BT.601 weights in 65536ths, for 8 or 16 bits. They sum to 1, so grey keeps its value. */
static inline uint32_t vh_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

#endif
