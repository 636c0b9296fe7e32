// Reading a volume in groups of 16 voxels, each matching a quarter word of its bit masks.
#pragma once

#include "launch.cuh"

namespace vh {

constexpr int GROUP = 16;

template <typename T> struct Group {
    alignas(16) T voxels[GROUP];
    int64_t first;   // its first voxel's index in the volume
    int count;       // how many voxels the row has here
    unsigned active; // a bit for each of them that `within` admits
};

template <typename T> struct Groups {
    const T *voxels;
    const uint16_t *within; // may be null
    int64_t nx, row_groups, count;

    Groups(const vh_volume &volume, const vh_bits *mask)
        : voxels(static_cast<const T *>(volume.data)),
          within(mask ? reinterpret_cast<const uint16_t *>(mask->words) : nullptr), nx(volume.nx),
          row_groups(vh_divide_up(volume.nx, 64) * (64 / GROUP)),
          count(row_groups * volume.ny * volume.nz) {}

    __device__ __forceinline__ Group<T> load(int64_t index) const {
        const int64_t row = index / row_groups, x = (index - row * row_groups) * GROUP;
        Group<T> group;
        group.first = row * nx + x;
        group.count = max(int64_t{0}, min(nx - x, int64_t{GROUP}));
        group.active = within ? within[index] : (1U << group.count) - 1;
        const T *from = voxels + group.first;
        if (group.count == GROUP && reinterpret_cast<uintptr_t>(from) % sizeof(int4) == 0) {
#pragma unroll
            for (size_t part = 0; part < sizeof(T); part++) {
                const int4 bytes = __ldg(reinterpret_cast<const int4 *>(from) + part);
                memcpy(group.voxels + part * sizeof bytes / sizeof(T), &bytes, sizeof bytes);
            }
        } else {
#pragma unroll
            for (int voxel = 0; voxel < GROUP; voxel++)
                group.voxels[voxel] = voxel < group.count ? __ldg(from + voxel) : T{0};
        }
        return group;
    }
};

} // namespace vh
