/* For short kernels, a block walks its tile along z, as in convolve_fused.cu. It computes the three
 * convolutions from shared passes, and takes their differences before anything is stored. The
 * tile's outermost voxels only serve those differences. Longer kernels take three whole volumes. */
#include "taps.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

constexpr int MAX_RADIUS = 6;
constexpr int TILE_X = 64, TILE_Y = 16, THREADS = 256;
constexpr int COLUMN_OUTPUTS = TILE_X * TILE_Y / THREADS; /* per thread, along y */
constexpr int ROW_OUTPUTS = 8;                            /* per thread, along x */
constexpr int MAX_ROWS = TILE_Y + 2 * MAX_RADIUS;
constexpr int PITCH = 76, FILTERED_PITCH = 68; // odd numbers of float4, against bank conflicts
constexpr int ROUNDS = (PITCH * MAX_ROWS + THREADS - 1) / THREADS;
static_assert(PITCH >= TILE_X + 2 * MAX_RADIUS && MAX_ROWS <= THREADS / 8);

/* The radius of `along` is one less than that of `across`. */
struct AxisTaps {
    Taps along, across;
};

template <int RADIUS>
__device__ __forceinline__ void filter_rows(const float *tile, float *along, float *across,
                                            int rows, const AxisTaps &taps) {
    const int row = threadIdx.x % 8 + threadIdx.x / 64 * 8, x = threadIdx.x / 8 % 8 * ROW_OUTPUTS;
    if (row >= rows)
        return;
    float sums[2][ROW_OUTPUTS];
#pragma unroll
    for (int position = 0; position < ROW_OUTPUTS + 2 * RADIUS; position += 4) {
        const float4 four = *reinterpret_cast<const float4 *>(tile + row * PITCH + x + position);
        const float values[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int index = 0; index < 4; index++) {
            add_to_sums<RADIUS - 1>(sums[0], taps.along, position + index - 1, values[index]);
            add_to_sums<RADIUS>(sums[1], taps.across, position + index, values[index]);
        }
    }
#pragma unroll
    for (int kind = 0; kind < 2; kind++) {
        auto *to = reinterpret_cast<float4 *>((kind ? across : along) + row * FILTERED_PITCH + x);
        to[0] = {sums[kind][0], sums[kind][1], sums[kind][2], sums[kind][3]};
        to[1] = {sums[kind][4], sums[kind][5], sums[kind][6], sums[kind][7]};
    }
}

template <int RADIUS>
__device__ __forceinline__ void filter_columns(const float *along, const float *across,
                                               const AxisTaps &taps,
                                               float (&sums)[3][COLUMN_OUTPUTS]) {
#pragma unroll
    for (int position = 0; position < COLUMN_OUTPUTS + 2 * RADIUS; position++) {
        const float value = across[position * FILTERED_PITCH];
        add_to_sums<RADIUS>(sums[0], taps.across, position, along[position * FILTERED_PITCH]);
        add_to_sums<RADIUS - 1>(sums[1], taps.along, position - 1, value);
        add_to_sums<RADIUS>(sums[2], taps.across, position, value);
    }
}

