/* These steps limit, normalise and convert the values of an image, or combine those of two images.
 * docs/steps.md defines each result.
 *
 * They follow the rules of the steps in steps.h. Each volume of a 4D image has its own figures, and
 * NaN and infinite voxels are left out of them. */
#ifndef VOXHALO_VALUES_H
#define VOXHALO_VALUES_H

#include "voxhalo/steps.h"

VH_BEGIN_C

typedef enum vh_bound_unit {
    VH_BOUND_VALUE = 0,
    VH_BOUND_PERCENTILE = 1 /* from 0 to 100, and interpolated linearly as NumPy does */
} vh_bound_unit;

/* A bound is a voxel value, or a percentile of the image. A value of NaN means no bound. */
typedef struct vh_bound {
    double value;
    vh_bound_unit unit;
} vh_bound;

/* vh_clip holds every voxel within the bounds, of which at least one is required. An integer image
 * becomes float32 if a bound is a fraction or a percentile. Results: "lower" and "upper", for the
 * bounds that are percentiles. */
typedef struct vh_clip_options {
    size_t struct_size;
    vh_bound lower;
    vh_bound upper;
    const vh_image *within; /* the percentiles are those under this mask; it may be NULL */
} vh_clip_options;

typedef enum vh_normalize_method {
    VH_NORMALIZE_ZSCORE = 0, /* (v - mean) / std, where std has the divisor N */
    VH_NORMALIZE_MINMAX = 1, /* (v - min) / (max - min) */
    VH_NORMALIZE_MAX = 2     /* v / max */
} vh_normalize_method;

/* vh_normalize scales every voxel by the image's own figures, and gives float32. A constant image
 * is VH_ERROR_DATA. Results: those of "mean", "std", "min" and "max" that the method uses. */
typedef struct vh_normalize_options {
    size_t struct_size;
    vh_normalize_method method;
    const vh_image *within; /* the figures are those under this mask; it may be NULL */
} vh_normalize_options;

/* vh_cast converts to another voxel type, and rounds halves to even. A value that the type cannot
 * hold is VH_ERROR_DATA. */
typedef struct vh_cast_options {
    size_t struct_size;
    int32_t type;     /* required: a vh_type */
    int32_t reserved; /* leave 0 */
} vh_cast_options;

/* clang-format off */
#define VH_CLIP_OPTIONS {sizeof(vh_clip_options), {NAN, VH_BOUND_VALUE}, {NAN, VH_BOUND_VALUE}, NULL}
#define VH_NORMALIZE_OPTIONS {sizeof(vh_normalize_options), VH_NORMALIZE_ZSCORE, NULL}
#define VH_CAST_OPTIONS {sizeof(vh_cast_options), -1, 0}
/* clang-format on */

VH_API vh_status vh_clip(vh_context *context, const vh_image *image, const vh_clip_options *options,
                         vh_image **out);
VH_API vh_status vh_normalize(vh_context *context, const vh_image *image,
                              const vh_normalize_options *options, vh_image **out);
VH_API vh_status vh_cast(vh_context *context, const vh_image *image, const vh_cast_options *options,
                         vh_image **out);

/* These combine each voxel with the one at its position in `other`, which must cover the image. The
 * result has the smallest integer type that holds every result of the two types, or else float32. A
 * quotient is always float32, and is 0 where `other` is 0. Result of vh_divide: "divided_by_zero".
 */
VH_API vh_status vh_plus(vh_context *context, const vh_image *image, const vh_image *other,
                         vh_image **out);
VH_API vh_status vh_minus(vh_context *context, const vh_image *image, const vh_image *other,
                          vh_image **out);
VH_API vh_status vh_times(vh_context *context, const vh_image *image, const vh_image *other,
                          vh_image **out);
VH_API vh_status vh_divide(vh_context *context, const vh_image *image, const vh_image *other,
                           vh_image **out);

VH_END_C
#endif
