/* Kernels read a volume in groups of 16 or 32 voxels, which match a part of a bit mask's word. */
#pragma once

#include "launch.cuh"

namespace vh {

constexpr int GROUP = 16;

template <typename T, int SIZE = GROUP> struct Group {
    alignas(16) T voxels[SIZE]; /* those past `count` are undefined */
    int64_t first;              // its first voxel's index in the volume
    int count;                  // how many voxels the row has here
    unsigned active;            /* a bit for each of them that is set in `within` */
};

/* Reads WORDS words from any address with aligned loads, which may touch 16 bytes more. They leave
 * the cache first, so that the bits that are made of them stay there. */
template <int WORDS> __device__ __forceinline__ void load_shifted(const void *from, void *to) {
    const unsigned skipped = reinterpret_cast<uintptr_t>(from) % sizeof(uint4);
    const auto *aligned =
        reinterpret_cast<const uint4 *>(static_cast<const char *>(from) - skipped);
    unsigned words[WORDS + 4];
#pragma unroll
    for (int part = 0; part < WORDS / 4; part++) {
        const uint4 bytes = __ldcs(aligned + part);
        memcpy(words + 4 * part, &bytes, sizeof bytes);
    }
    if (skipped) {
        const uint4 bytes = __ldcs(aligned + WORDS / 4);
        memcpy(words + WORDS, &bytes, sizeof bytes);
#pragma unroll
        for (int word = 0; word < WORDS + 2; word++)
            words[word] = skipped & 8 ? words[word + 2] : words[word];
#pragma unroll
        for (int word = 0; word < WORDS + 1; word++)
            words[word] = skipped & 4 ? words[word + 1] : words[word];
#pragma unroll
        for (int word = 0; word < WORDS; word++)
            words[word] = __funnelshift_r(words[word], words[word + 1], 8 * skipped);
    }
    memcpy(to, words, WORDS * sizeof *words);
}

template <typename T, int SIZE = GROUP> struct Groups {
    using Bits = std::conditional_t<SIZE == 16, uint16_t, uint32_t>;

    const T *voxels;
    const Bits *within; // may be null
    int64_t voxel_count, nx, row_groups, count;
    Divisor by_row;

    Groups(const vh_volume &volume, const vh_bits *mask)
        : voxels(static_cast<const T *>(volume.data)),
          within(mask ? reinterpret_cast<const Bits *>(mask->words) : nullptr),
          voxel_count(vh_voxel_count(&volume)), nx(volume.nx),
          row_groups(vh_divide_up(volume.nx, 64) * (64 / SIZE)),
          count(row_groups * volume.ny * volume.nz), by_row(row_groups) {}

    __device__ __forceinline__ Group<T, SIZE> load(int64_t index) const {
        Group<T, SIZE> group;
        group.first = index * SIZE;
        group.count = SIZE;
        if (nx % 64) {
            const int64_t row = by_row.quotient(index), x = (index - row * row_groups) * SIZE;
            group.first = row * nx + x;
            group.count = max(int64_t{0}, min(nx - x, int64_t{SIZE}));
        }
        group.active = within ? within[index] : __funnelshift_lc(~0U, 0, group.count);
        load_voxels(group.first, group.count, group.voxels);
        return group;
    }

    // Voxels before the volume's first are 0.
    __device__ __forceinline__ void load_voxels(int64_t first, int wanted, T *to) const {
        if (first >= SIZE && first + 2 * SIZE <= voxel_count) {
            load_shifted<SIZE * sizeof(T) / sizeof(unsigned)>(voxels + first, to);
            return;
        }
#pragma unroll
        for (int voxel = 0; voxel < SIZE; voxel++)
            to[voxel] = voxel < wanted && first + voxel >= 0 ? __ldg(voxels + first + voxel) : T{0};
    }
};

} // namespace vh
