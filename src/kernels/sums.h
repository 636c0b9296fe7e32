/* The CPU and CUDA share these sums, which do not depend on the order of addition: all are
 * integers, and floats are converted to fixed point first. */
#ifndef VH_KERNELS_SUMS_H
#define VH_KERNELS_SUMS_H

#include "core/volume.h"

/* A float counts as the whole number nearest to (v - origin) * factor, which must be 0 to 2^31.
 * An integer counts as itself. */
typedef struct vh_scale {
    double origin, factor;
} vh_scale;

/* These sums cover the finite voxels. `least` and `greatest` are keys. */
typedef struct vh_sums {
    __int128 sum, squares;
    uint64_t count;
    int32_t least, greatest;
} vh_sums;

/* These sums describe the positions of a label's voxels, and the values under them. */
typedef struct vh_label_sums {
    vh_sums values;
    uint64_t count;
    uint64_t matching; /* voxels whose value's key is the label */
    uint64_t position_sums[3];
    int64_t first[3], last[3];
} vh_label_sums;

/* These sums compare the corresponding voxels of two volumes. */
typedef struct vh_difference_sums {
    uint64_t differing;
    uint64_t both_set, both_set_equal; /* pairs with no 0; and those that are also equal */
    uint64_t finite;          /* pairs with a finite difference, which the fields below cover */
    __int128 squares;         /* sum of rint(|difference| * factor) squared */
    double largest, smallest; /* among the absolute differences that are not 0 */
} vh_difference_sums;

/* clang-format off */
#define VH_EMPTY_SUMS {0, 0, 0, INT32_MAX, INT32_MIN}
#define VH_EMPTY_LABEL_SUMS {VH_EMPTY_SUMS, 0, 0, {0, 0, 0}, {INT64_MAX, INT64_MAX, INT64_MAX}, {0, 0, 0}}
#define VH_EMPTY_DIFFERENCE_SUMS {0, 0, 0, 0, 0, 0, INFINITY}
/* clang-format on */

#define VH_LOWER_TO(target, value) ((target) = (value) < (target) ? (value) : (target))
#define VH_RAISE_TO(target, value) ((target) = (value) > (target) ? (value) : (target))

VH_INLINE void vh_sums_add(vh_sums *sums, int32_t key, bool is_float, vh_scale scale) {
    if (is_float && !vh_float_key_is_finite(key))
        return;
    const int64_t whole =
        is_float ? (int64_t)((vh_key_float(key) - scale.origin) * scale.factor + 0.5) : key;
    const int64_t square = whole * whole;
    sums->sum += whole;
    sums->squares += square;
    sums->count++;
    VH_LOWER_TO(sums->least, key);
    VH_RAISE_TO(sums->greatest, key);
}

VH_INLINE void vh_sums_join(vh_sums *sums, const vh_sums *more) {
    sums->sum += more->sum;
    sums->squares += more->squares;
    sums->count += more->count;
    VH_LOWER_TO(sums->least, more->least);
    VH_RAISE_TO(sums->greatest, more->greatest);
}

/* There is a box around each set bit of `centres`, whose first voxel is at `origin` in the
 * volume. */
typedef struct vh_boxes {
    vh_bits centres;
    int64_t origin[3];
    int radius[3];
} vh_boxes;

VH_INLINE int vh_box_rows(const vh_boxes *boxes) {
    return (2 * boxes->radius[1] + 1) * (2 * boxes->radius[2] + 1);
}

