/* The search of kernels/nearest.h, with the queries of a packet in the lanes of vectors. */
#include "cpu/kernels.h"

enum { PACKET = 16, PACKET_COST = 2048 };

/* A lane that has no query repeats another one. */
typedef struct packet {
    double x[PACKET], y[PACKET], z[PACKET], best[PACKET];
} packet;

VH_INLINE bool wants_node(const packet *own, const vh_metric *metric, vh_node node,
                          bool is_tagged) {
    int64_t wanted = 0;
    for (int lane = 0; lane < PACKET; lane++)
        wanted |= vh_may_be_nearer(metric, &node, own->x[lane], own->y[lane], own->z[lane],
                                   own->best[lane], is_tagged);
    return wanted;
}

VH_INLINE void visit_leaf(packet *own, const vh_search *search, const vh_metric *metric,
                          const vh_tree_walk *walk, bool is_tagged) {
    vh_target targets[VH_LEAF_POINTS];
    for (int place = 0; place < VH_LEAF_POINTS; place++)
        targets[place] = vh_target_at(search, walk, place, is_tagged);
    for (int place = 0; place < VH_LEAF_POINTS; place++) {
#pragma GCC unroll 1
        for (int lane = 0; lane < PACKET; lane++) {
            const double square = vh_square_to_target(metric, &targets[place], own->x[lane],
                                                      own->y[lane], own->z[lane], is_tagged);
            VH_LOWER_TO(own->best[lane], square);
        }
    }
}

/* The queries belong to the walk's group. */
VH_INLINE void search_packet(const vh_search *search, vh_tree_walk walk, int64_t first, int count,
                             bool is_tagged) {
    const vh_metric metric = search->metric;
    packet own;
    for (int lane = 0; lane < PACKET; lane++) {
        const vh_position from =
            vh_position_of(&metric, vh_point_at(&search->queries, first + vh_min(lane, count - 1)));
        own.x[lane] = from.at[0];
        own.y[lane] = from.at[1];
        own.z[lane] = from.at[2];
        own.best[lane] = INFINITY;
    }
    const vh_position middle = {{own.x[count / 2], own.y[count / 2], own.z[count / 2]}};
    while (walk.level >= 0) {
        const bool wanted =
            wants_node(&own, &metric, *vh_node_at(search, walk.level, walk.index), is_tagged);
        if (wanted && walk.level > 0) {
            vh_walk_down(&walk, search, middle);
            continue;
        }
        if (wanted)
            visit_leaf(&own, search, &metric, &walk, is_tagged);
        vh_walk_on(&walk);
    }
    memcpy(search->squares + first, own.best, count * sizeof *own.best);
}

static void search_packets(void *shared, int64_t first_packet, int64_t end_packet, int worker) {
    const vh_search *search = shared;
    const vh_points *queries = &search->queries;
    const int64_t end = vh_min(end_packet * PACKET, queries->count);
    for (int64_t first = first_packet * PACKET; first < end;) {
        const uint64_t group = vh_point_at(queries, first).group;
        const vh_tree_walk walk = vh_start_walk(&search->targets, group);
        const int64_t past = first + vh_first_key_from(queries->keys + first, end - first,
                                                       (group + 1) << queries->group_shift);
        for (int count; first < past; first += count) {
            count = (int)vh_min(PACKET, past - first);
            if (search->labels.data)
                search_packet(search, walk, first, count, true);
            else
                search_packet(search, walk, first, count, false);
        }
    }
}

vh_status VH_CPU(find_nearest)(vh_context *context, const vh_search *search) {
    return VH_CPU(for_rows)(context, PACKET_COST, vh_divide_up(search->queries.count, PACKET),
                            search_packets, (void *)search);
}
