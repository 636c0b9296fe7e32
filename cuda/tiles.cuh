// Blocks that own a tile, keep it with its halo in shared memory, and walk along one axis.
#pragma once

#include "launch.cuh"

namespace vh {

// Tiles cover x and a second axis; the walk along the third is cut into stretches.
struct Walk {
    int64_t tiles_x, tiles_y;
    int64_t length, stretch;

    int64_t blocks() const {
        return tiles_x * tiles_y * vh_divide_up(length, stretch);
    }
};

struct Place {
    int64_t tile_x, tile_y;
    int64_t first, end; // along the walk
};

__device__ inline Place place_of_block(const Walk &walk) {
    const unsigned tiles_x = walk.tiles_x, tiles_y = walk.tiles_y;
    const int64_t first = blockIdx.x / tiles_x / tiles_y * walk.stretch;
    return {blockIdx.x % tiles_x, blockIdx.x / tiles_x % tiles_y, first,
            min(first + walk.stretch, walk.length)};
}

// Every stretch repeats `lead_in` steps of the one before, but more stretches fill the GPU more
// evenly. Takes the cut whose waves of blocks end first.
template <typename Kernel>
vh_status cut_walk(vh_context *context, Kernel kernel, int threads, int lead_in, Walk *walk) {
    int resident = 0;
    VH_TRY(enter(context));
    VH_TRY(check(context,
                 cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0)));
    const int64_t slots = vh_max(1, resident * context->multiprocessors);
    const int64_t tiles = walk->tiles_x * walk->tiles_y;
    int64_t best_cost = INT64_MAX;
    for (int64_t waves = vh_divide_up(tiles, slots), last = waves + 8; waves < last; waves++) {
        const int64_t stretch = vh_divide_up(walk->length, waves * slots / tiles);
        const int64_t cost = waves * (stretch + lead_in + 2);
        if (cost < best_cost) {
            best_cost = cost;
            walk->stretch = stretch;
        }
    }
    return VH_OK;
}

// Offsets within a plane are 32-bit to save registers; larger planes take the general kernels.
inline bool has_small_planes(const vh_volume &volume) {
    return volume.nx * volume.ny <= INT32_MAX;
}

// Where in a plane the voxel at (x, y) comes from, or -1 for the constant 0. A thread works this
// out once for its cells of the tile, so the walk itself has no border logic.
__device__ inline int plane_offset(int64_t x, int64_t y, int64_t nx, int64_t ny, vh_border border) {
    x = vh_border_index(x, nx, border);
    y = vh_border_index(y, ny, border);
    return x < 0 || y < 0 ? -1 : static_cast<int>(y * nx + x);
}

} // namespace vh
