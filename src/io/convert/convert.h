/* Converts voxels from the type in which a file stores them to one of the working types. */
#ifndef VH_IO_CONVERT_CONVERT_H
#define VH_IO_CONVERT_CONVERT_H

#include "core/image.h"

typedef struct vh_datatype {
    const char *name;
    int code; /* NIfTI's */
    int bytes;
    vh_stored_type numbers; /* float128 is first packed as float64 */
    vh_type working;        /* the usual result; the values or the scaling may need another */
    bool is_working, is_colour;
} vh_datatype;

typedef struct vh_stored_voxels {
    const vh_datatype *type;
    double slope;
    double intercept;
    bool labels;         /* as in vh_read_options */
    unsigned too_narrow; /* a bit for each working type that cannot hold some value seen so far */
} vh_stored_voxels;

/* Returns NULL unless the NIfTI code stands for real numbers or colour. */
const vh_datatype *vh_datatype_of(int code);
const vh_datatype *vh_datatype_storing(vh_stored_type numbers);
int vh_nifti_code(vh_type type);

/* Fills `image`, which has no voxels yet, with the scaled values of the block, and takes over the
 * block. The block is in this machine's byte order. The chosen type also holds the values of
 * earlier calls with the same `stored`. VH_ERROR_DATA means that no working type suits these
 * values, though one may suit the whole image. Messages name `path`. */
vh_status vh_convert(vh_context *context, const char *path, vh_stored_voxels *stored,
                     vh_block *block, vh_image *image);

/* Tells whether the conversion must check that it loses no mask or labels. That check needs all the
 * voxels at once. */
bool vh_checks_colours(const vh_stored_voxels *stored);

#endif
