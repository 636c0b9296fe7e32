/* The CPU and CUDA share this arithmetic of resampling. Values are interpolated in float32 along
 * the input's x, then y, then z. Along an axis, the first tap is a product and each later one a
 * fused multiply-add. */
#ifndef VH_KERNELS_INTERPOLATION_H
#define VH_KERNELS_INTERPOLATION_H

#include "kernels/scores.h"

#include <math.h>

/* A position along an axis of the input is in fixed point, and voxel centres are whole numbers.
 * Unlike floats, such positions add up exactly, in any order. */
#define VH_POSITION_ONE (INT64_C(1) << 32)

enum { VH_MAX_TAPS = 4, VH_MAX_RESAMPLED_AXIS = 1 << 24 };

/* These are the input voxels that an output voxel reads along one axis, and their weights. */
typedef struct vh_taps {
    int32_t index[VH_MAX_TAPS];
    float weight[VH_MAX_TAPS];
} vh_taps;

/* This gives the position of each output along an axis. `fine` holds 32 more bits of the step, so
 * that the error stays below the fraction's last bit on any axis. */
typedef struct vh_axis_map {
    int64_t start, step;
    uint32_t fine;
    int32_t skipped; /* outputs before the first, in a slab */
    int32_t n;       /* the input's length */
    bool copies;     /* for cubic: the input has voxels along this axis, and not coefficients */
} vh_axis_map;

/* In a separable resampling, each axis of the output follows the same axis of the input. */
typedef struct vh_separable {
    vh_interpolation interpolation;
    vh_axis_map axes[3];
    double outside; /* the output's type must hold it */
} vh_separable;

/* In an affine resampling, the rows of a matrix map (x, y, z, 1) to the input's positions. */
typedef struct vh_affine {
    vh_interpolation interpolation;
    int64_t matrix[3][4];
    double outside;
} vh_affine;

#define VH_TAP_COUNT(interpolation)                  \
    ((interpolation) == VH_INTERPOLATION_NEAREST ? 1 \
     : (interpolation) == VH_INTERPOLATION_CUBIC ? 4 \
                                                 : 2)

#define VH_BLENDS(interpolation) \
    ((interpolation) == VH_INTERPOLATION_LINEAR || (interpolation) == VH_INTERPOLATION_CUBIC)

VH_INLINE int32_t vh_clamp_index(int32_t index, int32_t least, int32_t greatest) {
    const int32_t raised = index > least ? index : least;
    return raised < greatest ? raised : greatest;
}

/* Halfway between two voxels, this is the later one. */
VH_INLINE int32_t vh_nearest_index(int64_t position) {
    return (int32_t)((position + VH_POSITION_ONE / 2) >> 32);
}

VH_INLINE bool vh_position_is_inside(int64_t position, int32_t n) {
    return (uint32_t)vh_nearest_index(position) < (uint32_t)n;
}

/* The fraction has 24 bits, so the two linear weights add up to exactly 1, and a constant stays
 * exactly the same. */
VH_INLINE float vh_fraction(int64_t position) {
    return (float)(int32_t)((uint32_t)position >> 8) * 0x1p-24F;
}

/* On a centre, both taps take that voxel, since a weight of 0 would turn a neighbour's infinity
 * into NaN. */
VH_INLINE vh_taps vh_taps_after(int32_t index, float fraction) {
    const float weight = fraction > 0 ? fraction : 0.5F;
    const vh_taps taps = {{index, index + (fraction > 0), 0, 0}, {1 - weight, weight, 0, 0}};
    return taps;
}

VH_INLINE bool vh_is_between_centres(int64_t position, int32_t n) {
    return (uint32_t)(position >> 32) < (uint32_t)(n - 1);
}

/* Beyond the last centre, the taps take that voxel. */
VH_INLINE vh_taps vh_linear_taps(int64_t position, int32_t n) {
    const float fraction = vh_fraction(position);
    return vh_taps_after(vh_clamp_index((int32_t)(position >> 32), 0, n - 1),
                         vh_is_between_centres(position, n) ? fraction : 0);
}

/* Reflects an index about the outer faces. That is exact for two voxels beyond them. */
VH_INLINE int32_t vh_reflected_index(int32_t index, int32_t n) {
    return vh_clamp_index(index < 0 ? -1 - index : index < n ? index : 2 * n - 1 - index, 0, n - 1);
}

/* Returns the index of the first cubic tap, before it is reflected. */
VH_INLINE int32_t vh_first_cubic_tap(int64_t position, int32_t n) {
    return vh_clamp_index((int32_t)(position >> 32), -1, n - 1) - 1;
}

/* These weights apply to the spline's coefficients. */
VH_INLINE vh_taps vh_cubic_taps(int64_t position, int32_t n) {
    const float t = vh_fraction(position), u = 1 - t;
    vh_taps taps = {{0, 0, 0, 0},
                    {u * u * u * (1.0F / 6), fmaf(t * t, fmaf(0.5F, t, -1), 2.0F / 3),
                     fmaf(u * u, fmaf(0.5F, u, -1), 2.0F / 3), t * t * t * (1.0F / 6)}};
    for (int tap = 0; tap < VH_MAX_TAPS; tap++)
        taps.index[tap] = vh_reflected_index(vh_first_cubic_tap(position, n) + tap, n);
    return taps;
}

VH_INLINE vh_taps vh_taps_at(vh_interpolation interpolation, int64_t position, int32_t n) {
    const vh_taps nearest = {{vh_clamp_index(vh_nearest_index(position), 0, n - 1), 0, 0, 0},
                             {1, 0, 0, 0}};
    return interpolation == VH_INTERPOLATION_NEAREST ? nearest
           : interpolation == VH_INTERPOLATION_CUBIC ? vh_cubic_taps(position, n)
                                                     : vh_linear_taps(position, n);
}

