// Extremes and counts of values. All sums are integers, so the order of atomics does not matter.
#include "groups.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 512;
// Enough for CT, padding included. Later bins are counted in global memory.
constexpr int SHARED_BINS = 10240;

template <typename T>
__global__ void __launch_bounds__(THREADS) extent_kernel(const Groups<T> groups, vh_extent *total) {
    vh_extent own = VH_EMPTY_EXTENT;
    for (int64_t index = thread_index(); index < groups.count; index += thread_count()) {
        const Group<T> group = groups.load(index);
        if (std::is_integral_v<T> && group.active == (1U << GROUP) - 1) {
#pragma unroll
            for (int voxel = 0; voxel < GROUP; voxel++) {
                own.least = min(own.least, VH_KEY(T, group.voxels[voxel]));
                own.greatest = max(own.greatest, VH_KEY(T, group.voxels[voxel]));
            }
            own.finite_count += GROUP;
            continue;
        }
#pragma unroll
        for (int voxel = 0; voxel < GROUP; voxel++)
            if (group.active >> voxel & 1)
                vh_extent_add(&own, VH_KEY(T, group.voxels[voxel]), VH_IS_FLOAT(T));
    }
    own = cub::BlockReduce<vh_extent, THREADS>().Reduce(
        own, [](const vh_extent &a, const vh_extent &b) { return vh_extent_join(a, b); });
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

template <typename T>
__global__ void __launch_bounds__(THREADS)
    histogram_kernel(const Groups<T> groups, const __grid_constant__ vh_bins bins,
                     uint64_t *counts) {
    __shared__ unsigned near[SHARED_BINS];
    __shared__ float edges[VH_FLOAT_BINS + 1];
    const int near_count = min(bins.count, SHARED_BINS);
    for (int bin = threadIdx.x; bin < near_count; bin += THREADS)
        near[bin] = 0;
    if (threadIdx.x <= VH_FLOAT_BINS)
        edges[threadIdx.x] = bins.edges[threadIdx.x];
    __syncthreads();

    for (int64_t index = thread_index(); index < groups.count; index += thread_count()) {
        const Group<T> group = groups.load(index);
        // Equal neighbours are added at once: air and padding would all hit one counter.
        int previous = -1, repeats = 0;
#pragma unroll
        for (int voxel = 0; voxel <= GROUP; voxel++) {
            const int bin = voxel < GROUP && group.active >> voxel & 1
                                ? bin_of(group.voxels[voxel % GROUP], bins, edges)
                                : -1;
            if (bin != previous) {
                if (previous >= SHARED_BINS)
                    add_count(&counts[previous], repeats);
                else if (previous >= 0)
                    atomicAdd(&near[previous], repeats);
                previous = bin;
                repeats = 0;
            }
            repeats++;
        }
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < near_count; bin += THREADS)
        if (near[bin])
            add_count(&counts[bin], near[bin]);
}

} // namespace

vh_status extent(vh_context *context, const vh_volume *in, const vh_bits *within,
                 vh_extent *extent) {
    const vh_extent empty = VH_EMPTY_EXTENT;
    vh_extent *total;
    VH_TRY(upload(context, &empty, 1, &total));
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        VH_TRY(launch(context, extent_kernel<T>, filling(context, groups.count, THREADS), groups,
                      total));
    });
    return download(context, total, 1, extent);
}

vh_status histogram(vh_context *context, const vh_volume *in, const vh_bits *within,
                    const vh_bins *bins, uint64_t *counts) {
    uint64_t *totals;
    VH_TRY(zeroed_scratch(context, bins->count, &totals));
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        VH_TRY(launch(context, histogram_kernel<T>, filling(context, groups.count, THREADS), groups,
                      *bins, totals));
    });
    return download(context, totals, bins->count, counts);
}

} // namespace vh
