/* Steps that interpolate an image on another grid, and that turn a network's scores into labels.
 * docs/resampling.md describes them.
 *
 * They follow the rules of the steps in steps.h, but a given `*out` must have the result's size. */
#ifndef VOXHALO_RESAMPLE_H
#define VOXHALO_RESAMPLE_H

#include "voxhalo/grids.h"

VH_BEGIN_C

typedef enum vh_interpolation {
    /* LABELS for an image whose content is a mask or labels, and otherwise LINEAR. An image of
     * values that looks like labels is VH_ERROR_DATA. */
    VH_INTERPOLATION_AUTO = 0,
    VH_INTERPOLATION_NEAREST = 1, /* keeps the type */
    VH_INTERPOLATION_LINEAR = 2,  /* gives float32 */
    VH_INTERPOLATION_CUBIC = 3,   /* gives float32: the cubic B-spline through the voxels */
    VH_INTERPOLATION_LABELS = 4   /* keeps the type: the label with the greatest linear weight */
} vh_interpolation;

/* Interpolates the image on another grid. Give one of `voxel_size`, `size` and `like`. Result:
 * "outside", if the new grid reaches beyond the image and `argmax` is 0. */
typedef struct vh_resample_options {
    size_t struct_size;
    vh_length voxel_size[3]; /* the new spacing, about the same centre */
    int32_t size[3];         /* the new size, within the same outer faces */
    vh_interpolation interpolation;
    const vh_image *like; /* an image whose grid the result takes; its voxels are not read */
    double outside;       /* the value beyond the image, as for vh_pad */
    int32_t antialias;    /* 1 first blurs the axes that shrink */
    int32_t argmax;       /* 1 gives vh_argmax of the result, and never holds all its volumes */
} vh_resample_options;

/* Turns the volumes of a 4D image into one volume of labels: the index of the greatest, or the
 * lowest such index. NaN is greater than any number. The result is uint8 for up to 256 volumes. */
typedef struct vh_argmax_options {
    size_t struct_size;
} vh_argmax_options;

/* clang-format off */
#define VH_RESAMPLE_OPTIONS {sizeof(vh_resample_options), VH_NO_MARGIN, VH_NO_INDICES, VH_INTERPOLATION_AUTO, NULL, VH_LEAST_VALUE, 0, 0}
#define VH_ARGMAX_OPTIONS {sizeof(vh_argmax_options)}
/* clang-format on */

VH_API vh_status vh_resample(vh_context *context, const vh_image *image,
                             const vh_resample_options *options, vh_image **out);
VH_API vh_status vh_argmax(vh_context *context, const vh_image *image,
                           const vh_argmax_options *options, vh_image **out);

/* The encoding says how the bits of a uint16 image are to be read. */
typedef enum vh_encoding {
    VH_ENCODING_PLAIN = 0,
    VH_ENCODING_FLOAT16 = 1, /* IEEE half precision */
    VH_ENCODING_BFLOAT16 = 2 /* the upper half of a float32 */
} vh_encoding;

/* Declares that a uint16 image holds 16-bit floats, so that a network's scores need no float32
 * copy. vh_argmax, and vh_resample with `argmax`, then give the result of those floats as float32.
 * All other steps refuse the image. Copies keep the encoding, and all other functions see only the
 * uint16 voxels. */
VH_API vh_status vh_image_set_encoding(vh_context *context, vh_image *image, vh_encoding encoding);

VH_END_C
#endif
