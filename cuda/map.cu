/* Pointwise functions of voxel values. */
#include "groups.cuh"

namespace vh {
namespace {

template <typename T>
__device__ __forceinline__ void store_group(const double (&values)[GROUP], int count, T *to) {
    alignas(16) T voxels[GROUP];
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        voxels[voxel] = VH_TO_VOXEL(T, values[voxel]);
    if (count == GROUP && reinterpret_cast<uintptr_t>(to) % sizeof(int4) == 0) {
#pragma unroll
        for (size_t part = 0; part < sizeof(T); part++) {
            int4 bytes;
            memcpy(&bytes, voxels + part * sizeof bytes / sizeof(T), sizeof bytes);
            reinterpret_cast<int4 *>(to)[part] = bytes;
        }
        return;
    }
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        if (voxel < count)
            to[voxel] = voxels[voxel];
}

template <typename From>
__global__ void map_kernel(const Groups<From> groups, const __grid_constant__ vh_mapping mapping,
                           const vh_volume out) {
    if (thread_index() >= groups.count)
        return;
    const Group<From> group = groups.load(thread_index());
    double values[GROUP];
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        values[voxel] = group.active >> voxel & 1
                            ? vh_map_value(mapping.kind, &mapping, group.voxels[voxel])
                            : mapping.outside;
    VH_FOR_TYPE(out.type, To,
                store_group(values, group.count, static_cast<To *>(out.data) + group.first));
}

} // namespace

vh_status map(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
              const vh_bits *within, const vh_volume *out) {
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        return launch(context, map_kernel<T>, covering(groups.count), groups, *mapping, *out);
    });
}

} // namespace vh
