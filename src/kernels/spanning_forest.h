/* These item functions are the second half of a watershed: Boruvka's rounds on the basins of
 * kernels/basins.h. In each round, every tree without a label takes its least edge to another tree.
 *
 * An edge's order has two keys, since one atomic operation holds only 64 bits. The first has the
 * heights of its ends. The second has their steps on a plateau, and the edge's place in memory. */
#ifndef VH_KERNELS_SPANNING_FOREST_H
#define VH_KERNELS_SPANNING_FOREST_H

#include "kernels/basins.h"

/* Bit VH_GROUP * axis + n stands for the edge from a group's voxel n to the next along that axis.
 */
typedef struct vh_group_edges {
    uint32_t crossing;   /* it joined two trees, one of them without a label, in the last round */
    uint32_t candidates; /* its first key may be the least of one of them */
} vh_group_edges;

typedef struct vh_least_edge {
    int64_t heights, place;
} vh_least_edge;

typedef struct vh_forest {
    vh_basins basins;
    vh_group_edges *edges;
    int32_t *trees;       /* for each basin: the root of its tree, or ~label */
    int32_t *next_trees;  /* the same after this round */
    vh_least_edge *least; /* for each root */
    /* If basins.lowest is given, a tree becomes a seed once it is this deep below its least edge.
     */
    double depth;
    int32_t *unfinished; /* it is set to `round` if a tree still has no label */
    int32_t round;       /* from 1 */
    vh_volume out;
} vh_forest;

/* Returns the link that a link leads to, or a label as it is. A branch would be hard to predict. */
VH_INLINE int32_t vh_follow(const int32_t *links, int32_t link) {
    const int32_t is_label = link >> 31;
    return (link & is_label) | (VH_ATOMIC_LOAD(&links[link & ~is_label]) & ~is_label);
}

/* Links are shortened until each is negative or leads to one that links to itself. */
typedef struct vh_link_jumps {
    int32_t *links;
    int32_t *unfinished; /* it is set to `round` if a link needs another round */
    int32_t round;
} vh_link_jumps;

/* An item is a group of links. The limit on its jumps keeps a long path from one thread. */
VH_INLINE void vh_item_shorten_links(const vh_link_jumps *work, int64_t item) {
    enum { MOST_JUMPS = 32 };
    int32_t *own = work->links + item * VH_GROUP, links[VH_GROUP], all = ~0;
    memcpy(links, VH_GROUP_OF(own), sizeof links);
    VH_UNROLLED
    for (int at = 0; at < VH_GROUP; at++)
        all &= links[at];
    if (all < 0)
        return;
    int32_t changes = 1;
    for (int jumps = 0; changes && jumps < MOST_JUMPS; jumps++) {
        changes = 0;
        VH_UNROLLED
        for (int at = 0; at < VH_GROUP; at++) {
            const int32_t next = vh_follow(work->links, links[at]);
            changes |= (next ^ links[at]) & ~(next >> 31);
            links[at] = next;
        }
    }
    if (changes)
        VH_ATOMIC_STORE(work->unfinished, work->round);
    VH_UNROLLED
    for (int at = 0; at < VH_GROUP; at++)
        VH_ATOMIC_STORE(&own[at], links[at]);
}

VH_INLINE bool vh_is_crossing(int32_t tree, int32_t other) {
    return (tree != other) & ((tree & other) >= 0);
}

/* Returns whether the edge from voxel 0 to `along` is the greatest of those that join basins in the
 * square on one side of it. The greatest edge of a cycle is in no minimum spanning forest. */
VH_INLINE uint32_t vh_has_detour(const int32_t *heights, const int32_t *links, int32_t along,
                                 int32_t side) {
    const int32_t top = heights[0] > heights[along] ? heights[0] : heights[along];
    const int32_t far = side + along;
    return ((links[side] == links[0]) | (heights[side] < heights[along])) &
           ((links[far] == links[along]) | (heights[far] < heights[0])) &
           ((links[side] == links[far]) | ((heights[side] < top) & (heights[far] < top)));
}

