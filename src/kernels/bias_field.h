/* These are the arguments of the primitives for N4 (Tustison et al. 2010).
 *
 * The logarithm of the bias field is a cubic B-spline. An iteration takes the histogram of the
 * corrected logarithms, sharpens it, and asks how far each sample lies above the value that the
 * sharp histogram expects of it. It then adds a spline that approximates these residuals (Lee,
 * Wolberg and Shin 1997). On a regular grid that takes one axis at a time.
 *
 * The bins have a fixed width, so sharpening is a convolution with fixed weights. Logarithms are in
 * units of that width. All pointers are in the back end's memory. */
#ifndef VH_KERNELS_BIAS_FIELD_H
#define VH_KERNELS_BIAS_FIELD_H

#include "core/volume.h"

enum {
    VH_BIAS_BINS_PER_UNIT = 64, /* of the natural logarithm */
    VH_BIAS_BINS = 640,
    VH_BIAS_MARGIN = 64,        /* empty bins at each end, into which the field may move samples */
    VH_BIAS_FRACTION_BITS = 12, /* of a position among the bins */
    VH_BIAS_WIENER_RADIUS = 64,
    VH_BIAS_BLUR_RADIUS = 24
};

/* A point on an axis takes four control points, from `first` on. */
typedef struct vh_spline_taps {
    float weights[4];
    int32_t first;
} vh_spline_taps;

typedef struct vh_spline_axis {
    int64_t points;
    int32_t controls; /* 3 more than there are spans */
    const vh_spline_taps *taps;
    const int64_t *span_starts; /* the first point of each span, and then `points` */
} vh_spline_axis;

/* A spline is evaluated along x, then z, then y. */
typedef struct vh_spline {
    vh_spline_axis axes[3];
    float *controls;
    float *lines; /* room for a row of points along x for each control point along y and z */
} vh_spline;

/* This takes every so many voxels, times `scale`. A float32 `out` gets their vh_bias_sample, or NaN
 * outside the mask. A uint16 `out` gets their vh_bias_level, and needs no mask. */
typedef struct vh_bias_shrinking {
    vh_volume in, out;
    int64_t first[3], factors[3];
    vh_bits mask;
    double scale; /* for samples, it brings the greatest value that the mask admits to 1 */
} vh_bias_shrinking;

/* These are the halves of two symmetric kernels. */
typedef struct vh_bias_filters {
    float wiener[VH_BIAS_WIENER_RADIUS + 1];
    float blur[VH_BIAS_BLUR_RADIUS + 1];
} vh_bias_filters;

/* This sums how far an iteration has moved the samples' positions. */
typedef struct vh_bias_change {
    int64_t sum, squares;
} vh_bias_change;

/* This lasts from one iteration to the next. */
typedef struct vh_bias_state {
    vh_bias_filters filters;
    vh_bias_change change;
    uint64_t histogram[VH_BIAS_BINS];
    float residuals[VH_BIAS_BINS]; /* of a sample at each bin's centre */
} vh_bias_state;

/* A call either starts a level or makes one iteration. Both leave the positions and the histogram
 * that belong to the spline. */
typedef struct vh_bias_fit {
    bool starts_level;
    bool wants_change;    /* otherwise a GPU need not wait */
    const float *samples; /* at the spline's points */
    int32_t *positions;   /* of the corrected samples among the bins; -1 outside the mask */
    vh_bias_state *state;
    vh_spline spline;
    /* Sums over the samples are taken with these weights along y, then z, then x, each in the order
     * of the points. The start of a level sums the mask into `coverage`, and an iteration sums the
     * residuals. Along z the sums go into spline.lines. */
    vh_spline_axis sum_axes[3];
    float *planes; /* room for a row along x for each control point along y and point along z */
    float *coverage;
    vh_bias_change change; /* the result */
} vh_bias_fit;

/* These cover the voxels of the mask. The sums are in fixed point, and the extremes are keys. */
typedef struct vh_bias_totals {
    uint64_t before, after;  /* the values, and the corrected values */
    int32_t least, greatest; /* of the field */
} vh_bias_totals;

/* clang-format off */
#define VH_EMPTY_BIAS_TOTALS {0, 0, INT32_MAX, 0}
/* clang-format on */

typedef enum vh_bias_output { VH_BIAS_TOTALS, VH_BIAS_FIELD, VH_BIAS_QUOTIENT } vh_bias_output;

/* The field is `gain` times the exponential of the spline, whose points are the voxels. */
typedef struct vh_bias_correction {
    vh_bias_output output;
    vh_volume in, out;
    vh_spline spline;
    float gain;
    vh_bits mask; /* these three are only for VH_BIAS_TOTALS, which leaves `out` alone */
    double scale;
    vh_bias_totals totals;
} vh_bias_correction;

#endif
