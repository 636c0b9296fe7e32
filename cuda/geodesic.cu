/* Geodesic labels (kernels/geodesic.h). A block relaxes one tile's paths in shared memory until
 * they stop changing, and queues for the next round the neighbouring tiles that it can improve. */
#include "launch.cuh"

#include <utility>

namespace vh {
namespace {

constexpr int THREADS = 512;
// The largest of the tiles below, with its halo.
constexpr int MAX_CELLS = 10 * 10 * 10;

struct Tiling {
    int64_t size[3], tiles[3];
    int tile[3], halo[3];

    explicit Tiling(const vh_volume &volume) : size{volume.nx, volume.ny, volume.nz} {
        const int flat = volume.nz == 1 ? 2 : volume.ny == 1 ? 1 : volume.nx == 1 ? 0 : -1;
        for (int axis = 0; axis < 3; axis++) {
            tile[axis] = flat < 0 ? 8 : axis == flat ? 1 : axis == (flat == 0) ? 32 : 16;
            halo[axis] = axis != flat;
            tiles[axis] = vh_divide_up(size[axis], tile[axis]);
        }
    }

    __device__ int width(int axis) const {
        return tile[axis] + 2 * halo[axis];
    }

    // The index of a voxel given from a tile's corner, or -1 outside the volume.
    __device__ int64_t voxel(int64_t number, const int (&at)[3]) const {
        const uint32_t row = static_cast<uint32_t>(number) / static_cast<uint32_t>(tiles[0]);
        const uint32_t layer = row / static_cast<uint32_t>(tiles[1]);
        const int64_t x = (number - row * tiles[0]) * tile[0] + at[0];
        const int64_t y = (row - layer * tiles[1]) * tile[1] + at[1];
        const int64_t z = int64_t{layer} * tile[2] + at[2];
        const bool inside = x >= 0 && x < size[0] && y >= 0 && y < size[1] && z >= 0 && z < size[2];
        return inside ? (z * size[1] + y) * size[0] + x : -1;
    }

    __device__ void place_thread(int (&at)[3]) const {
        at[0] = threadIdx.x % tile[0];
        at[1] = threadIdx.x / tile[0] % tile[1];
        at[2] = threadIdx.x / tile[0] / tile[1];
    }
};

struct Queue {
    uint32_t *tiles;
    uint32_t *length;
    uint32_t *rounds; // for each tile, the last round for which it was queued
    uint32_t round;