VH_INLINE void vh_item_find_crossings(const vh_forest *work, int64_t item) {
    const int32_t first = vh_group_start(&work->basins, item), *strides = work->basins.strides;
    const int32_t *links = work->basins.links + first, *heights = work->basins.heights + first;
    vh_group_edges edges = {0, 0};
    VH_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int32_t along = strides[axis], u = strides[(axis + 1) % 3],
                      v = strides[(axis + 2) % 3];
        uint32_t crossing = 0, needless = 0;
        VH_VECTOR_LOOP
        for (int at = 0; at < VH_GROUP; at++) {
            const int32_t here = links[at], there = links[at + along];
            crossing |= (uint32_t)(vh_is_crossing(here, there) & (here != VH_NO_LABEL) &
                                   (there != VH_NO_LABEL))
                        << at;
        }
        if (!crossing)
            continue;
        VH_VECTOR_LOOP
        for (int at = 0; at < VH_GROUP; at++)
            needless |= (vh_has_detour(heights + at, links + at, along, u) |
                         vh_has_detour(heights + at, links + at, along, -u) |
                         vh_has_detour(heights + at, links + at, along, v) |
                         vh_has_detour(heights + at, links + at, along, -v))
                        << at;
        edges.crossing |= (crossing & ~needless) << VH_GROUP * axis;
    }
    work->edges[item] = edges;
}

VH_INLINE int32_t vh_tree_of(const vh_forest *work, int32_t voxel) {
    return vh_follow(work->trees, work->basins.links[voxel]);
}

VH_INLINE int64_t vh_edge_heights(const vh_basins *basins, int32_t voxel, int32_t other) {
    const int32_t a = basins->heights[voxel], b = basins->heights[other];
    return (a > b ? a : b) * ((int64_t)1 << 32) + ((int64_t)(a > b ? b : a) - INT32_MIN);
}

VH_INLINE void vh_item_offer_heights(const vh_forest *work, int64_t item) {
    vh_group_edges edges = {work->edges[item].crossing, 0};
    if (!edges.crossing)
        return;
    const int32_t first = vh_group_start(&work->basins, item);
    for (uint32_t left = edges.crossing; left; left &= left - 1) {
        const int bit = VH_LOWEST_BIT(left);
        const int32_t voxel = first + bit % VH_GROUP;
        const int32_t other = voxel + work->basins.strides[bit / VH_GROUP];
        const int32_t a = vh_tree_of(work, voxel), b = vh_tree_of(work, other);
        if (!vh_is_crossing(a, b)) {
            edges.crossing ^= 1U << bit;
            continue;
        }
        const int64_t heights = vh_edge_heights(&work->basins, voxel, other);
        if (a >= 0 && vh_atomic_lower(&work->least[a].heights, heights) >= heights)
            edges.candidates |= 1U << bit;
        if (b >= 0 && vh_atomic_lower(&work->least[b].heights, heights) >= heights)
            edges.candidates |= 1U << bit;
    }
    work->edges[item] = edges;
}

enum { VH_AXIS_BITS = 2, VH_STEPS_SHIFT = 31 + VH_AXIS_BITS };

VH_INLINE void vh_item_offer_places(const vh_forest *work, int64_t item) {
    const vh_basins *basins = &work->basins;
    const int32_t first = vh_group_start(basins, item);
    for (uint32_t left = work->edges[item].candidates; left; left &= left - 1) {
        const int bit = VH_LOWEST_BIT(left), axis = bit / VH_GROUP;
        const int32_t voxel = first + bit % VH_GROUP, other = voxel + basins->strides[axis];
        const int32_t a = vh_tree_of(work, voxel), b = vh_tree_of(work, other);
        const int64_t heights = vh_edge_heights(basins, voxel, other);
        const int64_t steps = basins->heights[voxel] == basins->heights[other]
                                  ? basins->steps[voxel] + basins->steps[other]
                                  : 0;
        const int64_t place = steps << VH_STEPS_SHIFT | (int64_t)voxel << VH_AXIS_BITS | axis;
        if (a >= 0 && work->least[a].heights == heights)
            vh_atomic_lower(&work->least[a].place, place);
        if (b >= 0 && work->least[b].heights == heights)
            vh_atomic_lower(&work->least[b].place, place);
    }
}