/* Adds one row of each box whose centre is in that word. Beyond an edge, the edge repeats. */
VH_INLINE void vh_sums_add_box_rows(vh_sums *sums, const vh_volume *in, const vh_boxes *boxes,
                                    vh_scale scale, int64_t index, int box_row) {
    const vh_bits *centres = &boxes->centres;
    const int64_t row = index / centres->row_words;
    const int height = 2 * boxes->radius[1] + 1;
    const int64_t y = boxes->origin[1] + row % centres->ny + box_row % height - boxes->radius[1];
    const int64_t z = boxes->origin[2] + row / centres->ny + box_row / height - boxes->radius[2];
    const int64_t start = (vh_border_index(z, in->nz, VH_BORDER_NEAREST) * in->ny +
                           vh_border_index(y, in->ny, VH_BORDER_NEAREST)) *
                          in->nx;
    for (uint64_t left = centres->words[index]; left; left &= left - 1) {
        const int64_t centre =
            boxes->origin[0] + index % centres->row_words * 64 + VH_LOWEST_BIT(left);
        for (int64_t x = centre - boxes->radius[0]; x <= centre + boxes->radius[0]; x++)
            vh_sums_add(sums, vh_key_at(in, start + vh_border_index(x, in->nx, VH_BORDER_NEAREST)),
                        in->type == VH_FLOAT32, scale);
    }
}

/* This is the input of sum_labels. `labels` has an integer type, and each of its non-zero values
 * must be in `ids`. */
typedef struct vh_label_query {
    vh_volume labels;
    vh_volume values;   /* its data may be NULL */
    const int32_t *ids; /* ascending */
    const vh_scale *scales;
    int64_t count;
} vh_label_query;

VH_INLINE int64_t vh_label_index(const vh_label_query *query, int32_t label) {
    int64_t low = 0;
    for (int64_t high = query->count - 1; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (query->ids[middle] < label)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Adds a voxel to the sums of the label query->ids[entry]. */
VH_INLINE void vh_label_sums_add(vh_label_sums *sums, const vh_label_query *query, int64_t entry,
                                 int64_t index, const int64_t position[3]) {
    sums->count++;
    for (int axis = 0; axis < 3; axis++) {
        sums->position_sums[axis] += position[axis];
        VH_LOWER_TO(sums->first[axis], position[axis]);
        VH_RAISE_TO(sums->last[axis], position[axis]);
    }
    if (!query->values.data)
        return;
    const int32_t key = vh_key_at(&query->values, index);
    sums->matching += key == query->ids[entry];
    vh_sums_add(&sums->values, key, query->values.type == VH_FLOAT32, query->scales[entry]);
}

VH_INLINE void vh_label_sums_join(vh_label_sums *sums, const vh_label_sums *more) {
    vh_sums_join(&sums->values, &more->values);
    sums->count += more->count;
    sums->matching += more->matching;
    for (int axis = 0; axis < 3; axis++) {
        sums->position_sums[axis] += more->position_sums[axis];
        VH_LOWER_TO(sums->first[axis], more->first[axis]);
        VH_RAISE_TO(sums->last[axis], more->last[axis]);
    }
}

/* |a - b| * factor must be below 2^32. */
VH_INLINE void vh_difference_sums_add(vh_difference_sums *differences, double a, double b,
                                      double factor) {
    const bool both_set = a != 0 && b != 0;
    differences->differing += a != b && !(isnan(a) && isnan(b));
    differences->both_set += both_set;
    differences->both_set_equal += both_set && a == b;
    const double difference = fabs(a - b);
    differences->finite += difference < INFINITY;
    if (!(difference > 0 && difference < INFINITY))
        return;
    const uint64_t whole = (uint64_t)(int64_t)rint(difference * factor), square = whole * whole;
    differences->squares += square;
    VH_RAISE_TO(differences->largest, difference);
    VH_LOWER_TO(differences->smallest, difference);
}

VH_INLINE void vh_difference_sums_join(vh_difference_sums *differences,
                                       const vh_difference_sums *more) {
    differences->differing += more->differing;
    differences->both_set += more->both_set;
    differences->both_set_equal += more->both_set_equal;
    differences->finite += more->finite;
    differences->squares += more->squares;
    VH_RAISE_TO(differences->largest, more->largest);
    VH_LOWER_TO(differences->smallest, more->smallest);
}

#endif
