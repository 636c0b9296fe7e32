/* These steps filter, map and segment values. masks.h has the steps that work on masks.
 * docs/steps.md defines each result, and the options have the same names as on the command line.
 *
 * A step accepts images in host or GPU memory, and runs on the device that the context chooses. A
 * new result is in the same memory as the input, and on the same grid. If you pass an image in
 * `*out`, it must not overlap an input. `options` may be NULL for the defaults. For a float32
 * image, bounds are rounded to float32. vh_context_result returns the results that are named below.
 *
 * A mask argument follows the rule in masks.h, and has one volume or as many as the input. It is
 * placed on the input's grid by position, as docs/grids.md describes. */
#ifndef VOXHALO_STEPS_H
#define VOXHALO_STEPS_H

#include "voxhalo/image.h"

#include <math.h>

VH_BEGIN_C

/* The border mode says how a filter extends the image beyond its edge. The row here is a b c. */
typedef enum vh_border {
    VH_BORDER_REFLECT = 0, /* b a | a b c | c b */
    VH_BORDER_NEAREST = 1, /* a a | a b c | c c */
    VH_BORDER_MIRROR = 2,  /* c b | a b c | b a */
    VH_BORDER_CONSTANT = 3 /* 0 0 | a b c | 0 0 */
} vh_border;

typedef enum vh_length_unit { VH_LENGTH_MM = 0, VH_LENGTH_VOXELS = 1 } vh_length_unit;

typedef struct vh_length {
    double value;
    vh_length_unit unit;
} vh_length;

typedef enum vh_amount_unit { VH_AMOUNT_ML = 0, VH_AMOUNT_VOXELS = 1 } vh_amount_unit;

/* An amount is the size of a region, in millilitres or in voxels. */
typedef struct vh_amount {
    double value;
    vh_amount_unit unit;
} vh_amount;

enum { VH_MAX_NUMBERS = 16 };

/* This is a short list, like {{5, 15}, 2}. A count of 0 means that the option is not given. */
typedef struct vh_numbers {
    double values[VH_MAX_NUMBERS];
    size_t count;
} vh_numbers;

typedef enum vh_space {
    VH_SPACE_VOXEL = 0, /* whole indices i, j, k, from 0 */
    VH_SPACE_RAS = 1,   /* millimetres as in NIfTI, FSL and 3D Slicer; the nearest voxel is taken */
    VH_SPACE_LPS = 2    /* millimetres as in DICOM and ITK */
} vh_space;

typedef struct vh_point {
    double position[3];
    vh_space space;
} vh_point;

/* vh_gaussian blurs with a Gaussian kernel, and gives float32. */
typedef struct vh_gaussian_options {
    size_t struct_size;
    vh_length sigma[3]; /* required, along i, j and k; 0 skips an axis; 2D ignores k */
    vh_border border;
    double truncate; /* the kernel's radius in sigmas */
} vh_gaussian_options;

/* vh_median replaces each voxel by the median of the box around it, and keeps the input's type. */
typedef struct vh_median_options {
    size_t struct_size;
    int32_t size[3]; /* odd widths in voxels, 32768 voxels at most in all; 2D ignores k */
    vh_border border;
} vh_median_options;

/* vh_rescale computes slope * v + offset. It gives an integer type if the image has one, both
 * numbers are whole and every possible value fits. Otherwise it gives float32. */
typedef struct vh_rescale_options {
    size_t struct_size;
    double slope;
    double offset;
} vh_rescale_options;

/* vh_window maps `lower` to 0 and `upper` to 255, and gives uint8. Both bounds are required. */
typedef struct vh_window_options {
    size_t struct_size;
    double lower;
    double upper;
} vh_window_options;

/* vh_nan replaces NaN voxels by the value `to`. The result "replaced" counts them. */
typedef struct vh_nan_options {
    size_t struct_size;
    double to; /* required */
} vh_nan_options;

typedef enum vh_threshold_method {
    VH_THRESHOLD_INTERVAL = 0, /* lower <= v <= upper */
    VH_THRESHOLD_OTSU = 1,     /* v > t; this method and the following ones find t */
    VH_THRESHOLD_LI = 2,
    VH_THRESHOLD_YEN = 3,
    VH_THRESHOLD_TRIANGLE = 4
} vh_threshold_method;

/* vh_threshold gives a mask, or uint8 classes. The result "voxels" counts the voxels that are not
 * 0. A method also reports its "threshold", and classes report the list "thresholds".
 * A method ignores CT padding. If any volume has padding, the result "padding" gives its value,
 * which is NaN for the volumes that have none. */
typedef struct vh_threshold_options {
    size_t struct_size;
    double lower; /* NaN: no bound. Give one bound or both, or a method. */
    double upper;
    vh_threshold_method method;
    int32_t classes;        /* 2 to 32 selects multi-Otsu with that many classes; 0 gives a mask */
    const vh_image *within; /* optional mask that limits the histogram and the result */
} vh_threshold_options;

/* vh_hysteresis gives a mask of those components of v > low that contain a voxel above `high`. The
 * result "voxels" counts the mask's voxels. */