template <int RZ>
__global__ void __launch_bounds__(THREADS, RZ <= 2 ? 2 : 1)
    fused_kernel(const vh_volume in, float *__restrict__ out, const Walk walk,
                 const AxisTaps x_taps, const AxisTaps y_taps, const AxisTaps z_taps,
                 const vh_slope_matrix matrix) {
    __shared__ __align__(16) float tile[ROUNDS * THREADS];
    __shared__ __align__(16) float filtered[2][MAX_ROWS * FILTERED_PITCH];
    __shared__ float smoothed[2][TILE_Y][TILE_X];

    const Place place = place_of_block(walk);
    const int nx = in.nx, ny = in.ny, nz = in.nz;
    const int x0 = place.tile_x * (TILE_X - 2) - 1, y0 = place.tile_y * (TILE_Y - 2) - 1;
    const int rx = x_taps.across.radius, ry = y_taps.across.radius, rows = TILE_Y + 2 * ry;
    int offsets[ROUNDS], raw[ROUNDS];
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        const int cell = round * THREADS + threadIdx.x, i = cell % PITCH, j = cell / PITCH;
        offsets[round] = j < rows && i < TILE_X + 2 * rx
                             ? plane_offset(x0 + i - rx, y0 + j - ry, nx, ny, VH_BORDER_REFLECT)
                             : -1;
    }
    const auto fetch = [&](int z) {
        VH_FOR_TYPE(in.type == VH_FLOAT32 ? VH_INT32 : in.type, T,
                    fetch_cells(static_cast<const T *>(in.data), z, nz, nx * ny, VH_BORDER_REFLECT,
                                offsets, raw));
    };

    const int i = threadIdx.x % TILE_X, j = threadIdx.x / TILE_X * COLUMN_OUTPUTS;
    const int x = x0 + i, y = y0 + j;
    const bool has_outputs = i > 0 && i < TILE_X - 1 && x < nx;
    out += (int64_t{place.first} * ny + y) * nx + x;
    float for_x[COLUMN_OUTPUTS][2 * RZ + 1] = {}, for_y[COLUMN_OUTPUTS][2 * RZ + 1] = {};
    float for_z[COLUMN_OUTPUTS][2 * RZ - 1] = {}, earlier[COLUMN_OUTPUTS][2] = {};

    fetch(place.first - RZ);
    for (int z = place.first - 2 * RZ; z < place.end; z++) {
        make_floats(in.type, raw);
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            tile[round * THREADS + threadIdx.x] = __int_as_float(raw[round]);
        if (z + 1 < place.end)
            fetch(z + RZ + 1);
        __syncthreads();
        with_radius<1, MAX_RADIUS>(rx, [&](auto radius) {
            filter_rows<decltype(radius)::value>(tile, filtered[0], filtered[1], rows, x_taps);
        });
        __syncthreads();
        float values[3][COLUMN_OUTPUTS], rises[COLUMN_OUTPUTS];
        with_radius<1, MAX_RADIUS>(ry, [&](auto radius) {
            const int first = j * FILTERED_PITCH + i;
            filter_columns<decltype(radius)::value>(filtered[0] + first, filtered[1] + first,
                                                    y_taps, values);
        });
#pragma unroll
        for (int output = 0; output < COLUMN_OUTPUTS; output++) {
            advance<RZ>(for_x[output], z_taps.across, values[0][output]);
            advance<RZ>(for_y[output], z_taps.across, values[1][output]);
            advance<RZ - 1>(for_z[output], z_taps.along, values[2][output]);
            smoothed[0][j + output][i] = for_x[output][2 * RZ];
            smoothed[1][j + output][i] = for_y[output][2 * RZ];
            /* The shorter kernel is one slice ahead. At a face, a voxel is its own neighbour. */
            const float ahead = for_z[output][2 * RZ - 2], here = earlier[output][0];
            rises[output] = (z + 1 < nz ? ahead : here) - (z > 0 ? earlier[output][1] : here);
            earlier[output][1] = here;
            earlier[output][0] = ahead;
        }
        if (z < place.first)
            continue;
        __syncthreads();
#pragma unroll
        for (int output = 0; output < COLUMN_OUTPUTS; output++) {
            const int row = j + output;
            if (!has_outputs || row == 0 || row == TILE_Y - 1 || y + output >= ny)
                continue;
            out[output * nx] = vh_gradient_voxel(
                &matrix, smoothed[0][row][i + (x + 1 < nx)] - smoothed[0][row][i - (x > 0)],
                smoothed[1][row + (y + output + 1 < ny)][i] -
                    smoothed[1][row - (y + output > 0)][i],
                rises[output]);
        }
        out = opaque(out + nx * ny);
    }
}

bool can_fuse(const vh_volume &in, const vh_gradient_kernels &kernels) {
    for (int axis = 0; axis < 3; axis++)
        if (kernels.across[axis].radius > MAX_RADIUS ||
            kernels.along[axis].radius != kernels.across[axis].radius - 1)
            return false;
    return can_walk(in);
}

vh_status run_fused(vh_context *context, const vh_volume &in, const vh_gradient_kernels &kernels,
                    float *out) {
    AxisTaps taps[3];
    for (int axis = 0; axis < 3; axis++)
        taps[axis] = {taps_of(kernels.along[axis]), taps_of(kernels.across[axis])};
    const int rz = taps[2].across.radius;
    const auto kernel = with_radius<1, MAX_RADIUS>(
        rz, [](auto radius) { return fused_kernel<decltype(radius)::value>; });
    Walk walk = {vh_divide_up(in.nx, TILE_X - 2), vh_divide_up(in.ny, TILE_Y - 2), in.nz, 0};
    VH_TRY(choose_segment(context, kernel, THREADS, 2 * rz, &walk));
    return launch(context, kernel, {walk.blocks(), THREADS}, in, out, walk, taps[0], taps[1],
                  taps[2], kernels.matrix);
}

__global__ void difference_kernel(const vh_volume for_x, const float *__restrict__ for_y,
                                  const float *__restrict__ for_z, const vh_slope_matrix matrix,
                                  float *__restrict__ out) {
    const int64_t index = thread_index(), nx = for_x.nx, plane = nx * for_x.ny;
    if (index >= plane * for_x.nz)
        return;
    const int64_t row = vh_quotient(index, nx), z = vh_quotient(row, for_x.ny);
    const auto rise = [&](const float *values, int64_t at, int64_t length, int64_t step) {
        return values[index + (at + 1 < length ? step : 0)] - values[index - (at > 0 ? step : 0)];
    };
    out[index] = vh_gradient_voxel(
        &matrix, rise(static_cast<const float *>(for_x.data), index - row * nx, nx, 1),
        rise(for_y, row - z * for_x.ny, for_x.ny, nx), rise(for_z, z, for_x.nz, plane));
}

} // namespace

vh_status gradient(vh_context *context, const vh_volume *in, const vh_gradient_kernels *kernels,
                   const vh_volume *out) {
    auto *results = static_cast<float *>(out->data);
    if (can_fuse(*in, *kernels))
        return run_fused(context, *in, *kernels, results);
    vh_volume smoothed[3];
    VH_TRY(vh_convolve_for_gradient(context, vh_backend_cuda(), in, kernels, smoothed));
    return launch(context, difference_kernel, covering(vh_voxel_count(in)), smoothed[0],
                  static_cast<const float *>(smoothed[1].data),
                  static_cast<const float *>(smoothed[2].data), kernels->matrix, results);
}

} // namespace vh
