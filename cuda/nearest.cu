// The search of kernels/nearest.h, with a query in each lane of a warp.
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128;
// A block's queries test about this many points each, in a search that goes badly.
constexpr int64_t QUERY_VISITS = 1024;

// Lanes whose `best` is negative take no part. All lanes have the same walk.
template <bool IS_TAGGED>
__device__ double walk_tree(const vh_search &search, vh_tree_walk walk, const vh_position from,
                            const vh_position middle, double best, vh_target *targets) {
    const auto [x, y, z] = from.at;
    while (walk.level >= 0) {
        const vh_node *node = vh_node_at(&search, walk.level, walk.index);
        const bool wanted =
            __any_sync(ALL_LANES, vh_may_be_nearer(&search.metric, node, x, y, z, best, IS_TAGGED));
        if (wanted && walk.level > 0) {
            vh_walk_down(&walk, &search, middle);
            continue;
        }
        if (wanted) {
            const int lane = threadIdx.x % WARP;
            if (lane < VH_LEAF_POINTS)
                targets[lane] = vh_target_at(&search, &walk, lane, IS_TAGGED);
            __syncwarp();
#pragma unroll
            for (int place = 0; place < VH_LEAF_POINTS; place++) {
                const double square =
                    vh_square_to_target(&search.metric, &targets[place], x, y, z, IS_TAGGED);
                VH_LOWER_TO(best, square);
            }
            __syncwarp();
        }
        vh_walk_on(&walk);
    }
    return best;
}

template <bool IS_TAGGED>
__global__ void __launch_bounds__(THREADS)
    nearest_kernel(const unsigned earlier_blocks, const __grid_constant__ vh_search search) {
    __shared__ alignas(16) vh_target targets[THREADS / WARP][VH_LEAF_POINTS];
    const int64_t index = int64_t{earlier_blocks} * THREADS + thread_index();
    const bool exists = index < search.queries.count;
    const vh_grid_point query = vh_point_at(&search.queries, exists ? index : 0);
    const vh_position from = vh_position_of(&search.metric, query);
    // The groups of a warp's queries take turns.
    for (unsigned left = __ballot_sync(ALL_LANES, exists); left;) {
        const int first = __ffs(left) - 1;
        const int32_t group = __shfl_sync(ALL_LANES, query.group, first);
        const bool takes_part = exists && query.group == group;
        const unsigned lanes = __ballot_sync(ALL_LANES, takes_part);
        vh_position middle;
        for (int axis = 0; axis < 3; axis++)
            middle.at[axis] = __shfl_sync(ALL_LANES, from.at[axis], first + __popc(lanes) / 2);
        const double best =
            walk_tree<IS_TAGGED>(search, vh_start_walk(&search.targets, group), from, middle,
                                 takes_part ? INFINITY : -1, targets[threadIdx.x / WARP]);
        if (takes_part)
            search.squares[index] = best;
        left &= ~lanes;
    }
}

} // namespace

vh_status find_nearest(vh_context *context, const vh_search *search) {
    return launch_in_parts(
        context, search->labels.data ? nearest_kernel<true> : nearest_kernel<false>,
        covering(search->queries.count, THREADS), THREADS * QUERY_VISITS, *search);
}

} // namespace vh
