/* Order statistics of the values under each label. Each label's range of keys is moved to follow
 * that of the label before, so that one sort with few bits orders the values of all labels. */
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256, LANE_VOXELS = 8;

struct Segment {
    int64_t shift; // from a key to its place in the joined range
    int64_t first, count;
    int64_t limit; // shifted, and held within the label's range
};

// The keys are collected in any order, since they are sorted next.
template <typename Label, typename T>
__global__ void __launch_bounds__(THREADS)
    collect_kernel(const vh_label_query query, const Segment *__restrict__ segments,
                   uint64_t *__restrict__ keys, uint64_t *used) {
    const int lane = threadIdx.x % WARP;
    const int64_t first = (thread_index() - lane) * LANE_VOXELS + lane;
    int32_t labels[LANE_VOXELS], own[LANE_VOXELS];
#pragma unroll
    for (int at = 0; at < LANE_VOXELS; at++) {
        const int64_t index = first + at * WARP;
        const bool exists = index < vh_voxel_count(&query.labels);
        labels[at] = exists ? __ldg(static_cast<const Label *>(query.labels.data) + index) : 0;
    }
#pragma unroll
    for (int at = 0; at < LANE_VOXELS; at++) {
        const T *value = static_cast<const T *>(query.values.data) + first + at * WARP;
        own[at] = labels[at] ? VH_KEY(T, __ldg(value)) : 0;
    }
    int count = 0;
#pragma unroll
    for (int at = 0; at < LANE_VOXELS; at++) {
        if (VH_IS_FLOAT(T) && !vh_float_key_is_finite(own[at]))
            labels[at] = 0;
        count += __popc(__ballot_sync(ALL_LANES, labels[at]));
    }
    if (count == 0)
        return;
    keys += __shfl_sync(ALL_LANES, lane == 0 ? add_count(used, count) : 0, 0);
    int32_t current = 0;
    int64_t shift = 0;
#pragma unroll
    for (int at = 0; at < LANE_VOXELS; at++) {
        const unsigned lanes = __ballot_sync(ALL_LANES, labels[at]);
        if (labels[at] && labels[at] != current)
            shift = segments[vh_label_index(&query, current = labels[at])].shift;
        if (labels[at])
            keys[__popc(lanes & ((1U << lane) - 1))] = own[at] + shift;
        keys += __popc(lanes);
    }
}

template <typename Label>
vh_status collect(vh_context *context, const vh_label_query &query, const Segment *segments,
                  uint64_t *keys) {
    uint64_t *used;
    VH_TRY(zeroed_scratch(context, 1, &used));
    const int64_t warps = vh_divide_up(vh_voxel_count(&query.labels), WARP * LANE_VOXELS);
    VH_FOR_TYPE(query.values.type, T,
                return launch(context, collect_kernel<Label, T>, covering(warps * WARP, THREADS),
                              query, segments, keys, used));
}

__global__ void read_ranks_kernel(const uint64_t *sorted, const Segment *segments,
                                  const int64_t count, const int ranks_per_label,
                                  const int64_t *ranks, int32_t *keys, int64_t *below) {
    const int64_t entry = thread_index();
    if (entry >= count)
        return;
    const Segment own = segments[entry];
    sorted += own.first;
    for (int64_t at = entry * ranks_per_label; at < (entry + 1) * ranks_per_label; at++)
        keys[at] = own.count ? static_cast<int32_t>(sorted[ranks[at]] - own.shift) : 0;
    below[entry] = vh_first_key_from(sorted, own.count, own.limit);
}

// Returns the length of the joined range.
int64_t join_ranges(const vh_rank_query &query, Segment *segments) {
    int64_t range = 0, voxels = 0;
    for (int64_t entry = 0; entry < query.labels.count; entry++) {
        const vh_sums &sums = query.sums[entry].values;
        const int64_t count = sums.count, shift = range - sums.least;
        const int64_t end = count ? sums.greatest + shift + 1 : range;
        segments[entry] = {shift, voxels, count, vh_max(range, vh_min(query.limit + shift, end))};
        range = end;
        voxels += count;
    }
    return range;
}

} // namespace

vh_status rank_labels(vh_context *context, const vh_rank_query *query, int32_t *keys,
                      int64_t *below) {
    const int64_t count = query->labels.count, rank_count = count * query->ranks_per_label;
    Segment *on_host, *segments;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *on_host, &on_host));
    const int64_t range = join_ranges(*query, on_host);
    const int64_t voxels = on_host[count - 1].first + on_host[count - 1].count;
    int32_t *ids, *found_keys;
    int64_t *ranks, *found_below;
    uint64_t *sorted;
    VH_TRY(upload(context, on_host, count, &segments));
    VH_TRY(upload(context, query->labels.ids, count, &ids));
    VH_TRY(upload(context, query->ranks, rank_count, &ranks));
    VH_TRY(scratch(context, rank_count, &found_keys));
    VH_TRY(scratch(context, count, &found_below));
    VH_TRY(scratch(context, voxels, &sorted));

    const vh_label_query on_gpu = {query->labels.labels, query->labels.values, ids, nullptr, count};
    VH_FOR_LABEL_TYPE(on_gpu.labels.type, Label,
                      VH_TRY(collect<Label>(context, on_gpu, segments, sorted)));
    VH_TRY(sort_keys(context, sorted, voxels, 0, vh_bits_to_hold(range)));
    VH_TRY(launch(context, read_ranks_kernel, covering(count), sorted, segments, count,
                  query->ranks_per_label, ranks, found_keys, found_below));
    VH_TRY(download(context, found_keys, rank_count, keys));
    return download(context, found_below, count, below);
}

} // namespace vh
