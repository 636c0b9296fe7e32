// Medians 3 and 5 wide. A cube's block walks along z, a square's along y; either keeps two slices
// of its tile in shared memory while the next two are on their way into registers.
#include "core/median_networks.h"
#include "median.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

// Two narrow voxels share a register. They are a tile's half apart rather than neighbours, so
// that the neighbours of a pair are a pair too, whatever the alignment.
template <bool SIGNED> struct Pair { unsigned halves; };

template <bool SIGNED> __device__ Pair<SIGNED> lane_min(Pair<SIGNED> a, Pair<SIGNED> b) {
    return {SIGNED ? __vmins2(a.halves, b.halves) : __vminu2(a.halves, b.halves)};
}

template <bool SIGNED> __device__ Pair<SIGNED> lane_max(Pair<SIGNED> a, Pair<SIGNED> b) {
    return {SIGNED ? __vmaxs2(a.halves, b.halves) : __vmaxu2(a.halves, b.halves)};
}

__device__ int lane_min(int a, int b) {
    return min(a, b);
}

__device__ int lane_max(int a, int b) {
    return max(a, b);
}

#include "core/median_walk.h"

template <typename T, bool NARROW = (sizeof(T) < 4)> struct Packing {
    using Lane = int;
    static constexpr int VOXELS = 1;
    __device__ static Lane pack(const int *raw) {
        return std::is_integral_v<T> ? raw[0] : vh_float_key(__int_as_float(raw[0]));
    }
    __device__ static T unpack(Lane lane, int) {
        return VH_FROM_KEY(T, lane);
    }
};

template <typename T> struct Packing<T, true> {
    using Lane = Pair<std::is_signed_v<T>>;
    static constexpr int VOXELS = 2;
    __device__ static Lane pack(const int *raw) {
        return {__byte_perm(raw[0], raw[1], 0x5410)};
    }
    __device__ static T unpack(Lane lane, int voxel) {
        return static_cast<T>(lane.halves >> 16 * voxel);
    }
};

template <int WIDTH, bool CUBE> struct Shape {
    static constexpr int LANES = CUBE ? 32 : 128, ROWS = CUBE ? 8 : 1, THREADS = LANES * ROWS;
    static constexpr int SLICE_ROWS = CUBE ? WIDTH : 1, SLICE = WIDTH * SLICE_ROWS;
    static constexpr int PITCH = LANES + WIDTH - 1, CELLS = PITCH * (ROWS + SLICE_ROWS - 1);
    static constexpr int ROUNDS = (CELLS + THREADS - 1) / THREADS;
};

template <typename T, int WIDTH, bool CUBE>
__global__ void __launch_bounds__(Shape<WIDTH, CUBE>::THREADS)
    network_kernel(const T *__restrict__ in, T *__restrict__ out, const int nx, const int ny,
                   const Walk walk, const vh_border border) {
    using S = Shape<WIDTH, CUBE>;
    using P = Packing<T>;
    using Lane = typename P::Lane;
    constexpr int RADIUS = WIDTH / 2;
    __shared__ Lane tiles[2][2][S::ROUNDS * S::THREADS];

    const Place place = place_of_block(walk);
    const int x0 = place.tile_x * S::LANES * P::VOXELS, y0 = CUBE ? place.tile_y * S::ROWS : 0;
    const int step = CUBE ? nx * ny : nx;
    const int64_t base = CUBE ? 0 : int64_t{place.tile_y} * nx * ny;
    in += base;

    int offsets[S::ROUNDS * P::VOXELS], raw[2][S::ROUNDS * P::VOXELS];
#pragma unroll
    for (int index = 0; index < S::ROUNDS * P::VOXELS; index++) {
        const int cell = index / P::VOXELS * S::THREADS + threadIdx.x;
        const int x = x0 + index % P::VOXELS * S::LANES + cell % S::PITCH - RADIUS;
        const int y = CUBE ? y0 + cell / S::PITCH - RADIUS : 0;
        offsets[index] = cell < S::CELLS ? plane_offset(x, y, nx, ny, border) : -1;
    }
    const auto fetch = [&](int first) {
        fetch_cells(in, first, walk.length, step, border, offsets, raw[0]);
        fetch_cells(in, first + 1, walk.length, step, border, offsets, raw[1]);
    };

    const int i = threadIdx.x % S::LANES, j = threadIdx.x / S::LANES;
    bool inside[P::VOXELS];
#pragma unroll
    for (int voxel = 0; voxel < P::VOXELS; voxel++)
        inside[voxel] = y0 + j < ny && x0 + voxel * S::LANES + i < nx;
    out += base + int64_t{place.first - 2 * RADIUS} * step + int64_t{y0 + j} * nx + x0 + i;

    vh_walk<Lane> state = {};
    const int outputs = place.end - place.first;
    fetch(place.first - RADIUS);
    for (int output = -2 * RADIUS, turn = 0; output < outputs; output += 2, turn ^= 1) {
#pragma unroll
        for (int slice = 0; slice < 2; slice++)
#pragma unroll
            for (int round = 0; round < S::ROUNDS; round++)
                tiles[turn][slice][round * S::THREADS + threadIdx.x] =
                    P::pack(raw[slice] + round * P::VOXELS);
        if (output + 2 < outputs)
            fetch(place.first + output + 2 + RADIUS);
        __syncthreads();

#pragma unroll
        for (int slice = 0; slice < 2; slice++, out = settled(out + step)) {
            Lane window[VH_MAX_SLICE];
#pragma unroll
            for (int cell = 0; cell < S::SLICE; cell++)
                window[cell] = tiles[turn][slice][(j + cell / WIDTH) * S::PITCH + i + cell % WIDTH];
            const Lane middle = slice == 0 ? vh_walk_even(&state, window, WIDTH, S::SLICE)
                                           : vh_walk_odd(&state, window, WIDTH, S::SLICE);
#pragma unroll
            for (int voxel = 0; voxel < P::VOXELS; voxel++)
                if (inside[voxel] && static_cast<unsigned>(output + slice) < outputs)
                    out[voxel * S::LANES] = P::unpack(middle, voxel);
        }
    }
}

template <typename T, int WIDTH, bool CUBE>
vh_status run(vh_context *context, const vh_volume &in, vh_border border, void *out) {
    using S = Shape<WIDTH, CUBE>;
    const auto kernel = network_kernel<T, WIDTH, CUBE>;
    Walk walk = {vh_divide_up(in.nx, S::LANES * Packing<T>::VOXELS),
                 CUBE ? vh_divide_up(in.ny, S::ROWS) : in.nz, CUBE ? in.nz : in.ny, 0};
    VH_TRY(cut_walk(context, kernel, S::THREADS, WIDTH - 1, &walk));
    return launch(context, kernel, {walk.blocks(), S::THREADS}, static_cast<const T *>(in.data),
                  static_cast<T *>(out), static_cast<int>(in.nx), static_cast<int>(in.ny), walk,
                  border);
}

} // namespace

vh_status median_by_network(vh_context *context, const vh_volume &in, const int64_t radius[3],
                            vh_border border, void *out) {
    VH_FOR_TYPE(in.type, T, {
        const auto narrow = radius[2] ? run<T, 3, true> : run<T, 3, false>;
        const auto wide = radius[2] ? run<T, 5, true> : run<T, 5, false>;
        return (radius[0] == 1 ? narrow : wide)(context, in, border, out);
    });
}

} // namespace vh
