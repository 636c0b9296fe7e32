/* Small medians by merge networks. A block walks along z, or along y if the window is flat. It
 * keeps two slices of its tile in shared memory while the next two are loading into registers. */
#include "kernels/median_networks.h"
#include "median.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

/* Two 8- or 16-bit voxels share a register. They are half a tile apart rather than adjacent, so
 * that the neighbours of a pair are a pair too, whatever the alignment. */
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

#include "kernels/median_walk.h"

/* The min/max unit is the bottleneck. These factors, which the compiler cannot fold, move the
 * additions to the idle multiply-add unit. */
__constant__ unsigned plus = 1, minus = ~0U;

/* Returns whichever of a and b is not `taken`. For a Pair, this holds for each half. */
__device__ int other_of(int a, int b, int taken) {
    return taken * minus + (a * plus + b);
}

template <bool SIGNED>
__device__ Pair<SIGNED> other_of(Pair<SIGNED> a, Pair<SIGNED> b, Pair<SIGNED> taken) {
    return {static_cast<unsigned>(other_of(a.halves, b.halves, taken.halves))};
}

#define EXCHANGE_BY_SUM(a, b)                  \
    {                                          \
        const Lane low = lane_min(v[a], v[b]); \
        v[b] = other_of(v[a], v[b], low);      \
        v[a] = low;                            \
    }

template <typename Lane> __device__ __forceinline__ void sort_row(const Lane *row, Lane *v) {
    const Lane a = row[0], b = row[1], c = row[2];
    v[0] = lane_min(lane_min(a, b), c);
    v[2] = lane_max(lane_max(a, b), c);
    v[1] = other_of(other_of(a, b, v[0]), c, v[2]);
}

// Sorts two 3 by 3 slices, one a row below the other, merging the rows that they share once.
template <int PITCH, typename Lane>
__device__ __forceinline__ void sort_slice_pair(const Lane *corner, Lane (*slices)[VH_MAX_SLICE]) {
    Lane *v = slices[0];
    sort_row(corner + PITCH, v);
    sort_row(corner + 2 * PITCH, v + 3);
    VH_MERGE_3(EXCHANGE_BY_SUM)
    vh_copy_lanes(slices[1], v, 6);
#pragma unroll
    for (int slice = 0; slice < 2; slice++) {
        v = slices[slice];
        sort_row(corner + slice * 3 * PITCH, v + 6);
        VH_MERGE_6_3(EXCHANGE_BY_SUM)
    }
}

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

template <int X, int Y, int Z> struct Shape {
    static constexpr bool DEEP = Z > 1;
    static constexpr int WIDTH = DEEP ? Z : Y; // along the walk
    static constexpr int SLICE_COLUMNS = X, SLICE_ROWS = DEEP ? Y : 1, SLICE = X * SLICE_ROWS;
    static constexpr int OWN_ROWS = X == 3 && SLICE_ROWS == 3 ? 2 : 1; /* per thread */
    static constexpr int LANES = DEEP ? 32 : 128, ROWS = DEEP ? 8 : 1;
    static constexpr int THREADS = LANES * ROWS / OWN_ROWS;
    static constexpr int PITCH = LANES + X - 1, CELLS = PITCH * (ROWS + SLICE_ROWS - 1);
    static constexpr int ROUNDS = (CELLS + THREADS - 1) / THREADS;
    /* For 3 by 3 slices, unrolling both turns of the walk saves moving its state between registers.
     */
    static constexpr int TURNS = OWN_ROWS, LEAST_BLOCKS = OWN_ROWS == 2 ? 5 : 0;
};

template <typename S, typename Lane>
__device__ __forceinline__ void sort_slices(const Lane *corner, Lane (*slices)[VH_MAX_SLICE]) {
    if constexpr (S::OWN_ROWS == 2) {
        sort_slice_pair<S::PITCH>(corner, slices);
    } else {
#pragma unroll
        for (int cell = 0; cell < S::SLICE; cell++)
            slices[0][cell] = corner[cell / S::SLICE_COLUMNS * S::PITCH + cell % S::SLICE_COLUMNS];
        vh_sort_lanes(slices[0], S::SLICE);
    }
}

