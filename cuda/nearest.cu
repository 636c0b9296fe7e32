// The search of kernels/nearest.h, with a warp for each leaf of queries.
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 64;
// A query tests about this many points in a search that goes badly.
constexpr int64_t QUERY_VISITS = 1024;

static_assert(VH_LEAF_POINTS == WARP, "a lane loads each point of a leaf");

struct WarpMemory {
    alignas(16) vh_target targets[VH_LEAF_POINTS];
    const vh_branch *pending[VH_MAX_PENDING];
};

template <bool IS_TAGGED>
__device__ double visit_leaf(const vh_search &search, uint32_t leaf, const vh_position from,
                             double best, vh_target *targets) {
    const uint32_t *starts = search.targets.points.leaf_starts + leaf, first = starts[0];
    const int count = starts[1] - first, lane = threadIdx.x % WARP;
    // The last point fills the other lanes, so that the loop needs no remainder.
    targets[lane] = vh_target_at(&search, first + min(lane, count - 1), IS_TAGGED);
    __syncwarp();
    for (int place = 0; place < count; place += 4) {
#pragma unroll
        for (int at = place; at < place + 4; at++) {
            const double square =
                vh_square_to_target(&search.targets.metric, &targets[at], from.at[0], from.at[1],
                                    from.at[2], IS_TAGGED);
            VH_LOWER_TO(best, square);
        }
    }
    __syncwarp();
    return best;
}

template <bool IS_TAGGED>
__device__ double walk_tree(const vh_search &search, const vh_branch *branch,
                            const vh_position from, WarpMemory &memory) {
    const auto square_to = [&](const vh_branch *to) {
        return vh_square_to_branch(&search.targets.metric, to, from.at[0], from.at[1], from.at[2],
                                   IS_TAGGED);
    };
    double best = INFINITY;
    for (int waiting = 0; branch;) {
        if (branch->is_leaf) {
            best = visit_leaf<IS_TAGGED>(search, branch->node, from, best, memory.targets);
            branch = nullptr;
        } else {
            const vh_branch *children = &search.targets.branches[2 * int64_t{branch->node}];
            const double first = square_to(&children[0]), second = square_to(&children[1]);
            const bool wants_first = __any_sync(ALL_LANES, first < best);
            const bool wants_second = __any_sync(ALL_LANES, second < best);
            branch = wants_first ? children : wants_second ? children + 1 : nullptr;
            if (wants_first && wants_second) {
                const bool nearer = __popc(__ballot_sync(ALL_LANES, second < first)) >
                                    __popc(__ballot_sync(ALL_LANES, first < second));
                branch = children + nearer;
                __syncwarp();
                if (threadIdx.x % WARP == 0)
                    memory.pending[waiting] = children + !nearer;
                waiting++;
                __syncwarp();
            }
        }
        while (!branch && waiting > 0) {
            const vh_branch *next = memory.pending[--waiting];
            branch = __any_sync(ALL_LANES, square_to(next) < best) ? next : nullptr;
        }
    }
    return best;
}

// Returns null if the group has no points. Each lane tests another leaf, so that fewer loads wait
// for each other than in a binary search.
__device__ const vh_branch *find_root(const vh_point_tree &tree, int32_t group) {
    const vh_points &points = tree.points;
    const auto group_of = [&](int64_t leaf) {
        return leaf < points.leaf_count ? vh_point_at(&points, points.leaf_starts[leaf]).group : -1;
    };
    int64_t low = 0;
    for (int shift = (63 - __clzll(points.leaf_count | 1)) / 5 * 5; shift >= 0; shift -= 5) {
        const int32_t own = group_of(low + (int64_t{threadIdx.x % WARP + 1} << shift) - 1);
        low += int64_t{__popc(__ballot_sync(ALL_LANES, own >= 0 && own < group))} << shift;
    }
    return group_of(low) == group ? &tree.branches[2 * low] : nullptr;
}

template <bool IS_TAGGED>
__global__ void __launch_bounds__(THREADS)
    nearest_kernel(const unsigned earlier_blocks, const __grid_constant__ vh_search search) {
    __shared__ WarpMemory memory[THREADS / WARP];
    const vh_points &queries = search.queries;
    const int64_t leaf = (int64_t{earlier_blocks} * THREADS + thread_index()) / WARP;
    if (leaf >= queries.leaf_count)
        return;
    const int64_t start = queries.leaf_starts[leaf], end = queries.leaf_starts[leaf + 1];
    const vh_branch *root = find_root(search.targets, vh_point_at(&queries, start).group);
    for (int64_t first = start; first < end; first += WARP) {
        // Lanes that have no query repeat others.
        const int lane = threadIdx.x % WARP, count = min(end - first, int64_t{WARP});
        const vh_position from =
            vh_position_of(&search.targets.metric, vh_point_at(&queries, first + lane % count));
        const double best = walk_tree<IS_TAGGED>(search, root, from, memory[threadIdx.x / WARP]);
        if (lane < count)
            search.squares[first + lane] = best;
    }
}

} // namespace

vh_status find_nearest(vh_context *context, const vh_search *search) {
    return launch_in_parts(
        context, search->labels.data ? nearest_kernel<true> : nearest_kernel<false>,
        covering(search->queries.leaf_count * WARP, THREADS), THREADS * QUERY_VISITS, *search);
}

} // namespace vh
