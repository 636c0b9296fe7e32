/* Order statistics of the values under each label. Each label's range of keys is moved to follow
 * that of the label before, so that one histogram or one sort orders the values of all labels. */
#include "launch.cuh"
#include "scan.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256, LANE_VOXELS = 8;
// Atomics on one address take turns, so a histogram has copies, which together fit the L2 cache.
constexpr int64_t MOST_COPIES = 32, MOST_BINS = 1 << 22;

struct Segment {
    int64_t shift; // from a key to its place in the joined range
    int64_t first, count;
    int64_t limit; // shifted, and held within the label's range
};

// The places of all voxels, which are collected in any order and then sorted.
struct SortedPlaces {
    uint64_t *places, *used;

    // Returns where a warp may put that many places.
    __device__ uint64_t reserve(int count) const {
        return __shfl_sync(ALL_LANES, threadIdx.x % WARP == 0 ? add_count(used, count) : 0, 0);
    }
    __device__ void add(uint64_t slot, int64_t place) const {
        places[slot] = place;
    }
    __device__ int64_t at_rank(const Segment &own, int64_t rank) const {
        return places[own.first + rank];
    }
    __device__ int64_t below_limit(const Segment &own) const {
        return vh_first_key_from(places + own.first, own.count, own.limit);
    }
};

// Each count is stored one bin later, so that a scan gives the voxels before each place.
struct CountedPlaces {
    uint32_t *counts;
    int64_t bins;
    int copies;

    __device__ uint64_t reserve(int) const {
        return 0;
    }
    __device__ void add(uint64_t, int64_t place) const {
        atomicAdd(counts + blockIdx.x % copies * bins + place + 1, 1);
    }
    __device__ int64_t at_rank(const Segment &own, int64_t rank) const {
        int64_t low = 0;
        for (int64_t high = bins - 2; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (counts[middle + 1] <= own.first + rank)
                low = middle + 1;
            else
                high = middle;
        }
        return low;
    }
    __device__ int64_t below_limit(const Segment &own) const {
        return counts[own.limit] - own.first;
    }
};

template <typename Label, typename T, typename Places>
__global__ void __launch_bounds__(THREADS)
    collect_kernel(const vh_label_query query, const Segment *__restrict__ segments,
                   const Places places) {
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
    uint64_t slot = places.reserve(count);
    int32_t current = 0;
    int64_t shift = 0;
#pragma unroll
    for (int at = 0; at < LANE_VOXELS; at++) {
        const unsigned lanes = __ballot_sync(ALL_LANES, labels[at]);
        if (labels[at] && labels[at] != current)
            shift = segments[vh_label_index(&query, current = labels[at])].shift;
        if (labels[at])
            places.add(slot + __popc(lanes & ((1U << lane) - 1)), own[at] + shift);
        slot += __popc(lanes);
    }
}

__global__ void join_copies_kernel(const CountedPlaces places) {
    if (thread_index() >= places.bins)
        return;
    uint32_t total = 0;
    for (int copy = 0; copy < places.copies; copy++)
        total += places.counts[copy * places.bins + thread_index()];
    places.counts[thread_index()] = total;
}

// This is a vh_rank_query on the GPU, with room for its results.
struct Ranking {
    vh_label_query labels;
    Segment *segments;
    int ranks_per_label;
    int64_t *ranks, *below;
    int32_t *keys;
};

template <typename Places>
__global__ void read_ranks_kernel(const Ranking work, const Places places) {
    const int64_t at = thread_index(), entry = at / work.ranks_per_label;
    if (entry >= work.labels.count)
        return;
    const Segment own = work.segments[entry];
    work.keys[at] =
        own.count ? static_cast<int32_t>(places.at_rank(own, work.ranks[at]) - own.shift) : 0;
    if (at % work.ranks_per_label == 0)
        work.below[entry] = places.below_limit(own);
}

template <typename Label, typename Places>
vh_status collect_as(vh_context *context, const Ranking &work, const Places &places) {
    const int64_t warps = vh_divide_up(vh_voxel_count(&work.labels.labels), WARP * LANE_VOXELS);
    VH_FOR_TYPE(work.labels.values.type, T,
                return launch(context, collect_kernel<Label, T, Places>,
                              covering(warps * WARP, THREADS), work.labels, work.segments, places));
}

template <typename Places>
vh_status collect(vh_context *context, const Ranking &work, const Places &places) {
    VH_FOR_LABEL_TYPE(work.labels.labels.type, Label,
                      return collect_as<Label>(context, work, places));
}

template <typename Places>
vh_status read_ranks(vh_context *context, const Ranking &work, const Places &places) {
    return launch(context, read_ranks_kernel<Places>,
                  covering(work.labels.count * work.ranks_per_label), work, places);
}

vh_status rank_by_sorting(vh_context *context, const Ranking &work, int64_t range, int64_t voxels) {
    SortedPlaces sorted;
    VH_TRY(scratch(context, voxels, &sorted.places));
    VH_TRY(zeroed_scratch(context, 1, &sorted.used));
    VH_TRY(collect(context, work, sorted));
    VH_TRY(sort_keys(context, sorted.places, voxels, 0, vh_bits_to_hold(range)));
    return read_ranks(context, work, sorted);
}

vh_status rank_by_counting(vh_context *context, const Ranking &work, int64_t range,
                           int64_t voxels) {
    const int64_t bins = range + 1, copies = vh_min(MOST_COPIES, vh_min(MOST_BINS, voxels) / bins);
    CountedPlaces counted = {nullptr, bins, static_cast<int>(copies)};
    uint32_t total;
    VH_TRY(zeroed_scratch(context, bins * copies, &counted.counts));
    VH_TRY(collect(context, work, counted));
    VH_TRY(launch(context, join_copies_kernel, covering(bins), counted));
    VH_TRY(accumulate(context, counted.counts, bins, &total));
    return read_ranks(context, work, counted);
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
    Segment *segments;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *segments, &segments));
    const int64_t range = join_ranges(*query, segments);
    const int64_t voxels = segments[count - 1].first + segments[count - 1].count;
    int32_t *ids;
    VH_TRY(upload(context, query->labels.ids, count, &ids));
    Ranking work = {};
    work.labels = {query->labels.labels, query->labels.values, ids, nullptr, count};
    work.ranks_per_label = query->ranks_per_label;
    VH_TRY(upload(context, segments, count, &work.segments));
    VH_TRY(upload(context, query->ranks, rank_count, &work.ranks));
    VH_TRY(scratch(context, rank_count, &work.keys));
    VH_TRY(scratch(context, count, &work.below));
    const bool counts = range < vh_min(MOST_BINS, voxels) && voxels < UINT32_MAX;
    VH_TRY((counts ? rank_by_counting : rank_by_sorting)(context, work, range, voxels));
    VH_TRY(download(context, work.keys, rank_count, keys));
    return download(context, work.below, count, below);
}

} // namespace vh