    __device__ void add(int64_t tile) const {
        if (atomicExch(&rounds[tile], round) != round)
            tiles[atomicAdd(length, 1)] = tile;
    }
};

__global__ void __launch_bounds__(THREADS)
    seed_kernel(const __grid_constant__ vh_geodesic geodesic, const Tiling tiling, uint64_t *paths,
                const Queue next) {
    int at[3];
    tiling.place_thread(at);
    const int64_t index = tiling.voxel(blockIdx.x, at);
    const uint64_t path = index < 0 ? VH_NO_PATH : vh_seed_path(&geodesic, index);
    if (index >= 0)
        paths[index] = path;
    if (__syncthreads_or(path != VH_NO_PATH) && threadIdx.x == 0)
        next.add(blockIdx.x);
}

/* Other blocks may be lowering the paths in the halo. A stale value is still a valid path, and the
 * block that lowers it queues this tile again. */
__global__ void __launch_bounds__(THREADS)
    relax_kernel(const __grid_constant__ vh_geodesic geodesic,
                 const __grid_constant__ Tiling tiling, const uint32_t *queued,
                 volatile uint64_t *paths, const Queue next) {
    __shared__ uint64_t near_paths[MAX_CELLS];
    __shared__ uint16_t near_levels[MAX_CELLS];
    __shared__ unsigned improvable; // a bit for each of the 27 tiles around this one
    const int64_t tile = queued[blockIdx.x];
    const int row = tiling.width(0), plane = row * tiling.width(1);
    for (int cell = threadIdx.x; cell < plane * tiling.width(2); cell += THREADS) {
        const int64_t index =
            tiling.voxel(tile, {cell % row - tiling.halo[0], cell % plane / row - tiling.halo[1],
                                cell / plane - tiling.halo[2]});
        near_paths[cell] = index < 0 ? VH_NO_PATH : paths[index];
        near_levels[cell] = index < 0 ? VH_CLOSED_LEVEL
                                      : static_cast<const uint16_t *>(geodesic.levels.data)[index];
    }
    if (threadIdx.x == 0)
        improvable = 0;
    __syncthreads();

    int at[3];
    tiling.place_thread(at);
    const int own =
        at[0] + tiling.halo[0] + (at[1] + tiling.halo[1]) * row + (at[2] + tiling.halo[2]) * plane;
    const int level = near_levels[own], moves = level == VH_CLOSED_LEVEL ? 0 : geodesic.move_count;
    const auto neighbour = [&](int move) {
        const int *by = geodesic.moves[move].by;
        return own + by[0] + by[1] * row + by[2] * plane;
    };
    const uint64_t limit = vh_path_limit(&geodesic), loaded = near_paths[own];
    uint64_t path = loaded;
    for (;;) {
        const uint64_t before = path;
        for (int move = 0; move < moves; move++) {
            const int cell = neighbour(move);
            if (near_paths[cell] < min(path, limit))
                path = min(path, vh_extend_path(&geodesic, near_paths[cell], move, level,
                                                near_levels[cell]));
        }
        if (!__syncthreads_or(path < before))
            break;
        near_paths[own] = path;
        __syncthreads();
    }
    if (path < loaded)
        paths[tiling.voxel(tile, at)] = path;

    for (int move = 0; path < limit && move < moves; move++) {
        const int cell = neighbour(move);
        if (near_levels[cell] == VH_CLOSED_LEVEL ||
            vh_extend_path(&geodesic, path, move, level, near_levels[cell]) >= near_paths[cell])
            continue;
        int side = 0;
        for (int axis = 2; axis >= 0; axis--) {
            const int to = at[axis] + geodesic.moves[move].by[axis];
            side = 3 * side + (to < 0 ? 0 : to < tiling.tile[axis] ? 1 : 2);
        }
        atomicOr(&improvable, 1U << side);
    }
    __syncthreads();
    const int side = threadIdx.x;
    if (side < 27 && improvable >> side & 1)
        next.add(tile + side % 3 - 1 +
                 (side / 3 % 3 - 1 + (side / 9 - 1) * tiling.tiles[1]) * tiling.tiles[0]);
}

__global__ void write_labels_kernel(const __grid_constant__ vh_geodesic geodesic,
                                    const uint64_t *paths, int32_t *out, uint32_t *overflowed) {
    const int64_t index = thread_index();
    if (index >= vh_voxel_count(&geodesic.levels))
        return;
    out[index] = vh_path_label(&geodesic, paths[index]);
    if (vh_path_overflowed(&geodesic, paths[index]))
        atomicOr(overflowed, 1);
}

} // namespace

vh_status geodesic_labels(vh_context *context, const vh_geodesic *geodesic, const vh_volume *out,
                          bool *overflowed) {
    const Tiling tiling(*out);
    const int64_t tiles = tiling.tiles[0] * tiling.tiles[1] * tiling.tiles[2];
    uint64_t *paths;
    uint32_t *queued, length;
    Queue next = {nullptr, nullptr, nullptr, 1};
    VH_TRY(scratch(context, vh_voxel_count(out), &paths));
    VH_TRY(scratch(context, tiles, &queued));
    VH_TRY(scratch(context, tiles, &next.tiles));
    VH_TRY(zeroed_scratch(context, 1, &next.length));
    VH_TRY(zeroed_scratch(context, tiles, &next.rounds));
    VH_TRY(launch(context, seed_kernel, {tiles, THREADS}, *geodesic, tiling, paths, next));
    for (;;) {
        VH_TRY(download(context, next.length, 1, &length));
        if (length == 0)
            break;
        VH_TRY(vh_progress(context, 0));
        VH_TRY(clear(context, next.length, 1));
        std::swap(queued, next.tiles);
        next.round++;
        VH_TRY(launch(context, relax_kernel, {length, THREADS}, *geodesic, tiling, queued, paths,
                      next));
    }
    VH_TRY(launch(context, write_labels_kernel, covering(vh_voxel_count(out)), *geodesic, paths,
                  static_cast<int32_t *>(out->data), next.length));
    VH_TRY(download(context, next.length, 1, &length));
    *overflowed = length;
    return VH_OK;
}

} // namespace vh
