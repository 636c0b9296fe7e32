/* Convolution within slices. A warp walks its strip along y. It filters a few rows along x in
 * shared memory while the next few are loading. The sums along y stay in registers. */
#include "taps.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

constexpr int OUTPUTS = 4; /* per thread, along x */
constexpr int STRIP = WARP * OUTPUTS;
constexpr int ROWS = 4; /* rows in flight, enough to saturate memory bandwidth */

template <int RX, int RY>
__global__ void __launch_bounds__(WARP, RY <= MAX_FUSED_RADIUS ? 16
                                        : RY <= 12             ? 12
                                                               : 8)
    flat_kernel(const vh_volume in, float *__restrict__ out, const Walk walk, const Taps along_x,
                const Taps along_y, const vh_border border) {
    constexpr int ROUNDS = OUTPUTS + (RX != 0); /* One more holds the halo. */
    static_assert(2 * MAX_FLAT_RADIUS <= WARP);
    __shared__ __align__(16) float tile[ROWS][ROUNDS * WARP];

    const Place place = place_of_block(walk);
    const int nx = in.nx, x0 = place.tile_x * STRIP, x = x0 + threadIdx.x * OUTPUTS;
    const int64_t base = place.tile_y * in.nx * in.ny;
    int offsets[ROUNDS], raw[ROWS][ROUNDS];
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        const int cell = round * WARP + threadIdx.x;
        offsets[round] = cell < STRIP + 2 * along_x.radius
                             ? plane_offset(x0 + cell - along_x.radius, 0, nx, 1, border)
                             : 0;
    }
    const int inner_rows = border == VH_BORDER_CONSTANT ? 0 : max(in.ny - ROWS + 1, int64_t{0});
    const auto fetch = [&](int y) {
        VH_FOR_TYPE(in.type == VH_FLOAT32 ? VH_INT32 : in.type, T, {
            const T *rows = static_cast<const T *>(in.data) + base;
            if (static_cast<unsigned>(y) < inner_rows) {
                _Pragma("unroll") for (int row = 0; row < ROWS; row++)
                    fetch_real_cells(rows + int64_t{y + row} * nx, offsets, raw[row]);
                return;
            }
            _Pragma("unroll") for (int row = 0; row < ROWS; row++)
                fetch_cells(rows, y + row, in.ny, nx, border, offsets, raw[row]);
        });
    };

    out += base + (place.first - 2 * RY) * in.nx + x;
    float partial[OUTPUTS][2 * RY + 1] = {};
    fetch(place.first - RY);
    for (int y = place.first - 2 * RY; y < place.end;) {
        __syncwarp();
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            make_floats(in.type, raw[row]);
#pragma unroll
            for (int round = 0; round < ROUNDS; round++)
                tile[row][round * WARP + threadIdx.x] = __int_as_float(raw[row][round]);
        }
        if (y + ROWS < place.end)
            fetch(y + ROWS + RY);
        __syncwarp();
#pragma unroll 1
        for (int row = 0; row < ROWS; row++, y++, out += nx) {
            float sums[OUTPUTS];
            with_known_radius<RX>(along_x.radius, [&](auto radius) {
                filter_line<decltype(radius)::value>(tile[row] + threadIdx.x * OUTPUTS, along_x,
                                                     sums);
            });
#pragma unroll
            for (int output = 0; output < OUTPUTS; output++) {
                advance<RY>(partial[output], along_y, sums[output]);
                sums[output] = vh_canonical_nan(partial[output][2 * RY]);
            }
            if (y < place.first || y >= place.end)
                continue;
            if (x + OUTPUTS <= nx && reinterpret_cast<uintptr_t>(out) % sizeof(float4) == 0) {
                __stcs(reinterpret_cast<float4 *>(out), {sums[0], sums[1], sums[2], sums[3]});
                continue;
            }
#pragma unroll
            for (int output = 0; output < OUTPUTS; output++)
                if (x + output < nx)
                    out[output] = sums[output];
        }
    }
}

} // namespace

vh_status convolve_flat(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                        vh_border border, float *out) {
    const int ry = static_cast<int>(kernels[1].radius);
    const auto kernel = with_radius<0, MAX_FLAT_RADIUS>(ry, [&](auto radius) {
        constexpr int RY = decltype(radius)::value;
        if constexpr (RY <= MAX_FUSED_RADIUS)
            return flat_kernel<ANY_RADIUS, RY>;
        else
            return kernels[0].radius > 0 ? flat_kernel<RY, RY> : flat_kernel<0, RY>;
    });
    Walk walk = {vh_divide_up(in.nx, STRIP), in.nz, in.ny, 0};
    VH_TRY(choose_segment(context, kernel, WARP, 2 * ry, &walk));
    return launch(context, kernel, {walk.blocks(), WARP}, in, out, walk, taps_of(kernels[0]),
                  taps_of(kernels[1]), border);
}

} // namespace vh
