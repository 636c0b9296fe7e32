/* The search of kernels/nearest.h, with the queries of a packet in the lanes of vectors. */
#include "cpu/kernels.h"

enum { LANES = 8, PACKET = VH_LEAF_POINTS, PACKET_COST = 4096 };

/* The lanes of the last vector that have no query repeat another one. */
typedef struct packet {
    double x[PACKET], y[PACKET], z[PACKET], best[PACKET];
    int lanes;
} packet;

/* Returns the branch to the root of a group, or NULL if that has no points. */
static const vh_branch *root_of(const vh_point_tree *tree, int32_t group) {
    const vh_points *points = &tree->points;
    int64_t low = 0;
    for (int64_t high = points->leaf_count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (vh_point_at(points, points->leaf_starts[middle]).group < group)
            low = middle + 1;
        else
            high = middle;
    }
    const bool exists =
        low < points->leaf_count && vh_point_at(points, points->leaf_starts[low]).group == group;
    return exists ? &tree->branches[2 * low] : NULL;
}

/* Counts the lanes for which the branch may hold a nearer point, and keeps their squares to it. */
VH_INLINE int64_t count_wanting(const packet *own, const vh_metric *metric, vh_branch branch,
                                bool is_tagged, double *restrict squares) {
    int64_t wanting[LANES] = {0}, count = 0;
    for (int first = 0; first < own->lanes; first += LANES) {
        VH_VECTOR_LOOP
        for (int lane = 0; lane < LANES; lane++) {
            const size_t at = (size_t)first + lane;
            squares[at] =
                vh_square_to_branch(metric, &branch, own->x[at], own->y[at], own->z[at], is_tagged);
            wanting[lane] += squares[at] < own->best[at];
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        count += wanting[lane];
    return count;
}

VH_INLINE bool any_wants(const packet *own, const double *squares, int first, int end) {
    int64_t wanted = 0;
    for (int at = first; at < end; at++)
        wanted |= squares[at] < own->best[at];
    return wanted;
}

VH_INLINE void visit_leaf(packet *own, const vh_search *search, const vh_metric *metric,
                          uint32_t leaf, const double *squares, bool is_tagged) {
    const uint32_t *starts = search->targets.points.leaf_starts + leaf,
                   count = starts[1] - starts[0];
    vh_target targets[VH_LEAF_POINTS];
    for (uint32_t place = 0; place < count; place++)
        targets[place] = vh_target_at(search, starts[0] + place, is_tagged);
    for (int first = 0; first < own->lanes; first += LANES) {
        if (!any_wants(own, squares, first, first + LANES))
            continue;
        for (uint32_t place = 0; place < count; place++) {
            VH_VECTOR_LOOP
            for (int lane = 0; lane < LANES; lane++) {
                const size_t at = (size_t)first + lane;
                const double square = vh_square_to_target(metric, &targets[place], own->x[at],
                                                          own->y[at], own->z[at], is_tagged);
                VH_LOWER_TO(own->best[at], square);
            }
        }
    }
}

/* A branch that is still to be visited, with each lane's square to it. */
typedef struct pending {
    double squares[PACKET];
    const vh_branch *branch;
} pending;

VH_INLINE void walk_tree(packet *own, const vh_search *search, const vh_branch *root,
                         bool is_tagged) {
    const vh_metric metric = search->targets.metric;
    pending stack[VH_MAX_PENDING + 1];
    stack[0] = (pending){.branch = root};
    for (int top = 0; top >= 0;) {
        const vh_branch *branch = stack[top].branch;
        const bool is_wanted = any_wants(own, stack[top].squares, 0, own->lanes);
        if (is_wanted && branch->is_leaf)
            visit_leaf(own, search, &metric, branch->node, stack[top].squares, is_tagged);
        if (!is_wanted || branch->is_leaf) {
            top--;
            continue;
        }
        const vh_branch *children = &search->targets.branches[2 * (int64_t)branch->node];
        const int middle = own->lanes / 2;
        double squares[2];
        for (int child = 0; child < 2; child++)
            squares[child] = vh_square_to_branch(&metric, &children[child], own->x[middle],
                                                 own->y[middle], own->z[middle], false);
        const bool nearer = squares[1] < squares[0];
        for (int turn = 0; turn < 2; turn++) {
            stack[top].branch = &children[turn ? nearer : !nearer];
            top +=
                count_wanting(own, &metric, *stack[top].branch, is_tagged, stack[top].squares) > 0;
        }
        top--;
    }
}

static void search_packet(const vh_search *search, const vh_branch *root, int64_t first,
                          int count) {
    packet own;
    own.lanes = (int)vh_round_up(count, LANES);
    for (int lane = 0; lane < own.lanes; lane++) {
        const vh_grid_point query = vh_point_at(&search->queries, first + vh_min(lane, count - 1));
        const vh_position from = vh_position_of(&search->targets.metric, query);
        own.x[lane] = from.at[0];
        own.y[lane] = from.at[1];
        own.z[lane] = from.at[2];
        own.best[lane] = INFINITY;
    }
    if (root && search->labels.data)
        walk_tree(&own, search, root, true);
    else if (root)
        walk_tree(&own, search, root, false);
    memcpy(search->squares + first, own.best, count * sizeof *own.best);
}

static void search_leaves(void *shared, int64_t first_leaf, int64_t end_leaf, int worker) {
    const vh_search *search = shared;
    const vh_points *queries = &search->queries;
    const vh_branch *root = NULL;
    for (int64_t leaf = first_leaf; leaf < end_leaf; leaf++) {
        const int64_t start = queries->leaf_starts[leaf], end = queries->leaf_starts[leaf + 1];
        if (leaf == first_leaf || queries->split_levels[leaf] == VH_BETWEEN_GROUPS)
            root = root_of(&search->targets, vh_point_at(queries, start).group);
        for (int64_t first = start; first < end; first += PACKET)
            search_packet(search, root, first, (int)vh_min(PACKET, end - first));
    }
}

vh_status VH_CPU(find_nearest)(vh_context *context, const vh_search *search) {
    return VH_CPU(for_rows)(context, PACKET_COST, search->queries.leaf_count, search_leaves,
                            (void *)search);
}
