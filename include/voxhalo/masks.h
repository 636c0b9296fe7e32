/* These steps work on masks. The rules in steps.h apply to them too.
 *
 * A voxel of a mask is set if it is neither 0 nor NaN. A step returns VH_ERROR_DATA for an image
 * that is clearly not a mask: one with negative values, or with fractions that all lie between 0
 * and 1. It also refuses a main input with several different non-zero values, unless vh_label made
 * it. vh_binarize merges such values into one. Other image arguments may hold several values. Every
 * step that gives a mask reports the number of set voxels as the result "voxels".
 *
 * With `per_label`, the input holds labels, as for vh_stats, and the step is applied to each label
 * on its own. The labels and their type stay. A label gains only background voxels, and one that
 * several would gain goes to the nearest, or else the lowest. docs/labels.md says more.
 *
 * Leave each `reserved` field at 0. It fills the struct's padding, so that an option that is added
 * later never lies in bytes that an older program left undefined. */
#ifndef VOXHALO_MASKS_H
#define VOXHALO_MASKS_H

#include "voxhalo/steps.h"

VH_BEGIN_C

/* vh_label numbers the connected components from 1, in the order of their first voxels in memory,
 * and gives int32. The result "components" counts them. */
typedef struct vh_label_options {
    size_t struct_size;
    int32_t connectivity; /* 6, 18 or 26; in 2D also 4 or 8 */
    int32_t reserved;
    int32_t per_label; /* 1: number the components of equal value, and give int32 */
    int32_t reserved_2;
} vh_label_options;

/* These name faces of the image, and can be combined with |. A side of the patient means the face
 * that points most nearly that way, and gives VH_ERROR_DATA if the image has no orientation. */
typedef enum vh_side {
    VH_SIDES_I = 1, /* both ends of the axis */
    VH_SIDES_J = 2,
    VH_SIDES_K = 4,
    VH_SIDE_LEFT = 8,
    VH_SIDE_RIGHT = 16,
    VH_SIDE_POSTERIOR = 32,
    VH_SIDE_ANTERIOR = 64,
    VH_SIDE_INFERIOR = 128,
    VH_SIDE_SUPERIOR = 256
} vh_side;

/* vh_keep keeps the components that pass every given test. At least one test is required. The
 * result "components" counts those that were kept. */
typedef struct vh_keep_options {
    size_t struct_size;
    vh_amount min_volume; /* NaN: no minimum */
    int32_t largest;      /* keep this many of those that pass the other tests; 0: all */
    int32_t not_touching; /* drop those that touch these vh_side faces; 0: none */
    int32_t connectivity;
    int32_t reserved;
    int32_t per_label; /* 0 or 1 */
    int32_t reserved_2;
} vh_keep_options;

/* vh_choose keeps the components in which the share of matching voxels is within the limits. A
 * voxel matches if it is in `overlap` and its value in `values` is within the bounds. At least one
 * of those two is required. The result "components" counts those that were kept. */
typedef struct vh_choose_options {
    size_t struct_size;
    const vh_image *overlap; /* a mask, or NULL */
    const vh_image *values;  /* or NULL */
    const vh_image *within;  /* only the voxels under this mask count; NULL: all */
    double lower;            /* NaN: no bound */
    double upper;
    double min_share; /* from 0 to 1, or NaN; if both are NaN, any share above 0 passes */
    double max_share;
    int32_t connectivity;
    int32_t reserved;
} vh_choose_options;

/* vh_require returns VH_ERROR_DATA unless each volume passes every given test. The error begins
 * with the message. For a mask or labels, it gives the result "voxels". */
typedef struct vh_require_options {
    size_t struct_size;
    vh_amount min_volume; /* NaN: no limit */
    vh_amount max_volume;
    const vh_image *overlap; /* the shares are those of the mask's voxels that are in this mask */
    double min_share;        /* as for vh_choose */
    double max_share;
    const char *message; /* up to 500 bytes, or NULL */
    int32_t hounsfield;  /* 1: the image must be a CT in Hounsfield units; give no other test */
    int32_t warn;        /* 1: emit a note and return VH_OK instead */
} vh_require_options;

/* These name the slices perpendicular to an axis of the image. Sagittal, coronal and axial mean the
 * image's axis that is nearest to that axis of the patient. */
typedef enum vh_slices {
    VH_SLICES_NONE = 0,
    VH_SLICES_I = 1,
    VH_SLICES_J = 2,
    VH_SLICES_K = 3,
    VH_SLICES_SAGITTAL = 4,
    VH_SLICES_CORONAL = 5,
    VH_SLICES_AXIAL = 6
} vh_slices;

