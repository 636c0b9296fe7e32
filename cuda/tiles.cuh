/* These helpers are for blocks that keep a tile and its halo in shared memory, and walk along one
 * axis. */
#pragma once

#include "launch.cuh"

namespace vh {

/* Tiles cover x and a second axis. The walk along the third axis is split into segments. */
struct Walk {
    int64_t tiles_x, tiles_y;
    int64_t length, segment;

    int64_t blocks() const {
        return tiles_x * tiles_y * vh_divide_up(length, segment);
    }
};

struct Place {
    int tile_x, tile_y;
    int first, end; // along the walk
};

__device__ inline Place place_of_block(const Walk &walk) {
    const unsigned tiles_x = walk.tiles_x, tiles_y = walk.tiles_y;
    Place place;
    place.tile_x = blockIdx.x % tiles_x;
    place.tile_y = blockIdx.x / tiles_x % tiles_y;
    place.first = blockIdx.x / tiles_x / tiles_y * walk.segment;
    place.end = min(place.first + walk.segment, walk.length);
    return place;
}

/* Chooses the segment length with the least estimated time. Every segment repeats `lead_in` steps
 * of the previous one, but more segments fill the GPU more evenly. */
template <typename Kernel>
vh_status choose_segment(vh_context *context, Kernel kernel, int threads, int lead_in, Walk *walk) {
    int resident = 0;
    VH_TRY(on_stream(context, [&] {
        return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0);
    }));
    const int64_t slots = vh_max(1, resident * context->multiprocessors);
    const int64_t tiles = walk->tiles_x * walk->tiles_y;
    int64_t best_cost = INT64_MAX;
    for (int64_t waves = vh_divide_up(tiles, slots), last = waves + 8; waves < last; waves++) {
        const int64_t segment = vh_divide_up(walk->length, waves * slots / tiles);
        const int64_t cost = waves * (segment + lead_in + 2);
        if (cost < best_cost) {
            best_cost = cost;
            walk->segment = segment;
        }
    }
    return VH_OK;
}

// Coordinates, and offsets within a plane, are 32-bit to save registers and instructions. Volumes
// with larger planes take the general kernels.
inline bool can_walk(const vh_volume &volume) {
    return vh_max(volume.nx * volume.ny, volume.nz) <= INT32_MAX / 2;
}

/* Returns the offset of (x, y) in a plane under the border rule, or -1 for the constant 0. A thread
 * computes this once for its cells of the tile, so the walk has no border logic. */
__device__ inline int plane_offset(int x, int y, int nx, int ny, vh_border border) {
    if (static_cast<unsigned>(x) >= nx || static_cast<unsigned>(y) >= ny) {
        x = vh_border_index(x, nx, border);
        y = vh_border_index(y, ny, border);
        if (x < 0 || y < 0)
            return -1;
    }
    return y * nx + x;
}

__device__ inline int voxel_bytes(vh_type type) {
    VH_FOR_TYPE(type, T, return sizeof(T));
}

/* Hides a pointer's origin from the compiler, which would otherwise recompute the 64-bit sum for
 * every offset, with five instructions instead of one. */
template <typename T> __device__ __forceinline__ T *opaque(T *pointer) {
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* Does what fetch_cells does, for a plane of the image and offsets that are not -1. */
template <typename T, int CELLS>
__device__ __forceinline__ void fetch_real_cells(const T *plane, const int (&offsets)[CELLS],
                                                 int (&raw)[CELLS]) {
    using Bits = std::conditional_t<std::is_integral_v<T>, T, int>;
    const Bits *cells = opaque(reinterpret_cast<const Bits *>(plane));
#pragma unroll
    for (int cell = 0; cell < CELLS; cell++)
        raw[cell] = __ldg(cells + offsets[cell]);
}

/* Starts loading a thread's cells from the plane at `index`, which may be in the border. Floats are
 * loaded as their bits, since any conversion here would make the thread wait for the load. */
template <typename T, int CELLS>
__device__ __forceinline__ void fetch_cells(const T *planes, int index, int plane_count, int step,
                                            vh_border border, const int (&offsets)[CELLS],
                                            int (&raw)[CELLS]) {
    using Bits = std::conditional_t<std::is_integral_v<T>, T, int>;
    if (static_cast<unsigned>(index) >= plane_count)
        index = vh_border_index(index, plane_count, border);
#pragma unroll
    for (int cell = 0; cell < CELLS; cell++)
        raw[cell] = 0;
    if (index < 0)
        return;
    const Bits *plane = opaque(reinterpret_cast<const Bits *>(planes) + int64_t{index} * step);
#pragma unroll
    for (int cell = 0; cell < CELLS; cell++)
        if (offsets[cell] >= 0)
            raw[cell] = __ldg(plane + offsets[cell]);
}

} // namespace vh
