/* Geodesic labels (kernels/geodesic.h). A block relaxes one tile's paths in shared memory until
 * they stop changing, and queues the neighbouring tiles that it can improve. Each round takes the
 * tiles with the cheapest offers, since a dear path is likely to be replaced later. */
#include "launch.cuh"

#include <utility>

namespace vh {
namespace {

constexpr int THREADS = 512;
constexpr int SAMPLES = 256;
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

struct List {
    uint32_t *tiles, *length;

    __device__ void add(int64_t tile) const {
        tiles[atomicAdd(length, 1)] = tile;
    }
};

struct Queue {
    List waiting;
    uint64_t *offers; // for each tile: the cheapest path that waits to enter it, or VH_NO_PATH

    __device__ void offer(int64_t tile, uint64_t path) const {
        if (atomicMin(reinterpret_cast<unsigned long long *>(offers + tile), path) == VH_NO_PATH)
            waiting.add(tile);
    }
};

/* Takes the offer of that rank among samples of the waiting tiles, and empties the other lists. */
__global__ void __launch_bounds__(SAMPLES)
    bound_kernel(const Queue queue, uint32_t length, int rank, uint64_t *bound, const List due,
                 const List deferred) {
    __shared__ uint64_t samples[SAMPLES];
    const uint64_t own =
        queue.offers[queue.waiting.tiles[uint64_t{length} * threadIdx.x / SAMPLES]];
    samples[threadIdx.x] = own;
    __syncthreads();
    int before = 0;
    for (int other = 0; other < SAMPLES; other++)
        before += samples[other] < own || (samples[other] == own && other < threadIdx.x);
    if (before != min(rank, SAMPLES - 1))
        return;
    *bound = rank < SAMPLES ? own : VH_NO_PATH;
    *due.length = *deferred.length = 0;
}

__global__ void divide_kernel(const Queue queue, uint32_t length, const uint64_t *bound,
                              const List due, const List deferred) {
    if (thread_index() >= length)
        return;
    const uint32_t tile = queue.waiting.tiles[thread_index()];
    if (queue.offers[tile] > *bound) {
        deferred.add(tile);
        return;
    }
    queue.offers[tile] = VH_NO_PATH;
    due.add(tile);
}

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
        next.offer(blockIdx.x, 0);
}

/* A tile and its halo. Paths stop at the limit here, so that extending one cannot overflow. */
struct Cells {
    uint64_t paths[MAX_CELLS];
    uint16_t levels[MAX_CELLS];
    unsigned long long offers[27]; // to the tiles around this one
};

/* Other blocks may be lowering the paths in the halo. A stale value is still a valid path, and the
 * block that lowers it queues this tile again. */
__device__ void load_cells(const vh_geodesic &geodesic, const Tiling &tiling, int64_t tile,
                           const volatile uint64_t *paths, Cells &cells) {
    const int row = tiling.width(0), plane = row * tiling.width(1);
#pragma unroll
    for (int first = 0; first < MAX_CELLS; first += THREADS) {
        const int cell = first + threadIdx.x;
        if (cell >= plane * tiling.width(2))
            break;
        const int64_t index =
            tiling.voxel(tile, {cell % row - tiling.halo[0], cell % plane / row - tiling.halo[1],
                                cell / plane - tiling.halo[2]});
        cells.paths[cell] = min(index < 0 ? VH_NO_PATH : paths[index], vh_path_limit(&geodesic));
        cells.levels[cell] = index < 0 ? VH_CLOSED_LEVEL
                                       : static_cast<const uint16_t *>(geodesic.levels.data)[index];
    }
    if (threadIdx.x < 27)
        cells.offers[threadIdx.x] = VH_NO_PATH;
}

/* A thread's voxel. It keeps the costs of up to MOVES moves in registers; a move that does not
 * exist leads to the voxel itself. */
template <int MOVES> struct Voxel {
    int at[3], cell, neighbours[MOVES];
    uint32_t costs[MOVES];

    __device__ Voxel(const vh_geodesic &geodesic, const Tiling &tiling, const Cells &cells) {
        const int row = tiling.width(0), plane = row * tiling.width(1);
        tiling.place_thread(at);
        cell = at[0] + tiling.halo[0] + (at[1] + tiling.halo[1]) * row +
               (at[2] + tiling.halo[2]) * plane;
        const int level = cells.levels[cell];
#pragma unroll
        for (int move = 0; move < MOVES; move++) {
            const int *by = geodesic.moves[move].by;
            const int to =
                move < geodesic.move_count ? cell + by[0] + by[1] * row + by[2] * plane : cell;
            const bool is_open = level != VH_CLOSED_LEVEL && cells.levels[to] != VH_CLOSED_LEVEL;
            neighbours[move] = is_open ? to : cell;
            costs[move] = is_open ? vh_move_cost(&geodesic, move, level, cells.levels[to]) : 0;
        }
    }

    __device__ uint64_t extend(const vh_geodesic &geodesic, uint64_t path, int move) const {
        return path + uint64_t{costs[move]} * (1U << geodesic.label_bits);
    }
};

/* Records the voxel's offers to the halo. One that passes the limit counts too, so that the
 * overflow is seen. */
template <int MOVES>
__device__ void make_offers(const vh_geodesic &geodesic, const Tiling &tiling,
                            const Voxel<MOVES> &own, uint64_t path, Cells &cells) {
#pragma unroll
    for (int move = 0; move < MOVES; move++) {
        const uint64_t offer = own.extend(geodesic, path, move),
                       held = cells.paths[own.neighbours[move]];
        if (offer >= held && held < vh_path_limit(&geodesic))
            continue;
        int side = 0;
        for (int axis = 2; axis >= 0; axis--) {
            const int to = own.at[axis] + geodesic.moves[move].by[axis];
            side = 3 * side + (to < 0 ? 0 : to < tiling.tile[axis] ? 1 : 2);
        }
        if (side != 13)
            atomicMin(&cells.offers[side], offer);
    }
}

template <int MOVES>
__device__ void relax_tile(const vh_geodesic &geodesic, const Tiling &tiling, int64_t tile,
                           volatile uint64_t *paths, Cells &cells) {
    const Voxel<MOVES> own(geodesic, tiling, cells);
    const uint64_t limit = vh_path_limit(&geodesic), loaded = cells.paths[own.cell];
    uint64_t path = loaded;
    for (;;) {
        const uint64_t before = path;
#pragma unroll
        for (int move = 0; move < MOVES; move++)
            path = min(path, own.extend(geodesic, cells.paths[own.neighbours[move]], move));
        if (!__syncthreads_or(path < before))
            break;
        if (path < before)
            cells.paths[own.cell] = path;
        __syncthreads();
    }
    bool overflows = false;
#pragma unroll
    for (int move = 0; move < MOVES; move++)
        overflows |= path == limit && cells.paths[own.neighbours[move]] < limit;
    if (path < loaded || overflows)
        paths[tiling.voxel(tile, own.at)] = path;
    const bool is_seed = path >> geodesic.label_bits == 0;
    if (path < loaded || is_seed)
        make_offers(geodesic, tiling, own, path, cells);
}

template <int MOVES>
__global__ void __launch_bounds__(THREADS, MOVES <= 8 ? 2 : 1)
    relax_kernel(const __grid_constant__ vh_geodesic geodesic,
                 const __grid_constant__ Tiling tiling, const List due, volatile uint64_t *paths,
                 const Queue next) {
    __shared__ Cells cells;
    for (int64_t index = blockIdx.x; index < *due.length; index += gridDim.x) {
        const int64_t tile = due.tiles[index];
        load_cells(geodesic, tiling, tile, paths, cells);
        __syncthreads();
        relax_tile<MOVES>(geodesic, tiling, tile, paths, cells);
        __syncthreads();
        const int side = threadIdx.x;
        if (side < 27 && cells.offers[side] != VH_NO_PATH)
            next.offer(tile + side % 3 - 1 +
                           (side / 3 % 3 - 1 + (side / 9 - 1) * tiling.tiles[1]) * tiling.tiles[0],
                       cells.offers[side]);
    }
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
    uint64_t *paths, *bound;
    Queue queue;
    List due, deferred;
    VH_TRY(scratch(context, vh_voxel_count(out), &paths));
    VH_TRY(scratch(context, 1, &bound));
    for (List *list : {&queue.waiting, &due, &deferred}) {
        VH_TRY(scratch(context, tiles, &list->tiles));
        VH_TRY(zeroed_scratch(context, 1, &list->length));
    }
    VH_TRY(scratch(context, tiles, &queue.offers));
    VH_TRY(clear(context, queue.offers, tiles, 0xff));
    VH_TRY(launch(context, seed_kernel, {tiles, THREADS}, *geodesic, tiling, paths, queue));
    const auto relax = geodesic->move_count <= 6   ? relax_kernel<6>
                       : geodesic->move_count <= 8 ? relax_kernel<8>
                                                   : relax_kernel<26>;
    uint32_t length;
    for (;;) {
        VH_TRY(download(context, queue.waiting.length, 1, &length));
        if (length == 0)
            break;
        VH_TRY(vh_progress(context, 0));
        /* Smaller rounds repeat less work, but leave more of the GPU idle. */
        const int64_t wanted = vh_max(length / 4, 8 * context->multiprocessors);
        const int rank = static_cast<int>(wanted >= length ? SAMPLES : wanted * SAMPLES / length);
        VH_TRY(
            launch(context, bound_kernel, {1, SAMPLES}, queue, length, rank, bound, due, deferred));
        VH_TRY(
            launch(context, divide_kernel, covering(length), queue, length, bound, due, deferred));
        std::swap(queue.waiting, deferred);
        VH_TRY(launch(context, relax, {vh_min(wanted, length), THREADS}, *geodesic, tiling, due,
                      paths, queue));
    }
    VH_TRY(launch(context, write_labels_kernel, covering(vh_voxel_count(out)), *geodesic, paths,
                  static_cast<int32_t *>(out->data), queue.waiting.length));
    VH_TRY(download(context, queue.waiting.length, 1, &length));
    *overflowed = length;
    return VH_OK;
}

} // namespace vh