/* vh_fill fills the holes of a mask. */
typedef struct vh_fill_options {
    size_t struct_size;
    vh_slices per_slice;
    int32_t connectivity; /* the connectivity of the unset voxels */
    int32_t per_label;    /* 0 or 1 */
    int32_t reserved;
} vh_fill_options;

/* vh_dilate, vh_erode, vh_open and vh_close use a ball or ellipsoid as structuring element.
 * With `grey`, they take values instead of a mask, give the maximum or minimum under the ball in
 * the input's type, and report no "voxels". */
typedef struct vh_ball_options {
    size_t struct_size;
    vh_length radius[3]; /* required, along i, j and k: equal ones give a ball; 2D ignores k */
    int32_t per_label;   /* 0 or 1 */
    int32_t grey;        /* 0 or 1; not with per_label */
} vh_ball_options;

/* vh_distance gives each voxel's distance to the nearest unset voxel, as float32 millimetres, or
 * infinity if no voxel is unset. It returns VH_ERROR_DATA for a sheared grid. */
typedef struct vh_distance_options {
    size_t struct_size;
    int32_t is_signed; /* 1: unset voxels get minus their distance to the nearest set one */
    int32_t reserved;
} vh_distance_options;

/* vh_mask keeps the image's values under a mask, and sets the other voxels to `outside`. The type
 * is widened only if it cannot hold `outside`. */
typedef struct vh_mask_options {
    size_t struct_size;
    const vh_image *mask; /* required */
    double outside;       /* may be NaN */
} vh_mask_options;

/* clang-format off */
#define VH_LABEL_OPTIONS {sizeof(vh_label_options), 6, 0, 0, 0}
#define VH_KEEP_OPTIONS {sizeof(vh_keep_options), {NAN, VH_AMOUNT_ML}, 0, 0, 6, 0, 0, 0}
#define VH_CHOOSE_OPTIONS {sizeof(vh_choose_options), NULL, NULL, NULL, NAN, NAN, NAN, NAN, 6, 0}
#define VH_REQUIRE_OPTIONS {sizeof(vh_require_options), {NAN, VH_AMOUNT_ML}, {NAN, VH_AMOUNT_ML}, \
    NULL, NAN, NAN, NULL, 0, 0}
#define VH_FILL_OPTIONS {sizeof(vh_fill_options), VH_SLICES_NONE, 6, 0, 0}
#define VH_BALL_OPTIONS {sizeof(vh_ball_options), \
    {{NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}}, 0, 0}
#define VH_DISTANCE_OPTIONS {sizeof(vh_distance_options), 0, 0}
#define VH_MASK_OPTIONS {sizeof(vh_mask_options), NULL, 0}
/* clang-format on */

VH_API vh_status vh_label(vh_context *context, const vh_image *image,
                          const vh_label_options *options, vh_image **out);
VH_API vh_status vh_keep(vh_context *context, const vh_image *image, const vh_keep_options *options,
                         vh_image **out);
VH_API vh_status vh_choose(vh_context *context, const vh_image *image,
                           const vh_choose_options *options, vh_image **out);
VH_API vh_status vh_require(vh_context *context, const vh_image *image,
                            const vh_require_options *options);
VH_API vh_status vh_fill(vh_context *context, const vh_image *image, const vh_fill_options *options,
                         vh_image **out);
VH_API vh_status vh_dilate(vh_context *context, const vh_image *image,
                           const vh_ball_options *options, vh_image **out);
VH_API vh_status vh_erode(vh_context *context, const vh_image *image,
                          const vh_ball_options *options, vh_image **out);
VH_API vh_status vh_open(vh_context *context, const vh_image *image, const vh_ball_options *options,
                         vh_image **out);
VH_API vh_status vh_close(vh_context *context, const vh_image *image,
                          const vh_ball_options *options, vh_image **out);
VH_API vh_status vh_distance(vh_context *context, const vh_image *image,
                             const vh_distance_options *options, vh_image **out);
VH_API vh_status vh_mask(vh_context *context, const vh_image *image, const vh_mask_options *options,
                         vh_image **out);

/* Gives the mask of the voxels that are neither 0 nor NaN. It accepts any image. */
VH_API vh_status vh_binarize(vh_context *context, const vh_image *image, vh_image **out);

/* These give the intersection, the union, the set difference and the complement of masks. */
VH_API vh_status vh_and(vh_context *context, const vh_image *image, const vh_image *other,
                        vh_image **out);
VH_API vh_status vh_or(vh_context *context, const vh_image *image, const vh_image *other,
                       vh_image **out);
VH_API vh_status vh_subtract(vh_context *context, const vh_image *image, const vh_image *other,
                             vh_image **out);
VH_API vh_status vh_invert(vh_context *context, const vh_image *image, vh_image **out);

VH_END_C
#endif
