/* A block walks its tile along z. In each plane, a warp loads a few rows and filters them along x,
 * and then all filter along y, in shared memory. The sums along z stay in registers. */
#include "taps.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

constexpr int TILE_X = 64, TILE_Y = 32, THREADS = 512;
constexpr int COLUMN_OUTPUTS = TILE_X * TILE_Y / THREADS; /* per thread, along y */
constexpr int ROW_OUTPUTS = 8;                            /* per thread, along x */
constexpr int PLANES_AHEAD = 3;
constexpr int WARP_ROWS = WARP * ROW_OUTPUTS / TILE_X;

// An odd number of float4, so that neighbouring rows use different banks.
__host__ __device__ constexpr int pitch_for(int radius) {
    return (TILE_X + 2 * radius + 3) / 8 * 8 + 4;
}

/* Takes a warp's rows from `loaded` to `filtered`. */
template <int RADIUS>
__device__ __forceinline__ void filter_rows(const float *loaded, float *filtered,
                                            const Taps &taps) {
    const int lane = threadIdx.x % WARP;
    const int row = lane % 2 + lane / 16 * 2, x = lane / 2 % 8 * ROW_OUTPUTS;
    float sums[ROW_OUTPUTS];
    filter_line<RADIUS>(loaded + row * pitch_for(RADIUS) + x, taps, sums);
    auto *to = reinterpret_cast<float4 *>(filtered + row * pitch_for(0) + x);
    to[0] = {sums[0], sums[1], sums[2], sums[3]};
    to[1] = {sums[4], sums[5], sums[6], sums[7]};
}

template <int RADIUS>
__device__ __forceinline__ void filter_column(const float *column, const Taps &taps,
                                              float (&sums)[COLUMN_OUTPUTS]) {
#pragma unroll
    for (int position = 0; position < COLUMN_OUTPUTS + 2 * RADIUS; position++)
        add_to_sums<RADIUS>(sums, taps, position, column[position * pitch_for(0)]);
}

/* RXY is the radius along x and y, or ANY_RADIUS. With small radii, the registers of two blocks fit
 * a multiprocessor. */
template <int RXY, int RZ>
__global__ void __launch_bounds__(THREADS, RZ <= 2 ? 2 : 1)
    fused_kernel(const vh_volume in, float *__restrict__ out, const Walk walk, const Taps along_x,
                 const Taps along_y, const Taps along_z, const vh_border border) {
    constexpr int MOST = RXY == ANY_RADIUS ? MAX_FUSED_RADIUS : RXY;
    constexpr int ROW_WARPS = (TILE_Y + 2 * MOST + WARP_ROWS - 1) / WARP_ROWS;
    constexpr int ROUNDS = (WARP_ROWS * pitch_for(MOST) + WARP - 1) / WARP;
    __shared__ __align__(16) float loaded[ROW_WARPS][ROUNDS * WARP];
    /* With two of these, a plane needs only one barrier. */
    __shared__ __align__(16) float filtered[2][ROW_WARPS * WARP_ROWS * pitch_for(0)];

    const Place place = place_of_block(walk);
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int nx = in.nx, ny = in.ny, x0 = place.tile_x * TILE_X, y0 = place.tile_y * TILE_Y;
    const int rx = RXY == ANY_RADIUS ? along_x.radius : RXY, pitch = pitch_for(rx);
    const bool has_rows = warp * WARP_ROWS < TILE_Y + 2 * along_y.radius;
    int offsets[ROUNDS], raw[ROUNDS];
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) { /* Spare cells repeat the last real one. */
        const int cell = min(round * WARP + lane, WARP_ROWS * pitch - 1);
        const int x = x0 + min(cell % pitch, TILE_X + 2 * rx - 1) - rx;
        offsets[round] =
            plane_offset(x, y0 + warp * WARP_ROWS + cell / pitch - along_y.radius, nx, ny, border);
    }
    const int inner_planes = border == VH_BORDER_CONSTANT ? 0 : in.nz;
    const auto fetch = [&](int z) {
        VH_FOR_TYPE(in.type == VH_FLOAT32 ? VH_INT32 : in.type, T, {
            const T *planes = static_cast<const T *>(in.data);
            if (static_cast<unsigned>(z) < inner_planes)
                fetch_real_cells(planes + int64_t{z} * (nx * ny), offsets, raw);
            else
                fetch_cells(planes, z, in.nz, nx * ny, border, offsets, raw);
        });
    };

    const int i = threadIdx.x % TILE_X, j = threadIdx.x / TILE_X * COLUMN_OUTPUTS;
    const int outputs = x0 + i < nx ? ny - y0 - j : 0;
    out += (place.first * in.ny + y0 + j) * in.nx + x0 + i;
    float partial[COLUMN_OUTPUTS][2 * RZ + 1] = {};

    /* Registers hold only one plane, which is too little in flight. So the last warps, which have
     * no rows, bring later planes into the cache. */
    const int bytes = voxel_bytes(in.type), sector = THREADS - 1 - threadIdx.x;
    const int64_t plane_bytes = int64_t{nx * ny} * bytes;
    const char *later =
        static_cast<const char *>(in.data) +
        int64_t{min(y0 + sector / 4, ny - 1) * nx + min(x0 + sector % 4 * TILE_X / 4, nx - 1)} *
            bytes;
    const unsigned read_end = sector < 4 * TILE_Y ? min(int64_t{place.end} + RZ, in.nz) : 0;

    if (has_rows)
        fetch(place.first - RZ);
    for (int z = place.first - RZ; z < place.end + RZ; z++) {
        float *rows = filtered[z & 1];
        if (has_rows) {
            make_floats(in.type, raw);
#pragma unroll
            for (int round = 0; round < ROUNDS; round++)
                loaded[warp][round * WARP + lane] = __int_as_float(raw[round]);
            if (z + 1 < place.end + RZ)
                fetch(z + 1);
            __syncwarp();
            with_known_radius<RXY>(rx, [&](auto radius) {
                filter_rows<decltype(radius)::value>(
                    loaded[warp], rows + warp * WARP_ROWS * pitch_for(0), along_x);
            });
        } else if (static_cast<unsigned>(z + PLANES_AHEAD) < read_end) {
            prefetch(later + (z + PLANES_AHEAD) * plane_bytes);
        }
        __syncthreads();
        float values[COLUMN_OUTPUTS];
        with_known_radius<RXY>(along_y.radius, [&](auto radius) {
            filter_column<decltype(radius)::value>(rows + j * pitch_for(0) + i, along_y, values);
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
    const bool is_cube = kernels[0].radius == rz && kernels[1].radius == rz;
    const auto kernel = with_radius<1>(rz, [&](auto radius) {
        constexpr int RZ = decltype(radius)::value;
        return is_cube ? fused_kernel<RZ, RZ> : fused_kernel<ANY_RADIUS, RZ>;
    });
    Walk walk = {vh_divide_up(in.nx, TILE_X), vh_divide_up(in.ny, TILE_Y), in.nz, 0};
    VH_TRY(choose_segment(context, kernel, THREADS, 2 * rz, &walk));
    return launch(context, kernel, {walk.blocks(), THREADS}, in, out, walk, taps_of(kernels[0]),
                  taps_of(kernels[1]), taps_of(kernels[2]), border);
}

} // namespace vh
