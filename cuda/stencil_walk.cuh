/* Runs a stencil function with a radius of 1 at nearly the speed of a copy. A block walks its tile
 * along z, and loads the next plane while it computes. A thread keeps the neighbourhood of a group
 * of voxels in registers, so the compiler shares whatever their results have in common. */
#pragma once

#include "tiles.cuh"

namespace vh {
namespace walking {

constexpr int TILE_X = 64, TILE_Y = 16, GROUP_X = 4, GROUP_Y = 2;
constexpr int THREADS = TILE_X / GROUP_X * (TILE_Y / GROUP_Y);
constexpr int PITCH = TILE_X + 4, ROUNDS = (PITCH * (TILE_Y + 2) + THREADS - 1) / THREADS;
constexpr int UNROLLED_PLANES = 4; /* It is even, as two buffers take turns. */
constexpr int ROW = GROUP_X + 2, PLANE = ROW * (GROUP_Y + 2);

/* Drops the oldest of three planes, and adds the group's part of the tile. */
__device__ __forceinline__ void shift_in(const float *corner, float (&around)[3 * PLANE]) {
#pragma unroll
    for (int index = 0; index < 2 * PLANE; index++)
        around[index] = around[index + PLANE];
#pragma unroll
    for (int row = 0; row < GROUP_Y + 2; row++) {
        const float4 four = *reinterpret_cast<const float4 *>(corner + row * PITCH);
        const float2 two = *reinterpret_cast<const float2 *>(corner + row * PITCH + 4);
        const float values[ROW] = {four.x, four.y, four.z, four.w, two.x, two.y};
#pragma unroll
        for (int column = 0; column < ROW; column++)
            around[2 * PLANE + row * ROW + column] = values[column];
    }
}

template <typename Function, typename T, bool ALIGNED>
__global__ void __launch_bounds__(THREADS, 5)
    kernel(const vh_volume in, const Walk walk,
           const __grid_constant__ typename Function::Parameters how, float *__restrict__ out) {
    __shared__ __align__(16) float tiles[2][ROUNDS * THREADS];

    const Place place = place_of_block(walk);
    const int nx = in.nx, ny = in.ny, nz = in.nz;
    const int x0 = place.tile_x * TILE_X, y0 = place.tile_y * TILE_Y;
    /* One voxel beyond a face, the reflection is the nearest voxel. */
    unsigned offsets[ROUNDS];
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        const int cell = round * THREADS + threadIdx.x;
        offsets[round] =
            plane_offset(x0 + min(cell % PITCH, TILE_X + 1) - 1,
                         y0 + min(cell / PITCH, TILE_Y + 1) - 1, nx, ny, VH_BORDER_NEAREST);
    }
    std::conditional_t<std::is_integral_v<T>, int, float> raw[ROUNDS];
    const auto fetch = [&](int z) {
        const T *plane =
            opaque(static_cast<const T *>(in.data) + int64_t{min(max(z, 0), nz - 1)} * (nx * ny));
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            raw[round] = __ldg(plane + offsets[round]);
    };

    const int i = threadIdx.x % (TILE_X / GROUP_X) * GROUP_X;
    const int j = threadIdx.x / (TILE_X / GROUP_X) * GROUP_Y;
    float around[3 * PLANE] = {};
    const auto advance_to = [&](int z, float *tile) {
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            tile[round * THREADS + threadIdx.x] = raw[round];
        fetch(z + 1);
        __syncthreads();
        shift_in(tile + j * PITCH + i, around);
    };

    const int columns = nx - x0 - i, rows = columns > 0 ? ny - y0 - j : 0;
    out += (int64_t{place.first} * ny + y0 + j) * nx + x0 + i;
    fetch(place.first - 1);
    advance_to(place.first - 1, tiles[0]);
    advance_to(place.first, tiles[1]);
#pragma unroll 1
    for (int first = place.first;; first += UNROLLED_PLANES) {
#pragma unroll
        for (int step = 0; step < UNROLLED_PLANES; step++) {
            if (first + step >= place.end)
                return;
            advance_to(first + step + 1, tiles[step % 2]);
            float results[GROUP_Y][GROUP_X];
#pragma unroll
            for (int index = 0; index < GROUP_Y * GROUP_X; index++) {
                const int row = index / GROUP_X, column = index % GROUP_X;
                float &result = results[row][column];
                result = Function::voxel(
                    how, {around + PLANE + (row + 1) * ROW + column + 1, ROW, PLANE});
                /* If it moved into the branch that stores it, nothing would be shared. */
                asm volatile("" ::"f"(result));
            }
#pragma unroll
            for (int row = 0; row < GROUP_Y; row++) {
                const float *own = results[row];
                if (ALIGNED && row < rows)
                    *reinterpret_cast<float4 *>(out + row * nx) = {own[0], own[1], own[2], own[3]};
#pragma unroll
                for (int column = 0; column < GROUP_X; column++)
                    if (!ALIGNED && row < rows && column < columns)
                        out[row * nx + column] = own[column];
            }
            out = opaque(out + nx * ny);
        }
    }
}

} // namespace walking

/* The volume must pass can_walk. */
template <typename Function>
vh_status walk_stencil(vh_context *context, const vh_volume &in,
                       const typename Function::Parameters &how, float *out) {
    const bool is_aligned =
        in.nx % 4 == 0 && reinterpret_cast<uintptr_t>(out) % sizeof(float4) == 0;
    decltype(&walking::kernel<Function, float, true>) kernel;
    VH_FOR_TYPE(in.type, T,
                kernel = is_aligned ? walking::kernel<Function, T, true>
                                    : walking::kernel<Function, T, false>);
    Walk walk = {vh_divide_up(in.nx, walking::TILE_X), vh_divide_up(in.ny, walking::TILE_Y), in.nz,
                 0};
    VH_TRY(choose_segment(context, kernel, walking::THREADS, 0, &walk));
    return launch(context, kernel, {walk.blocks(), walking::THREADS}, in, walk, how, out);
}

} // namespace vh
