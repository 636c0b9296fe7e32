/* The median of any window, by bisection on the key. A thread needs no memory for its window, which
 * it reads from a shared tile or, if that would be too large, from global memory. */
#include "median.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256;

struct Window {
    int3 width;
    int3 tile;   // a block's outputs
    int3 haloed; // with the halo
    uint2 tiles; // along x and y
    vh_border border;
};

/* for_keys(visit) calls `visit` with every key of the window. */
template <typename ForKeys> __device__ int middle_key(int3 width, ForKeys for_keys) {
    int low = INT32_MAX, high = INT32_MIN;
    for_keys([&](int key) {
        low = min(low, key);
        high = max(high, key);
    });
    while (low < high) {
        const int middle = __hadd(low, high);
        int above = 0;
        for_keys([&](int key) { above += key > middle; });
        if (above > width.x * width.y * width.z / 2)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

template <typename T>
__device__ const T *row_at(const vh_volume &in, int64_t y, int64_t z, vh_border border) {
    const int64_t start = row_start(in, y, z, border);
    return start < 0 ? nullptr : static_cast<const T *>(in.data) + start;
}

template <typename T> __device__ int key_at(const T *row, int64_t x, int64_t nx, vh_border border) {
    x = vh_border_index(x, nx, border);
    return row && x >= 0 ? VH_KEY(T, row[x]) : 0;
}

template <typename T, bool TILED>
__global__ void __launch_bounds__(THREADS)
    bisect_kernel(const unsigned first_block, const vh_volume in, T *__restrict__ out,
                  const Window window) {
    const unsigned block = first_block + blockIdx.x;
    const int3 width = window.width, haloed = window.haloed;
    const int i = threadIdx.x % WARP, j = threadIdx.x / WARP % window.tile.y,
              k = threadIdx.x / WARP / window.tile.y;
    // The first corner of the block's halo.
    const int64_t x0 = int64_t{block % window.tiles.x} * WARP - width.x / 2;
    const int64_t y0 =
        int64_t{block / window.tiles.x % window.tiles.y} * window.tile.y - width.y / 2;
    const int64_t z0 =
        int64_t{block / window.tiles.x / window.tiles.y} * window.tile.z - width.z / 2;

    using Key = std::conditional_t<std::is_integral_v<T>, T, int>;
    extern __shared__ int storage[];
    Key *keys = reinterpret_cast<Key *>(storage);
    if (TILED) {
        for (int row = threadIdx.x / WARP; row < haloed.y * haloed.z; row += THREADS / WARP) {
            const T *from = row_at<T>(in, y0 + row % haloed.y, z0 + row / haloed.y, window.border);
            for (int cell = i; cell < haloed.x; cell += WARP)
                keys[row * haloed.x + cell] = key_at(from, x0 + cell, in.nx, window.border);
        }
        __syncthreads();
    }

    const int64_t x = x0 + width.x / 2 + i, y = y0 + width.y / 2 + j, z = z0 + width.z / 2 + k;
    if (x >= in.nx || y >= in.ny || z >= in.nz)
        return;
    const int key = middle_key(width, [&](auto visit) {
        for (int dz = 0; dz < width.z; dz++) {
            for (int dy = 0; dy < width.y; dy++) {
                if constexpr (TILED) {
                    const Key *row = keys + ((k + dz) * haloed.y + j + dy) * haloed.x + i;
                    visit(row[0]);
#pragma unroll 1
                    for (int dx = 1; dx < width.x; dx += 2) {
                        visit(row[dx]);
                        visit(row[dx + 1]);
                    }
                } else {
                    const T *row = row_at<T>(in, y0 + j + dy, z0 + k + dz, window.border);
                    for (int dx = 0; dx < width.x; dx++)
                        visit(key_at(row, x0 + i + dx, in.nx, window.border));
                }
            }
        }
    });
    out[(z * in.ny + y) * in.nx + x] = VH_FROM_KEY(T, key);
}

} // namespace

vh_status median_by_bisection(vh_context *context, const vh_volume &in, int3 width,
                              vh_border border, void *out) {
    const int3 tile = width.z > 1 ? make_int3(WARP, 4, 2) : make_int3(WARP, 8, 1);
    const int3 haloed = make_int3(tile.x + width.x - 1, tile.y + width.y - 1, tile.z + width.z - 1);
    const int64_t tiles_x = vh_divide_up(in.nx, tile.x), tiles_y = vh_divide_up(in.ny, tile.y);
    const Window window = {width, tile, haloed, make_uint2(tiles_x, tiles_y), border};
    const size_t tile_bytes = vh_type_size(in.type) * haloed.x * haloed.y * haloed.z;
    const bool tiled = tile_bytes <= SHARED_BYTES;
    const Grid grid = {tiles_x * tiles_y * vh_divide_up(in.nz, tile.z), THREADS,
                       tiled ? tile_bytes : 0};
    const int64_t passes = 8 * vh_type_size(in.type) + 1;
    const int64_t visits = passes * THREADS * width.x * width.y * width.z;
    VH_FOR_TYPE(in.type, T,
                return launch_in_parts(context,
                                       tiled ? bisect_kernel<T, true> : bisect_kernel<T, false>,
                                       grid, visits, in, static_cast<T *>(out), window));
}

} // namespace vh