template <typename T, typename S>
__global__ void __launch_bounds__(S::THREADS, S::LEAST_BLOCKS)
    network_kernel(const T *__restrict__ in, T *__restrict__ out, const int nx, const int ny,
                   const Walk walk, const vh_border border) {
    using P = Packing<T>;
    using Lane = typename P::Lane;
    constexpr int RADIUS = S::WIDTH / 2;
    __shared__ Lane tiles[2][2][S::ROUNDS * S::THREADS];

    const Place place = place_of_block(walk);
    const int x0 = place.tile_x * S::LANES * P::VOXELS, y0 = S::DEEP ? place.tile_y * S::ROWS : 0;
    const int step = S::DEEP ? nx * ny : nx;
    const int64_t base = S::DEEP ? 0 : int64_t{place.tile_y} * nx * ny;
    in += base;

    int offsets[S::ROUNDS * P::VOXELS], raw[2][S::ROUNDS * P::VOXELS];
#pragma unroll
    for (int index = 0; index < S::ROUNDS * P::VOXELS; index++) {
        const int cell = index / P::VOXELS * S::THREADS + threadIdx.x;
        const int x = x0 + index % P::VOXELS * S::LANES + cell % S::PITCH - S::SLICE_COLUMNS / 2;
        const int y = y0 + cell / S::PITCH - S::SLICE_ROWS / 2;
        offsets[index] = cell < S::CELLS ? plane_offset(x, y, nx, ny, border) : 0;
    }
    const int inner_slices = border == VH_BORDER_CONSTANT ? 0 : walk.length - 1;
    const auto fetch = [&](int first) {
        if (static_cast<unsigned>(first) < inner_slices) {
            fetch_real_cells(in + int64_t{first} * step, offsets, raw[0]);
            fetch_real_cells(in + int64_t{first + 1} * step, offsets, raw[1]);
            return;
        }
        fetch_cells(in, first, walk.length, step, border, offsets, raw[0]);
        fetch_cells(in, first + 1, walk.length, step, border, offsets, raw[1]);
    };

    const int i = threadIdx.x % S::LANES, j = threadIdx.x / S::LANES * S::OWN_ROWS;
    bool inside[S::OWN_ROWS][P::VOXELS];
#pragma unroll
    for (int row = 0; row < S::OWN_ROWS; row++)
#pragma unroll
        for (int voxel = 0; voxel < P::VOXELS; voxel++)
            inside[row][voxel] = y0 + j + row < ny && x0 + voxel * S::LANES + i < nx;
    out += base + int64_t{place.first - 2 * RADIUS} * step + int64_t{y0 + j} * nx + x0 + i;

    vh_walk<Lane> states[S::OWN_ROWS] = {};
    const int outputs = place.end - place.first;
    fetch(place.first - RADIUS);
#pragma unroll S::TURNS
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
        for (int slice = 0; slice < 2; slice++, out = opaque(out + step)) {
            Lane sorted[S::OWN_ROWS][VH_MAX_SLICE];
            sort_slices<S>(tiles[turn][slice] + j * S::PITCH + i, sorted);
#pragma unroll
            for (int row = 0; row < S::OWN_ROWS; row++) {
                const Lane middle =
                    slice == 0 ? vh_walk_even(&states[row], sorted[row], S::WIDTH, S::SLICE)
                               : vh_walk_odd(&states[row], sorted[row], S::WIDTH, S::SLICE);
#pragma unroll
                for (int voxel = 0; voxel < P::VOXELS; voxel++)
                    if (inside[row][voxel] && static_cast<unsigned>(output + slice) < outputs)
                        (out + row * nx)[voxel * S::LANES] = P::unpack(middle, voxel);
            }
        }
    }
}

template <typename S>
vh_status run(vh_context *context, const vh_volume &in, int3, vh_border border, void *out) {
    VH_FOR_TYPE(in.type, T, {
        const auto kernel = network_kernel<T, S>;
        Walk walk = {vh_divide_up(in.nx, S::LANES * Packing<T>::VOXELS),
                     S::DEEP ? vh_divide_up(in.ny, S::ROWS) : in.nz, S::DEEP ? in.nz : in.ny, 0};
        VH_TRY(choose_segment(context, kernel, S::THREADS, S::WIDTH - 1, &walk));
        return launch(context, kernel, {walk.blocks(), S::THREADS}, static_cast<const T *>(in.data),
                      static_cast<T *>(out), static_cast<int>(in.nx), static_cast<int>(in.ny), walk,
                      border);
    });
}

template <int X, int Y, int Z> void try_shape(int3 width, MedianMethod *network) {
    if (width.x == X && width.y == Y && width.z == Z)
        *network = run<Shape<X, Y, Z>>;
}

} // namespace

MedianMethod median_by_network(const vh_volume &in, int3 width) {
    MedianMethod network = nullptr;
    try_shape<3, 3, 3>(width, &network);
    try_shape<3, 3, 1>(width, &network);
    try_shape<3, 1, 3>(width, &network);
    try_shape<1, 3, 3>(width, &network);
    try_shape<5, 5, 5>(width, &network);
    try_shape<5, 5, 3>(width, &network);
    try_shape<5, 5, 1>(width, &network);
    try_shape<7, 7, 1>(width, &network);
    return can_walk(in) ? network : nullptr;
}

} // namespace vh