/* The heights are those of an inverted float32 image. A tree that is deep enough stays so, as
 * whatever joins it later is less deep below an edge that is no lower. */
VH_INLINE bool vh_is_deep(const vh_forest *work, int32_t root) {
    const float peak = vh_key_float(~work->basins.lowest[root]);
    const float saddle = vh_key_float(~(int32_t)(work->least[root].heights >> 32));
    return peak > saddle && (double)peak - saddle >= work->depth;
}

VH_INLINE int32_t vh_next_tree(const vh_forest *work, int32_t root) {
    const int64_t place = work->least[root].place;
    if (work->basins.lowest && (place == INT64_MAX || vh_is_deep(work, root)))
        return ~(root + 1);
    if (place == INT64_MAX)
        return VH_NO_LABEL;
    const int32_t voxel = (int32_t)(place >> VH_AXIS_BITS & INT32_MAX);
    const int32_t a = vh_tree_of(work, voxel);
    const int32_t b = vh_tree_of(work, voxel + work->basins.strides[place & 3]);
    const int32_t other = a == root ? b : a;
    /* Of two trees that take the same edge, the first stays a root. */
    return other > root && work->least[other].place == place ? root : other;
}

/* For these three, an item is a basin. */
VH_INLINE void vh_item_begin_round(const vh_forest *work, int64_t item) {
    const vh_least_edge none = {INT64_MAX, INT64_MAX};
    if (work->round == 1)
        work->trees[item] = (int32_t)item;
    if (work->trees[item] == item)
        work->least[item] = none;
}

VH_INLINE void vh_item_join_trees(const vh_forest *work, int64_t item) {
    const int32_t tree = work->trees[item];
    work->next_trees[item] = tree == item ? vh_next_tree(work, tree) : tree;
}

VH_INLINE void vh_item_end_round(const vh_forest *work, int64_t item) {
    const int32_t root = work->next_trees[item];
    if (work->trees[item] != item || root < 0)
        return;
    if (root == item && VH_ATOMIC_LOAD(work->unfinished) != work->round)
        VH_ATOMIC_STORE(work->unfinished, work->round);
    if (root != item && work->basins.lowest)
        vh_atomic_lower_int32(&work->basins.lowest[root], work->basins.lowest[item]);
}

/* Here an item is a group of the output, whose rows begin new groups. */
VH_INLINE void vh_item_write_trees(const vh_forest *work, int64_t item) {
    const vh_basins *basins = &work->basins;
    const vh_box *box = &basins->box;
    const int64_t row_groups = (work->out.nx + VH_GROUP - 1) / VH_GROUP;
    const int64_t row = vh_quotient(item, row_groups), z = vh_quotient(row, work->out.ny);
    const int64_t x = (item - row * row_groups) * VH_GROUP, y = row - z * work->out.ny;
    const bool is_inside = x >= box->first[0] && x <= box->last[0] && y >= box->first[1] &&
                           y <= box->last[1] && z >= box->first[2] && z <= box->last[2];
    const int64_t box_row = (z - box->first[2]) * basins->slice_rows + y - box->first[1];
    /* The first group is a guard, and has no label. */
    const int32_t first =
        is_inside
            ? vh_group_start(basins, box_row * basins->row_groups + (x - box->first[0]) / VH_GROUP)
            : 0;
    int32_t *labels = (int32_t *)work->out.data + row * work->out.nx + x;
    VH_UNROLLED
    for (int at = 0; at < VH_GROUP; at++)
        if (x + at < work->out.nx)
            labels[at] = ~vh_tree_of(work, first + at);
}

#endif
