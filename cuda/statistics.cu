/* Value ranges and histograms. All sums are integers, so the order of atomics does not matter. */
#include "groups.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 512;
/* The bins kept in shared memory, enough for CT with its padding. They are centred on the middle
 * voxel's value, and the others are counted in global memory. */
constexpr int SHARED_BINS = 11776;
constexpr unsigned WHOLE_GROUP = (1U << GROUP) - 1;

template <typename T> __device__ __forceinline__ int2 range_of(const Group<T> &group) {
    int2 range = {INT32_MAX, INT32_MIN};
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        range = {min(range.x, VH_KEY(T, group.voxels[voxel])),
                 max(range.y, VH_KEY(T, group.voxels[voxel]))};
    return range;
}

template <typename T>
__global__ void __launch_bounds__(THREADS)
    value_range_kernel(const Groups<T> groups, vh_value_range *total) {
    vh_value_range own = VH_EMPTY_VALUE_RANGE;
    for (int64_t index = thread_index(); index < groups.count; index += thread_count()) {
        const Group<T> group = groups.load(index);
        if (std::is_integral_v<T> && group.active == WHOLE_GROUP) {
            const int2 range = range_of(group);
            own = vh_value_range_join(own, {range.x, range.y, GROUP, 0});
            continue;
        }
#pragma unroll
        for (int voxel = 0; voxel < GROUP; voxel++)
            if (group.active >> voxel & 1)
                vh_value_range_add(&own, VH_KEY(T, group.voxels[voxel]), VH_IS_FLOAT(T));
    }
    own = cub::BlockReduce<vh_value_range, THREADS>().Reduce(
        own,
        [](const vh_value_range &a, const vh_value_range &b) { return vh_value_range_join(a, b); });
    if (threadIdx.x == 0) {
        atomicMin(&total->least, own.least);
        atomicMax(&total->greatest, own.greatest);
        add_count(&total->finite_count, own.finite_count);
        add_count(&total->nan_count, own.nan_count);
    }
}

// -1 for a voxel that is not counted.
template <typename T> __device__ int bin_of(T value, const vh_bins &bins, const float *edges) {
    if constexpr (std::is_integral_v<T>)
        return value - bins.first;
    else
        return isfinite(value) ? vh_float_bin(value, edges, VH_FLOAT_BINS, bins.bins_per_unit) : -1;
}

/* The range of non-empty bins, encoded so that all zeros means none. */
struct UsedBins {
    unsigned from_first; // how many bins there are from the first of them on
    unsigned to_last;    // and up to the last of them

    __device__ void add(int bin, int bin_count) {
        from_first = max(from_first, bin_count - bin);
        to_last = max(to_last, bin + 1);
    }
};

// `totals` has a UsedBins after the counts.
template <typename T>
__global__ void __launch_bounds__(THREADS)
    histogram_kernel(const Groups<T> groups, const __grid_constant__ vh_bins bins,
                     const int64_t middle_voxel, uint64_t *totals) {
    __shared__ unsigned near[SHARED_BINS];
    __shared__ float edges[VH_FLOAT_BINS + 1];
    __shared__ UsedBins block_used;
    const int near_count = min(bins.count, SHARED_BINS);
    const int64_t middle = int64_t{VH_KEY(T, groups.voxels[middle_voxel])} - bins.first;
    const int near_first =
        max(int64_t{0}, min(middle - SHARED_BINS / 2, int64_t{bins.count - near_count}));
    for (int bin = threadIdx.x; bin < near_count; bin += THREADS)
        near[bin] = 0;
    if (threadIdx.x <= VH_FLOAT_BINS)
        edges[threadIdx.x] = bins.edges[threadIdx.x];
    if (threadIdx.x == 0)
        block_used = {};
    __syncthreads();

    /* Runs of equal values are added at once, to avoid contention on the padding's counter. */
    UsedBins used = {};
    int previous = -1, repeats = 0;
    const auto count_in = [&](int bin) {
        if (bin != previous) {
            if (static_cast<unsigned>(previous - near_first) < near_count) {
                atomicAdd(&near[previous - near_first], repeats);
            } else if (previous >= 0) {
                add_count(&totals[previous], repeats);
                used.add(previous, bins.count);
            }
            previous = bin;
            repeats = 0;
        }
        repeats++;
    };
    for (int64_t index = thread_index(); index < groups.count; index += thread_count()) {
        const Group<T> group = groups.load(index);
        if constexpr (std::is_integral_v<T>) {
            const int2 range = range_of(group);
            const int least = bins.first + near_first;
            if (group.active == WHOLE_GROUP && range.x < range.y && range.x >= least &&
                range.y - least < near_count) {
#pragma unroll
                for (int voxel = 0; voxel < GROUP; voxel++)
                    atomicAdd(&near[group.voxels[voxel] - least], 1);
                continue;
            }
        }
#pragma unroll
        for (int voxel = 0; voxel < GROUP; voxel++)
            if (group.active >> voxel & 1)
                count_in(bin_of(group.voxels[voxel], bins, edges));
    }
    count_in(-1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < near_count; bin += THREADS) {
        if (near[bin]) {
            add_count(&totals[near_first + bin], near[bin]);
            used.add(near_first + bin, bins.count);
        }
    }
    atomicMax(&block_used.from_first, used.from_first);
    atomicMax(&block_used.to_last, used.to_last);
    __syncthreads();
    if (threadIdx.x == 0) {
        auto *all_used = reinterpret_cast<UsedBins *>(totals + bins.count);
        atomicMax(&all_used->from_first, block_used.from_first);
        atomicMax(&all_used->to_last, block_used.to_last);
    }
}

} // namespace

vh_status value_range(vh_context *context, const vh_volume *in, const vh_bits *within,
                      vh_value_range *range) {
    const vh_value_range empty = VH_EMPTY_VALUE_RANGE;
    vh_value_range *total;
    VH_TRY(upload(context, &empty, 1, &total));
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        VH_TRY(launch(context, value_range_kernel<T>, filling(context, groups.count, THREADS),
                      groups, total));
    });
    return download(context, total, 1, range);
}

vh_status histogram(vh_context *context, const vh_volume *in, const vh_bits *within,
                    const vh_bins *bins, uint64_t *counts) {
    uint64_t *totals;
    VH_TRY(zeroed_scratch(context, bins->count + 1, &totals));
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        VH_TRY(launch(context, histogram_kernel<T>, filling(context, groups.count, THREADS), groups,
                      *bins, (in->nz / 2 * in->ny + in->ny / 2) * in->nx + in->nx / 2, totals));
    });
    memset(counts, 0, bins->count * sizeof *counts);
    UsedBins used;
    VH_TRY(download(context, reinterpret_cast<UsedBins *>(totals + bins->count), 1, &used));
    const int64_t first = bins->count - int64_t{used.from_first};
    return used.to_last ? download(context, totals + first, used.to_last - first, counts + first)
                        : VH_OK;
}

} // namespace vh
