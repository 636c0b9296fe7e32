/* Steps that change the grid. Each moves the affine, and the qform and sform of a NIfTI header, so
 * that every voxel stays where it was in the patient. docs/grids.md describes them.
 *
 * They follow the rules of the steps in steps.h, but a given `*out` must have the result's size. */
#ifndef VOXHALO_GRIDS_H
#define VOXHALO_GRIDS_H

#include "voxhalo/steps.h"

#include <float.h>

VH_BEGIN_C

/* An index or size that is not given. For a 2D image, the third of three may be left out. */
#define VH_NO_INDEX (-1)

/* Cuts out a box. Without `first` and `last`, it is the bounding box of a mask over all volumes,
 * and an empty mask is VH_ERROR_DATA. Results: "first_i" to "last_k", for a bounding box. */
typedef struct vh_crop_options {
    size_t struct_size;
    int32_t first[3];       /* both ends belong to the box */
    int32_t last[3];        /* if only one is given, the other is the image's own */
    const vh_image *around; /* NULL: the image's own non-zero voxels */
    vh_length margin[3];    /* widens the bounding box, as far as the image reaches */
} vh_crop_options;

/* The least finite value of the whole image, or 0 if the image is a mask or labels. */
#define VH_LEAST_VALUE (-DBL_MAX)

/* Adds voxels around the image. Give one of `margin`, `size` and `like`. Result: "outside". */
typedef struct vh_pad_options {
    size_t struct_size;
    vh_length margin[3];  /* on each side of every axis that is longer than one voxel */
    int32_t size[3];      /* the image is centred in it, with an odd voxel at the far end */
    int32_t reserved;     /* leave 0 */
    const vh_image *like; /* an image on the same lattice, whose grid the result takes */
    double outside;       /* the value of the new voxels; the type widens if it cannot hold it */
} vh_pad_options;

/* Flips and permutes the axes to the nearest such orientation, without interpolation. */
typedef struct vh_reorient_options {
    size_t struct_size;
    char to[4];       /* where i, j and k are to point, like "RAS", in any letter case */
    int32_t reserved; /* leave 0 */
} vh_reorient_options;

typedef enum vh_direction {
    VH_TOWARDS_RIGHT = 0,
    VH_TOWARDS_LEFT = 1,
    VH_TOWARDS_ANTERIOR = 2,
    VH_TOWARDS_POSTERIOR = 3,
    VH_TOWARDS_SUPERIOR = 4,
    VH_TOWARDS_INFERIOR = 5
} vh_direction;

/* Gives each voxel's world coordinate along an axis of the patient, as float32 millimetres. It
 * returns VH_ERROR_DATA if the image has no orientation. */
typedef struct vh_coordinate_options {
    size_t struct_size;
    vh_direction towards; /* required: the values grow in this direction */
    int32_t reserved;     /* leave 0 */
} vh_coordinate_options;

/* clang-format off */
#define VH_NO_INDICES {VH_NO_INDEX, VH_NO_INDEX, VH_NO_INDEX}
#define VH_NO_MARGIN {{NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}}
#define VH_CROP_OPTIONS {sizeof(vh_crop_options), VH_NO_INDICES, VH_NO_INDICES, NULL, VH_NO_MARGIN}
#define VH_PAD_OPTIONS {sizeof(vh_pad_options), VH_NO_MARGIN, VH_NO_INDICES, 0, NULL, VH_LEAST_VALUE}
#define VH_REORIENT_OPTIONS {sizeof(vh_reorient_options), "RAS", 0}
#define VH_COORDINATE_OPTIONS {sizeof(vh_coordinate_options), (vh_direction)-1, 0}
/* clang-format on */

VH_API vh_status vh_crop(vh_context *context, const vh_image *image, const vh_crop_options *options,
                         vh_image **out);
VH_API vh_status vh_pad(vh_context *context, const vh_image *image, const vh_pad_options *options,
                        vh_image **out);
VH_API vh_status vh_reorient(vh_context *context, const vh_image *image,
                             const vh_reorient_options *options, vh_image **out);
VH_API vh_status vh_coordinate(vh_context *context, const vh_image *image,
                               const vh_coordinate_options *options, vh_image **out);

VH_END_C
#endif