VH_INLINE int64_t vh_axis_position(const vh_axis_map *axis, int64_t output) {
    const uint32_t index = (uint32_t)(output + axis->skipped);
    return axis->start + axis->step * index + (int64_t)((uint64_t)axis->fine * index >> 32);
}

VH_INLINE bool vh_axis_is_inside(const vh_axis_map *axis, int64_t output) {
    return vh_position_is_inside(vh_axis_position(axis, output), axis->n);
}

/* Outputs beyond the input have valid taps too. Four quarters of a voxel add up to it exactly. */
VH_INLINE vh_taps vh_axis_taps(vh_interpolation interpolation, const vh_axis_map *axis,
                               int64_t output) {
    const int64_t position = vh_axis_position(axis, output);
    const int32_t own = vh_clamp_index(vh_nearest_index(position), 0, axis->n - 1);
    const vh_taps copy = {{own, own, own, own}, {0.25F, 0.25F, 0.25F, 0.25F}};
    return interpolation == VH_INTERPOLATION_CUBIC && axis->copies
               ? copy
               : vh_taps_at(interpolation, position, axis->n);
}

VH_INLINE float vh_add_tap(int tap, float weight, float value, float sum) {
    return tap == 0 ? weight * value : fmaf(weight, value, sum);
}

VH_INLINE float vh_canonical(float value) {
    return value == value ? value : vh_key_float(VH_NAN_BITS);
}

VH_INLINE int64_t vh_affine_position(const vh_affine *affine, int axis, int64_t x, int64_t y,
                                     int64_t z) {
    const int64_t *row = affine->matrix[axis];
    return row[0] * x + row[1] * y + row[2] * z + row[3];
}

/* A cell holds the labels at its eight corners as VH_SCORE_KEY, x fastest, and along each axis the
 * linear weight of the later corner. */
typedef struct vh_cell {
    int32_t corner[8];
    float weight[3];
} vh_cell;

/* Weights that differ by less are tied. Rounding changes a weight by well under half of this. */
#define VH_TIED_WEIGHT 0x1p-20F

VH_INLINE float vh_lerp(float weight, float earlier, float later) {
    return fmaf(weight, later, (1 - weight) * earlier);
}

VH_INLINE float vh_edge_weight(const vh_cell *cell, int edge, int32_t label) {
    return (cell->corner[2 * edge] == label ? 1 - cell->weight[0] : 0) +
           (cell->corner[2 * edge + 1] == label ? cell->weight[0] : 0);
}

VH_INLINE float vh_label_weight(const vh_cell *cell, int32_t label) {
    const float y = cell->weight[1];
    return vh_lerp(cell->weight[2],
                   vh_lerp(y, vh_edge_weight(cell, 0, label), vh_edge_weight(cell, 1, label)),
                   vh_lerp(y, vh_edge_weight(cell, 2, label), vh_edge_weight(cell, 3, label)));
}

/* It selects instead of indexing, so that the corners stay in registers. */
VH_INLINE int32_t vh_nearest_label(const vh_cell *cell) {
    const int32_t *corner = cell->corner;
    const bool x = cell->weight[0] >= 0.5F, y = cell->weight[1] >= 0.5F;
    const int32_t edges[4] = {x ? corner[1] : corner[0], x ? corner[3] : corner[2],
                              x ? corner[5] : corner[4], x ? corner[7] : corner[6]};
    const int32_t earlier = y ? edges[1] : edges[0], later = y ? edges[3] : edges[2];
    return cell->weight[2] >= 0.5F ? later : earlier;
}

/* Returns the label with the greatest weight. Of tied ones it is the nearest voxel's, or else the
 * lowest. So a nearest label with a weight of at least 0.5 always wins. */
VH_INLINE int32_t vh_heaviest_label(const vh_cell *cell) {
    const int32_t nearest = vh_nearest_label(cell);
    const float own = vh_label_weight(cell, nearest);
    if (own >= 0.5F)
        return nearest;
    float weights[8], greatest = 0;
    for (int corner = 0; corner < 8; corner++) {
        weights[corner] = vh_label_weight(cell, cell->corner[corner]);
        greatest = weights[corner] > greatest ? weights[corner] : greatest;
    }
    int32_t lowest = INT32_MAX;
    for (int corner = 0; corner < 8; corner++)
        if (weights[corner] >= greatest - VH_TIED_WEIGHT && cell->corner[corner] < lowest)
            lowest = cell->corner[corner];
    return own >= greatest - VH_TIED_WEIGHT ? nearest : lowest;
}

/* Gives the indices of the input that hold the taps of all positions from `least` to `greatest`. */
static inline void vh_span_of(vh_interpolation interpolation, int64_t least, int64_t greatest,
                              int64_t n, int64_t *first, int64_t *last) {
    const int more = interpolation == VH_INTERPOLATION_CUBIC;
    *first = vh_max(0, vh_min(least >> 32, n - 1) - more);
    *last = vh_min(n - 1, vh_max(greatest >> 32, -1) + 1 + more);
}

/* Does the same for some outputs along an axis. */
static inline void vh_axis_span(vh_interpolation interpolation, const vh_axis_map *axis,
                                int64_t start, int64_t count, int64_t *first, int64_t *last) {
    const int64_t a = vh_axis_position(axis, start), b = vh_axis_position(axis, start + count - 1);
    vh_span_of(interpolation, vh_min(a, b), vh_max(a, b), axis->n, first, last);
}

#endif
