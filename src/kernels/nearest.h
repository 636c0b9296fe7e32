/* The CPU and CUDA share this search for nearest points in a bounding volume hierarchy.
 *
 * The points are sorted by group and then along a space-filling curve. A leaf holds consecutive
 * points, and each higher node joins two nodes of the level below. Consecutive queries are near
 * each other, so a packet of them walks the tree together: a vector on the CPU, or a warp on the
 * GPU.
 *
 * Rounding never makes a box seem further than one of its points, so the result is the least square
 * over all points, whatever the order of the walk. */
#ifndef VH_KERNELS_NEAREST_H
#define VH_KERNELS_NEAREST_H

#include "kernels/points.h"
#include "kernels/sums.h"

/* Positions are sheared so that their axes are at right angles, and differences are then scaled.
 * Without shear, the differences are exact. */
typedef struct vh_metric {
    double x_by_y, x_by_z, y_by_z;
    double step[3];
} vh_metric;

typedef struct vh_position {
    double at[3];
} vh_position;

VH_INLINE vh_position vh_position_of(const vh_metric *metric, vh_grid_point point) {
    const double x = (double)point.x, y = (double)point.y, z = (double)point.z;
    const vh_position position = {
        {x + metric->x_by_y * y + metric->x_by_z * z, y + metric->y_by_z * z, z}};
    return position;
}

VH_INLINE double vh_square_length(const vh_metric *metric, double x, double y, double z) {
    x *= metric->step[0];
    y *= metric->step[1];
    z *= metric->step[2];
    return x * x + y * y + z * z;
}

typedef struct vh_node {
    double low[3], high[3];
} vh_node;

VH_INLINE double vh_gap_to_node(const vh_node *node, int axis, double at) {
    double nearest = at;
    VH_RAISE_TO(nearest, node->low[axis]);
    VH_LOWER_TO(nearest, node->high[axis]);
    return at - nearest;
}

VH_INLINE double vh_square_to_node(const vh_metric *metric, const vh_node *node, double x, double y,
                                   double z) {
    return vh_square_length(metric, vh_gap_to_node(node, 0, x), vh_gap_to_node(node, 1, y),
                            vh_gap_to_node(node, 2, z));
}

/* A tagged square is rounded to 22 bits, and has a label in the bits below. The least one is thus
 * that of the nearest label, or of the lowest of those that differ only by rounding. */
VH_INLINE double vh_tag_square(double square, int64_t label) {
    int64_t bits;
    memcpy(&bits, &square, sizeof bits);
    bits = ((bits + (1 << 30)) & ~(int64_t)INT32_MAX) | label;
    memcpy(&square, &bits, sizeof square);
    return square;
}

enum { VH_LEAF_POINTS = 16, VH_MAX_LEVELS = 32 };

/* Both lists of points are sorted, and have the same shifts. */
typedef struct vh_search {
    vh_metric metric;
    vh_points queries, targets;
    vh_volume labels; /* if it has data, each square is tagged with its target's label here */
    vh_node *nodes;
    uint32_t level_starts[VH_MAX_LEVELS]; /* in `nodes`; the leaves are level 0 */
    int level;                            /* the one that is being built */
    double *squares;                      /* for each query; infinity if its group has no target */
} vh_search;

VH_INLINE vh_node *vh_node_at(const vh_search *search, int level, int64_t index) {
    return &search->nodes[search->level_starts[level] + index];
}

VH_INLINE void vh_node_add(vh_node *node, const double low[3], const double high[3]) {
    for (int axis = 0; axis < 3; axis++) {
        VH_LOWER_TO(node->low[axis], low[axis]);
        VH_RAISE_TO(node->high[axis], high[axis]);
    }
}

VH_INLINE void vh_item_bound_leaves(const vh_search *search, int64_t leaf) {
    vh_node node = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    const int64_t first = leaf * VH_LEAF_POINTS;
    for (int64_t at = first; at < first + VH_LEAF_POINTS && at < search->targets.count; at++) {
        const vh_position own = vh_position_of(&search->metric, vh_point_at(&search->targets, at));
        vh_node_add(&node, own.at, own.at);
    }
    search->nodes[leaf] = node;
}

