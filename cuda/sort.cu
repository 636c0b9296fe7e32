// Sorting 32-bit voxels and 64-bit keys, and counting the equal ones.
#include "groups.cuh"
#include "scan.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace vh {
namespace {

/* The keys are collected in any order, since they are sorted next. */
template <typename T>
__global__ void collect_kernel(const Groups<T> groups, int32_t *keys, uint64_t *used) {
    Group<T> group = {};
    if (thread_index() < groups.count)
        group = groups.load(thread_index());
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        if (VH_IS_FLOAT(T) && !vh_float_key_is_finite(VH_KEY(T, group.voxels[voxel])))
            group.active &= ~(1U << voxel);
    const int lane = threadIdx.x % WARP, own = __popc(group.active);
    int up_to_own = own;
    for (int distance = 1; distance < WARP; distance *= 2) {
        const int earlier = __shfl_up_sync(ALL_LANES, up_to_own, distance);
        up_to_own += lane >= distance ? earlier : 0;
    }
    const uint64_t first = lane == WARP - 1 && up_to_own ? add_count(used, up_to_own) : 0;
    keys += __shfl_sync(ALL_LANES, first, WARP - 1) + up_to_own - own;
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        if (group.active >> voxel & 1)
            *keys++ = VH_KEY(T, group.voxels[voxel]);
}

// `keys` may be `out`.
template <typename T> __global__ void unkey_kernel(const int32_t *keys, int64_t count, T *out) {
    if (thread_index() < count)
        out[thread_index()] = VH_FROM_KEY(T, keys[thread_index()]);
}

template <typename T>
vh_status sort_as(vh_context *context, const Groups<T> &groups, int64_t count, T *out) {
    cub::DoubleBuffer<int32_t> keys(reinterpret_cast<int32_t *>(out), nullptr);
    uint64_t *used;
    VH_TRY(scratch(context, count, &keys.d_buffers[1]));
    VH_TRY(zeroed_scratch(context, 1, &used));
    VH_TRY(
        launch(context, collect_kernel<T>, covering(groups.count), groups, keys.Current(), used));
    VH_TRY(run_cub(context, [&](void *storage, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(storage, bytes, keys, count, 0, 32,
                                              stream_of(context));
    }));
    return launch(context, unkey_kernel<T>, covering(count), keys.Current(), count, out);
}

__global__ void mark_changes_kernel(const int32_t *sorted, int64_t count, uint32_t *changes) {
    const int64_t index = thread_index();
    if (index < count)
        changes[index] = index > 0 && sorted[index] != sorted[index - 1];
}

__global__ void list_ends_kernel(const int32_t *sorted, const uint32_t *ranks, int64_t count,
                                 int32_t *values, uint64_t *ends) {
    const int64_t index = thread_index();
    if (index < count && (index + 1 == count || sorted[index + 1] != sorted[index])) {
        values[ranks[index]] = sorted[index];
        ends[ranks[index]] = index + 1;
    }
}

} // namespace

vh_status sort(vh_context *context, const vh_volume *in, const vh_bits *within,
               const vh_volume *out) {
    const int64_t count = vh_voxel_count(out);
    if (in->type == VH_FLOAT32)
        return sort_as(context, Groups<float>(*in, within), count, static_cast<float *>(out->data));
    return sort_as(context, Groups<int32_t>(*in, within), count, static_cast<int32_t *>(out->data));
}

vh_status sort_keys(vh_context *context, uint64_t *keys, int64_t count, int first_bit,
                    int end_bit) {
    if (count < 2 || first_bit >= end_bit)
        return VH_OK;
    const vh_block *mark = context->scratch;
    cub::DoubleBuffer<uint64_t> buffers(keys, nullptr);
    VH_TRY(scratch(context, count, &buffers.d_buffers[1]));
    VH_TRY(run_cub(context, [&](void *storage, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(storage, bytes, buffers, count, first_bit, end_bit,
                                              stream_of(context));
    }));
    if (buffers.Current() != keys)
        VH_TRY(vh_gpu_copy(context, keys, buffers.Current(), count * sizeof *keys));
    vh_scratch_release(context, mark);
    return VH_OK;
}

vh_status tabulate(vh_context *context, const vh_volume *sorted, int32_t **values,
                   uint64_t **counts, int64_t *distinct) {
    const int32_t *voxels = static_cast<const int32_t *>(sorted->data);
    const int64_t count = vh_voxel_count(sorted);
    uint32_t *ranks, last_rank;
    VH_TRY(scratch(context, count, &ranks));
    VH_TRY(launch(context, mark_changes_kernel, covering(count), voxels, count, ranks));
    VH_TRY(accumulate(context, ranks, count, &last_rank));
    *distinct = int64_t{last_rank} + 1;

    int32_t *listed;
    uint64_t *ends;
    VH_TRY(scratch(context, *distinct, &listed));
    VH_TRY(scratch(context, *distinct, &ends));
    VH_TRY(launch(context, list_ends_kernel, covering(count), voxels, ranks, count, listed, ends));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **values, values));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **counts, counts));
    VH_TRY(download(context, listed, *distinct, *values));
    VH_TRY(download(context, ends, *distinct, *counts));
    for (int64_t rank = last_rank; rank > 0; rank--)
        (*counts)[rank] -= (*counts)[rank - 1];
    return VH_OK;
}

} // namespace vh
