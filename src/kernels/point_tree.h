/* These item functions (kernels/items.h) build a bounding volume hierarchy for each group of
 * points.
 *
 * It is the radix tree of their Morton codes. Two consecutive points are split at the level of the
 * highest bit in which their codes differ, so each node is a cell of an octree, or a half or a
 * quarter of one. A node with few points is a leaf. */
#ifndef VH_KERNELS_POINT_TREE_H
#define VH_KERNELS_POINT_TREE_H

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

/* Points need no order within a cell of the lowest levels, since that is never split. A leaf has at
 * most VH_LEAF_POINTS different points. */
enum { VH_UNSORTED_LEVELS = 3, VH_LEAF_POINTS = 32, VH_BETWEEN_GROUPS = 255 };

/* The keys of the points are still their Morton codes. */
typedef struct vh_leaf_work {
    vh_points points;
    vh_ranked_bits starts; /* a row with a bit for each point, and one for the end of the list */
} vh_leaf_work;

/* Returns how many low bits it takes to tell a point from the one before. */
VH_INLINE int vh_split_level(const vh_points *points, int64_t index) {
    if (index == 0 || index == points->count)
        return VH_BETWEEN_GROUPS;
    const uint64_t differing = points->keys[index - 1] ^ points->keys[index];
    return differing >> points->group_shift ? VH_BETWEEN_GROUPS : VH_HIGHEST_BIT(differing | 1) + 1;
}

/* A node is split if one of its children has more than half the points that a leaf may have. */
VH_INLINE bool vh_starts_leaf(const vh_points *points, int64_t index) {
    const int level = vh_split_level(points, index), half = VH_LEAF_POINTS / 2;
    if (level <= VH_UNSORTED_LEVELS || level == VH_BETWEEN_GROUPS)
        return level == VH_BETWEEN_GROUPS;
    const uint64_t *key = points->keys + index;
    return (index > half && (key[-half - 1] ^ key[0]) >> level == 0) ||
           (index + half < points->count && (key[half] ^ key[0]) >> level == 0);
}

/* An item is a byte of the row of bits. */
VH_INLINE void vh_item_mark_leaves(const vh_leaf_work *work, int64_t byte) {
    unsigned starts = 0;
    for (int bit = 0; bit < 8 && 8 * byte + bit <= work->points.count; bit++)
        starts |= (unsigned)vh_starts_leaf(&work->points, 8 * byte + bit) << bit;
    ((uint8_t *)work->starts.bits.words)[byte] = (uint8_t)starts;
}

VH_INLINE void vh_item_list_leaves(const vh_leaf_work *work, int64_t word) {
    uint32_t leaf = work->starts.before[word];
    for (uint64_t left = work->starts.bits.words[word]; left; left &= left - 1, leaf++) {
        const int64_t index = 64 * word + VH_LOWEST_BIT(left);
        work->points.leaf_starts[leaf] = (uint32_t)index;
        work->points.split_levels[leaf] = (uint8_t)vh_split_level(&work->points, index);
    }
}

/* A branch leads to a node, and has its bounding box. */
typedef struct vh_branch {
    double low[3], high[3];
    uint32_t node; /* a leaf, or the first leaf after the node's split */
    uint32_t is_leaf;
    uint32_t first, end; /* of the node's leaves */
} vh_branch;

typedef struct vh_point_tree {
    vh_metric metric;
    vh_points points;
    /* There are two for each leaf: the children of the split before it. If the leaf is the first of
     * its group, the first branch leads to that group's root instead. */
    vh_branch *branches;
    int level; /* of the splits that are being joined */
} vh_point_tree;

/* A node's parent is the lower of the splits at its two ends. */
VH_INLINE void vh_link_to_parent(const vh_point_tree *tree, const vh_branch *branch) {
    const int before = tree->points.split_levels[branch->first];
    const int after = tree->points.split_levels[branch->end];
    tree->branches[after < before ? 2 * (int64_t)branch->end
                                  : 2 * (int64_t)branch->first + (before < after)] = *branch;
}

VH_INLINE void vh_widen_branch(vh_branch *branch, const double low[3], const double high[3]) {
    for (int axis = 0; axis < 3; axis++) {
        VH_LOWER_TO(branch->low[axis], low[axis]);
        VH_RAISE_TO(branch->high[axis], high[axis]);
    }
}

VH_INLINE void vh_item_bound_leaves(const vh_point_tree *tree, int64_t leaf) {
    const uint32_t own = (uint32_t)leaf, *starts = tree->points.leaf_starts;
    vh_branch branch = {
        {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, own, true, own, own + 1};
    for (int64_t index = starts[leaf]; index < starts[leaf + 1]; index++) {
        const vh_position point = vh_position_of(&tree->metric, vh_point_at(&tree->points, index));
        vh_widen_branch(&branch, point.at, point.at);
    }
    vh_link_to_parent(tree, &branch);
}

/* The lower levels must have been joined before. */
VH_INLINE void vh_item_join_branches(const vh_point_tree *tree, int64_t leaf) {
    if (tree->points.split_levels[leaf] != tree->level)
        return;
    vh_branch branch = tree->branches[2 * leaf];
    const vh_branch *second = &tree->branches[2 * leaf + 1];
    vh_widen_branch(&branch, second->low, second->high);
    branch.node = (uint32_t)leaf;
    branch.is_leaf = false;
    branch.end = second->end;
    vh_link_to_parent(tree, &branch);
}

#endif
