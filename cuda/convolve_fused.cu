/* A block walks its tile along z. It filters each plane along x, then y, in shared memory, while
 * the next plane is loading into registers. The sums along z stay in registers. */
#include "taps.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

constexpr int TILE_X = 64, TILE_Y = 32, THREADS = 512;
constexpr int COLUMN_OUTPUTS = TILE_X * TILE_Y / THREADS; /* per thread, along y */
constexpr int ROW_OUTPUTS = 8;                            /* per thread, along x */
constexpr int MAX_ROWS = TILE_Y + 2 * MAX_FUSED_RADIUS;

// An odd number of float4, so that eight rows start in different banks.
__host__ __device__ constexpr int pitch_for(int radius) {
    return (TILE_X + 2 * radius + 3) / 8 * 8 + 4;
}

constexpr int ROUNDS = (pitch_for(MAX_FUSED_RADIUS) * MAX_ROWS + THREADS - 1) / THREADS;

template <int RADIUS>
__device__ __forceinline__ void filter_rows(const float *tile, float *filtered, int rows,
                                            const Taps &taps) {
#pragma unroll
    for (int first = 0; first < MAX_ROWS; first += THREADS / 8) {
        const int row = first + threadIdx.x % 8 + threadIdx.x / 64 * 8;
        const int x = threadIdx.x / 8 % 8 * ROW_OUTPUTS;
        if (row >= rows)
            return;
        float sums[ROW_OUTPUTS];
        filter_line<RADIUS>(tile + row * pitch_for(RADIUS) + x, taps, sums);
        auto *to = reinterpret_cast<float4 *>(filtered + row * pitch_for(0) + x);
        to[0] = {sums[0], sums[1], sums[2], sums[3]};
        to[1] = {sums[4], sums[5], sums[6], sums[7]};
    }
}

template <int RADIUS>
__device__ __forceinline__ void filter_column(const float *column, const Taps &taps,
                                              float (&sums)[COLUMN_OUTPUTS]) {
#pragma unroll
    for (int position = 0; position < COLUMN_OUTPUTS + 2 * RADIUS; position++)
        add_to_sums<RADIUS>(sums, taps, position, column[position * pitch_for(0)]);
}

/* Up to a z radius of 3, the registers of two blocks fit a multiprocessor, which saves 10%. */
template <int RZ>
__global__ void __launch_bounds__(THREADS, RZ <= 3 ? 2 : 1)
    fused_kernel(const vh_volume in, float *__restrict__ out, const Walk walk, const Taps along_x,
                 const Taps along_y, const Taps along_z, const vh_border border) {
    __shared__ __align__(16) float tile[ROUNDS * THREADS];
    __shared__ __align__(16) float filtered[MAX_ROWS * pitch_for(0)];

    const Place place = place_of_block(walk);
    const int nx = in.nx, ny = in.ny, x0 = place.tile_x * TILE_X, y0 = place.tile_y * TILE_Y;
    const int pitch = pitch_for(along_x.radius), rows = TILE_Y + 2 * along_y.radius;
    int offsets[ROUNDS], raw[ROUNDS];
#pragma unroll
    for (int round = 0, i = threadIdx.x % pitch, j = threadIdx.x / pitch; round < ROUNDS; round++) {
        offsets[round] =
            j < rows && i < TILE_X + 2 * along_x.radius
                ? plane_offset(x0 + i - along_x.radius, y0 + j - along_y.radius, nx, ny, border)
                : -1;
        i += THREADS % pitch;
        j += THREADS / pitch + (i >= pitch);
        i -= i >= pitch ? pitch : 0;
    }
    const auto fetch = [&](int z) {
        VH_FOR_TYPE(
            in.type == VH_FLOAT32 ? VH_INT32 : in.type, T,
            fetch_cells(static_cast<const T *>(in.data), z, in.nz, nx * ny, border, offsets, raw));
    };

    const int i = threadIdx.x % TILE_X, j = threadIdx.x / TILE_X * COLUMN_OUTPUTS;
    const int outputs = x0 + i < nx ? ny - y0 - j : 0;
    out += (place.first * in.ny + y0 + j) * in.nx + x0 + i;
    float partial[COLUMN_OUTPUTS][2 * RZ + 1] = {};

    fetch(place.first - RZ);
    for (int z = place.first - RZ; z < place.end + RZ; z++) {
        make_floats(in.type, raw);
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            tile[round * THREADS + threadIdx.x] = __int_as_float(raw[round]);
        if (z + 1 < place.end + RZ)
            fetch(z + 1);
        __syncthreads();
        with_radius(along_x.radius, [&](auto radius) {
            filter_rows<decltype(radius)::value>(tile, filtered, rows, along_x);
        });
        __syncthreads();
        float values[COLUMN_OUTPUTS];
        with_radius(along_y.radius, [&](auto radius) {
            filter_column<decltype(radius)::value>(filtered + j * pitch_for(0) + i, along_y,
                                                   values);
        });

#pragma unroll
        for (int output = 0; output < COLUMN_OUTPUTS; output++)
            advance<RZ>(partial[output], along_z, values[output]);
        if (z < place.first + RZ)
            continue;
#pragma unroll
        for (int output = 0; output < COLUMN_OUTPUTS; output++)
            if (output < outputs)
                out[output * nx] = vh_canonical_nan(partial[output][2 * RZ]);
        out = opaque(out + nx * ny);
    }
}

} // namespace

vh_status convolve_fused(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                         vh_border border, float *out) {
    const int rz = static_cast<int>(kernels[2].radius);
    if (rz == 0)
        return convolve_flat(context, in, kernels, border, out);
    const auto kernel =
        with_radius<1>(rz, [](auto radius) { return fused_kernel<decltype(radius)::value>; });
    Walk walk = {vh_divide_up(in.nx, TILE_X), vh_divide_up(in.ny, TILE_Y), in.nz, 0};
    VH_TRY(choose_segment(context, kernel, THREADS, 2 * rz, &walk));
    return launch(context, kernel, {walk.blocks(), THREADS}, in, out, walk, taps_of(kernels[0]),
                  taps_of(kernels[1]), taps_of(kernels[2]), border);
}

} // namespace vh