VH_INLINE void vh_item_join_nodes(const vh_search *search, int64_t index) {
    const vh_node *children = vh_node_at(search, search->level - 1, 2 * index);
    vh_node node = children[0];
    if (children + 1 < vh_node_at(search, search->level, 0))
        vh_node_add(&node, children[1].low, children[1].high);
    *vh_node_at(search, search->level, index) = node;
}

/* A walk visits the nodes that hold targets of one group, depth first. */
typedef struct vh_tree_walk {
    int64_t first, end; /* of those targets */
    int64_t index;
    int level;        /* -1 once the walk is over */
    uint32_t pending; /* the levels at which a sibling is still to be visited */
} vh_tree_walk;

VH_INLINE vh_tree_walk vh_start_walk(const vh_points *targets, uint64_t group) {
    vh_tree_walk walk = {
        vh_first_key_from(targets->keys, targets->count, group << targets->group_shift),
        vh_first_key_from(targets->keys, targets->count, (group + 1) << targets->group_shift), 0,
        -1, 0};
    if (walk.first == walk.end)
        return walk;
    const uint64_t differing = walk.first / VH_LEAF_POINTS ^ (walk.end - 1) / VH_LEAF_POINTS;
    walk.level = differing ? VH_HIGHEST_BIT(differing) + 1 : 0;
    walk.index = walk.first / VH_LEAF_POINTS >> walk.level;
    return walk;
}

/* The centre decides between two boxes that both hold the position. */
VH_INLINE double vh_visiting_order(const vh_metric *metric, const vh_node *node, vh_position from) {
    const double *at = from.at, *low = node->low, *high = node->high;
    return vh_square_to_node(metric, node, at[0], at[1], at[2]) +
           vh_square_length(metric, 2 * at[0] - low[0] - high[0], 2 * at[1] - low[1] - high[1],
                            2 * at[2] - low[2] - high[2]) /
               1024;
}

/* Goes to the child that is nearer to `from`. */
VH_INLINE void vh_walk_down(vh_tree_walk *walk, const vh_search *search, vh_position from) {
    walk->level--;
    walk->index *= 2;
    const int64_t middle = (walk->index + 1) * VH_LEAF_POINTS << walk->level;
    if (middle <= walk->first || middle >= walk->end) {
        walk->index += middle <= walk->first;
        return;
    }
    const vh_node *children = vh_node_at(search, walk->level, walk->index);
    walk->index += vh_visiting_order(&search->metric, &children[1], from) <
                   vh_visiting_order(&search->metric, &children[0], from);
    walk->pending |= 1U << walk->level;
}

VH_INLINE void vh_walk_on(vh_tree_walk *walk) {
    const int level = walk->pending ? VH_LOWEST_BIT(walk->pending) : -1;
    walk->index = walk->pending ? walk->index >> (level - walk->level) ^ 1 : 0;
    walk->level = level;
    walk->pending &= walk->pending - 1;
}

typedef struct vh_target {
    vh_position position;
    int64_t label;
} vh_target;

/* Returns a point of the walk's leaf. One of another group is replaced by one of the walk's own. */
VH_INLINE vh_target vh_target_at(const vh_search *search, const vh_tree_walk *walk, int place,
                                 bool is_tagged) {
    int64_t index = walk->index * VH_LEAF_POINTS + place;
    VH_RAISE_TO(index, walk->first);
    VH_LOWER_TO(index, walk->end - 1);
    const vh_grid_point point = vh_point_at(&search->targets, index);
    const vh_volume *labels = &search->labels;
    const vh_target target = {
        vh_position_of(&search->metric, point),
        is_tagged ? vh_key_at(labels, (point.z * labels->ny + point.y) * labels->nx + point.x) : 0};
    return target;
}

VH_INLINE double vh_square_to_target(const vh_metric *metric, const vh_target *target, double x,
                                     double y, double z, bool is_tagged) {
    const double *to = target->position.at;
    const double square = vh_square_length(metric, x - to[0], y - to[1], z - to[2]);
    return is_tagged ? vh_tag_square(square, target->label) : square;
}

/* Returns whether the node may hold a point that beats `best`. */
VH_INLINE bool vh_may_be_nearer(const vh_metric *metric, const vh_node *node, double x, double y,
                                double z, double best, bool is_tagged) {
    const double square = vh_square_to_node(metric, node, x, y, z);
    return (is_tagged ? vh_tag_square(square, 0) : square) < best;
}

#endif
