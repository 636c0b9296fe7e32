/* The CPU and CUDA share these parts of the search for nearest points.
 *
 * The queries of one leaf lie close together, so they walk the tree of the targets as a packet: in
 * the lanes of vectors on the CPU, and of a warp on the GPU. Rounding never makes a box seem
 * further than one of its points, so the result is the least square of all, whatever the order of
 * the walk. */
#ifndef VH_KERNELS_NEAREST_H
#define VH_KERNELS_NEAREST_H

#include "kernels/point_tree.h"

/* Both lists of points are sorted, and have the same shifts. */
typedef struct vh_search {
    vh_points queries;
    vh_point_tree targets;
    vh_volume labels; /* if it has data, each square is tagged with its target's label here */
    double *squares;  /* for each query; infinity if its group has no target */
} vh_search;

/* A walk leaves one branch for later at each level. */
enum { VH_MAX_PENDING = 64 };

/* A tagged square is rounded to 22 bits, and has a label in the bits below. The least one is thus
 * that of the nearest label, or of the lowest of those that differ only by rounding. */
VH_INLINE double vh_tag_square(double square, int64_t label) {
    int64_t bits;
    memcpy(&bits, &square, sizeof bits);
    bits = ((bits + (1 << 30)) & ~(int64_t)INT32_MAX) | label;
    memcpy(&square, &bits, sizeof square);
    return square;
}

VH_INLINE double vh_gap_to_branch(const vh_branch *branch, int axis, double at) {
    double nearest = at;
    VH_RAISE_TO(nearest, branch->low[axis]);
    VH_LOWER_TO(nearest, branch->high[axis]);
    return at - nearest;
}

/* No point under the branch has a lower square than this. */
VH_INLINE double vh_square_to_branch(const vh_metric *metric, const vh_branch *branch, double x,
                                     double y, double z, bool is_tagged) {
    const double square =
        vh_square_length(metric, vh_gap_to_branch(branch, 0, x), vh_gap_to_branch(branch, 1, y),
                         vh_gap_to_branch(branch, 2, z));
    return is_tagged ? vh_tag_square(square, 0) : square;
}

typedef struct vh_target {
    vh_position position;
    int64_t label;
} vh_target;

VH_INLINE vh_target vh_target_at(const vh_search *search, int64_t index, bool is_tagged) {
    const vh_grid_point point = vh_point_at(&search->targets.points, index);
    const vh_volume *labels = &search->labels;
    const vh_target target = {
        vh_position_of(&search->targets.metric, point),
        is_tagged ? vh_key_at(labels, (point.z * labels->ny + point.y) * labels->nx + point.x) : 0};
    return target;
}

VH_INLINE double vh_square_to_target(const vh_metric *metric, const vh_target *target, double x,
                                     double y, double z, bool is_tagged) {
    const double *to = target->position.at;
    const double square = vh_square_length(metric, x - to[0], y - to[1], z - to[2]);
    return is_tagged ? vh_tag_square(square, target->label) : square;
}

#endif