typedef struct vh_hysteresis_options {
    size_t struct_size;
    double low; /* both are required */
    double high;
    int32_t connectivity;   /* 6, 18 or 26; in 2D also 4 or 8 */
    const vh_image *within; /* optional mask that the result cannot leave */
} vh_hysteresis_options;

typedef enum vh_tighten {
    VH_TIGHTEN_NONE = 0,
    VH_TIGHTEN_LOWER = 1,
    VH_TIGHTEN_UPPER = 2
} vh_tighten;

/* vh_grow gives a mask of the voxels that are in an interval and connected to a seed. The result
 * "voxels" counts them. The results "lower" and "upper" give the final interval's bounds, if it has
 * them. */
typedef struct vh_grow_options {
    size_t struct_size;
    const vh_point *seed; /* points; each must be in the image, the interval and `within` */
    size_t seed_count;
    const vh_image *seeds; /* a mask of seeds, ignored outside the interval or `within` */
    double lower;          /* NaN: no bound. Give bounds, a tolerance or a confidence. */
    double upper;
    double tolerance;       /* the first point's value, plus or minus this; NaN: not used */
    double confidence;      /* standard deviations on each side of the mean; NaN: not used */
    int32_t iterations;     /* for confidence: how often the interval is estimated again */
    int32_t radius;         /* for confidence: voxels around each seed for the first interval */
    vh_amount max_volume;   /* a larger region is VH_ERROR_DATA; NaN: no limit */
    vh_tighten tighten;     /* the bound to move until the region fits, instead of that error */
    int32_t connectivity;   /* 6, 18 or 26; in 2D also 4 or 8 */
    const vh_image *within; /* optional mask that the result cannot leave */
} vh_grow_options;

/* vh_grow_labels gives int32 labels. Each voxel gets the label of the seed with the lowest path
 * cost to it. The result "voxels" counts the voxels that got a label. */
typedef struct vh_grow_labels_options {
    size_t struct_size;
    const vh_image *seeds;  /* required: whole numbers from 1, and 0 for no seed */
    int32_t connectivity;   /* as for vh_grow */
    const vh_image *within; /* optional mask that the result cannot leave */
} vh_grow_labels_options;

/* clang-format off */
#define VH_GAUSSIAN_OPTIONS {sizeof(vh_gaussian_options), \
    {{NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}, {NAN, VH_LENGTH_MM}}, VH_BORDER_REFLECT, 4}
#define VH_MEDIAN_OPTIONS {sizeof(vh_median_options), {3, 3, 3}, VH_BORDER_REFLECT}
#define VH_RESCALE_OPTIONS {sizeof(vh_rescale_options), 1, 0}
#define VH_WINDOW_OPTIONS {sizeof(vh_window_options), NAN, NAN}
#define VH_NAN_OPTIONS {sizeof(vh_nan_options), NAN}
#define VH_THRESHOLD_OPTIONS {sizeof(vh_threshold_options), NAN, NAN, VH_THRESHOLD_INTERVAL, 0, \
    NULL}
#define VH_HYSTERESIS_OPTIONS {sizeof(vh_hysteresis_options), NAN, NAN, 6, NULL}
#define VH_GROW_OPTIONS {sizeof(vh_grow_options), NULL, 0, NULL, NAN, NAN, NAN, NAN, 4, 1, \
    {NAN, VH_AMOUNT_ML}, VH_TIGHTEN_NONE, 6, NULL}
#define VH_GROW_LABELS_OPTIONS {sizeof(vh_grow_labels_options), NULL, 6, NULL}
/* clang-format on */

VH_API vh_status vh_gaussian(vh_context *context, const vh_image *image,
                             const vh_gaussian_options *options, vh_image **out);
VH_API vh_status vh_median(vh_context *context, const vh_image *image,
                           const vh_median_options *options, vh_image **out);
VH_API vh_status vh_rescale(vh_context *context, const vh_image *image,
                            const vh_rescale_options *options, vh_image **out);
VH_API vh_status vh_window(vh_context *context, const vh_image *image,
                           const vh_window_options *options, vh_image **out);
VH_API vh_status vh_nan(vh_context *context, const vh_image *image, const vh_nan_options *options,
                        vh_image **out);
VH_API vh_status vh_threshold(vh_context *context, const vh_image *image,
                              const vh_threshold_options *options, vh_image **out);
/* Reports the thresholds that vh_threshold would find, but makes no image. The options must give
 * classes, or a method other than VH_THRESHOLD_INTERVAL. */
VH_API vh_status vh_find_threshold(vh_context *context, const vh_image *image,
                                   const vh_threshold_options *options);
VH_API vh_status vh_hysteresis(vh_context *context, const vh_image *image,
                               const vh_hysteresis_options *options, vh_image **out);
VH_API vh_status vh_grow(vh_context *context, const vh_image *image, const vh_grow_options *options,
                         vh_image **out);
VH_API vh_status vh_grow_labels(vh_context *context, const vh_image *image,
                                const vh_grow_labels_options *options, vh_image **out);

VH_END_C
#endif
