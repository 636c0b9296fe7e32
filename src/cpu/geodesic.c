/* Geodesic labels (kernels/geodesic.h). A thread runs Dijkstra's algorithm on a copy of one tile,
 * which fits its cache, and sends each neighbouring tile the cheapest path that enters it. Tiles
 * with the cheapest incoming paths go first, so few voxels are processed twice. */
#include "cpu/radix_heap.h"
#include "cpu/tiles.h"

#include <stdatomic.h>

enum { TILE = 16, FLAT_TILE = 64, SIDES = 27, OWN_SIDE = SIDES / 2 };

/* A thread's copy of a tile, in a halo of one voxel. */
typedef struct __attribute__((aligned(64))) tile_copy {
    uint64_t *paths;
    uint16_t *levels;
    vh_heap heap;
} tile_copy;

typedef struct visit {
    uint64_t incoming;
    int64_t tile;
} visit;

typedef struct geodesic_work {
    const vh_geodesic *geodesic;
    vh_tiling tiling;
    int halo[3], width[3], cells;
    int move_offsets[SIDES]; /* each move, in cells */
    uint8_t *sides;    /* for each cell: which of the 27 tiles around this one it belongs to */
    int32_t *boundary; /* the tile's cells that have a neighbour in the halo */
    int boundary_count;
    _Atomic uint64_t *paths;
    _Atomic uint64_t *incoming_paths; /* for each tile: VH_NO_PATH unless it needs a visit */
    bool *has_new_seeds;
    visit *visits;
    tile_copy *copies;
    int32_t *out;
    atomic_bool overflowed;
} geodesic_work;

static void seed_tile(void *shared, int64_t tile, int worker) {
    const geodesic_work *work = shared;
    const int64_t *size = work->tiling.size;
    const vh_tile box = vh_tile_at(&work->tiling, tile);
    uint64_t least = VH_NO_PATH;
    for (int64_t z = box.start[2]; z < box.start[2] + box.length[2]; z++) {
        for (int64_t y = box.start[1]; y < box.start[1] + box.length[1]; y++) {
            const int64_t first = (z * size[1] + y) * size[0] + box.start[0];
            for (int64_t index = first; index < first + box.length[0]; index++) {
                const uint64_t path = vh_seed_path(work->geodesic, index);
                atomic_init(&work->paths[index], path);
                VH_LOWER_TO(least, path);
            }
        }
    }
    atomic_init(&work->incoming_paths[tile], least);
    work->has_new_seeds[tile] = least != VH_NO_PATH;
}

/* Other threads may be lowering the paths in the halo. A stale value is still a valid path, and the
 * thread that lowers it schedules this tile again. */
VH_INLINE void copy_tile(const geodesic_work *work, const vh_tile *box, const tile_copy *own,
                         bool back) {
    const int64_t *size = work->tiling.size;
    const int64_t origin = box->start[0] - work->halo[0];
    const int64_t first = vh_max(0, -origin), end = vh_min(work->width[0], size[0] - origin);
    const uint16_t *levels = work->geodesic->levels.data;
    for (int row = 0; row < work->width[1] * work->width[2]; row++) {
        const int64_t y = box->start[1] - work->halo[1] + row % work->width[1];
        const int64_t z = box->start[2] - work->halo[2] + row / work->width[1];
        if (y < 0 || y >= size[1] || z < 0 || z >= size[2])
            continue;
        const int64_t voxel = (z * size[1] + y) * size[0] + origin;
        const int64_t cell = (int64_t)row * work->width[0];
        if (!back)
            memcpy(own->levels + cell + first, levels + (voxel + first),
                   (end - first) * sizeof *levels);
        for (int64_t x = first; x < end; x++) {
            _Atomic uint64_t *path = &work->paths[voxel + x];
            if (!back)
                own->paths[cell + x] = atomic_load_explicit(path, memory_order_relaxed);
            else if (work->sides[cell + x] == OWN_SIDE)
                atomic_store_explicit(path, own->paths[cell + x], memory_order_relaxed);
        }
    }
}

/* Moves cost the same both ways, so `move` may lead to either cell from the other. */
VH_INLINE bool improve(const vh_geodesic *geodesic, const tile_copy *own, int from, int move,
                       int to) {
    const uint64_t path =
        vh_extend_path(geodesic, own->paths[from], move, own->levels[from], own->levels[to]);
    if ((path >= own->paths[to]) | (own->levels[to] == VH_CLOSED_LEVEL))
        return false;
    own->paths[to] = path;
    return true;
}

static void queue_cell(const vh_geodesic *geodesic, tile_copy *own, int cell) {
    if (own->paths[cell] < vh_path_limit(geodesic))
        vh_heap_add(&own->heap, (vh_heap_entry){own->paths[cell] >> geodesic->label_bits, cell});
}

static void queue_improved(const geodesic_work *work, tile_copy *own, bool has_new_seeds) {
    const vh_geodesic *geodesic = work->geodesic;
    for (int cell = 0; has_new_seeds && cell < work->cells; cell++)
        if (work->sides[cell] == OWN_SIDE && own->levels[cell] != VH_CLOSED_LEVEL)
            queue_cell(geodesic, own, cell);
    for (int index = 0; index < work->boundary_count; index++) {
        const int cell = work->boundary[index];
        bool improved = false;
        for (int move = 0; move < geodesic->move_count; move++) {
            const int from = cell + work->move_offsets[move];
            if (work->sides[from] != OWN_SIDE && own->paths[from] < vh_path_limit(geodesic))
                improved |= improve(geodesic, own, from, move, cell);
        }
        if (improved)
            queue_cell(geodesic, own, cell);
    }
}

/* The exchange is done even if the path is no better, for its memory ordering. A later visit then
 * sees this thread's paths, and an earlier one has reset the value, so the tile is visited
 * again. */
static void send_path(const geodesic_work *work, int64_t tile, int side, uint64_t path) {
    const vh_tiling *tiling = &work->tiling;
    const int64_t row = vh_divide_up(tiling->size[0], tiling->tile[0]);
    const int64_t plane = row * vh_divide_up(tiling->size[1], tiling->tile[1]);
    _Atomic uint64_t *incoming =
        &work->incoming_paths[tile + side % 3 - 1 + (side / 3 % 3 - 1) * row +
                              (side / 9 - 1) * plane];
    uint64_t old = *incoming;
    while (!atomic_compare_exchange_weak(incoming, &old, path < old ? path : old))
        continue;
}

static void relax_tile(void *shared, int64_t task, int worker) {
    const geodesic_work *work = shared;
    const vh_geodesic geodesic = *work->geodesic;
    tile_copy *own = &work->copies[worker];
    const int64_t tile = work->visits[task].tile;
    const vh_tile box = vh_tile_at(&work->tiling, tile);
    atomic_exchange(&work->incoming_paths[tile], VH_NO_PATH);
    memset(own->paths, 0xff, work->cells * sizeof *own->paths);
    memset(own->levels, 0xff, work->cells * sizeof *own->levels);
    copy_tile(work, &box, own, false);
    queue_improved(work, own, work->has_new_seeds[tile]);
    work->has_new_seeds[tile] = false;

    uint64_t incoming_paths[SIDES];
    memset(incoming_paths, 0xff, sizeof incoming_paths);
    for (vh_heap_entry next; vh_heap_take(&own->heap, &next);) {
        if (next.cost != own->paths[next.item] >> geodesic.label_bits)
            continue;
        for (int move = 0; move < geodesic.move_count; move++) {
            const int to = next.item + work->move_offsets[move];
            if (!improve(&geodesic, own, next.item, move, to))
                continue;
            if (work->sides[to] == OWN_SIDE)
                queue_cell(&geodesic, own, to);
            else
                VH_LOWER_TO(incoming_paths[work->sides[to]], own->paths[to]);
        }
    }
    copy_tile(work, &box, own, true);
    for (int side = 0; side < SIDES; side++)
        if (incoming_paths[side] != VH_NO_PATH)
            send_path(work, tile, side, incoming_paths[side]);
}

static int cheaper_first(const void *a, const void *b) {
    return (((const visit *)a)->incoming > ((const visit *)b)->incoming) -
           (((const visit *)a)->incoming < ((const visit *)b)->incoming);
}

static vh_status relax_all(vh_context *context, geodesic_work *work, int workers) {
    for (;;) {
        int64_t waiting = 0;
        for (int64_t tile = 0, tiles = vh_tile_count(&work->tiling); tile < tiles; tile++)
            if (work->incoming_paths[tile] != VH_NO_PATH)
                work->visits[waiting++] = (visit){work->incoming_paths[tile], tile};
        if (waiting == 0)
            return VH_OK;
        qsort(work->visits, waiting, sizeof *work->visits, cheaper_first);
        const int64_t batch = vh_min(waiting, vh_max(4 * (int64_t)workers, waiting / 8));
        VH_TRY(vh_parallel(context, batch, relax_tile, work));
        for (int worker = 0; worker < workers; worker++)
            if (work->copies[worker].heap.out_of_memory)
                return vh_fail_memory(context);
    }
}

static vh_status map_cells(vh_context *context, geodesic_work *work) {
    const int64_t *size = work->tiling.size;
    const bool flat = size[0] == 1 || size[1] == 1 || size[2] == 1;
    work->cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        work->tiling.tile[axis] = vh_min(size[axis], flat ? FLAT_TILE : TILE);
        work->halo[axis] = size[axis] > 1;
        work->width[axis] = (int)work->tiling.tile[axis] + 2 * work->halo[axis];
        for (int move = 0; move < work->geodesic->move_count; move++)
            work->move_offsets[move] += work->geodesic->moves[move].by[axis] * work->cells;
        work->cells *= work->width[axis];
    }
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, work->cells, &work->sides));
    VH_TRY(
        vh_scratch(context, VH_MEMORY_HOST, work->cells * sizeof *work->boundary, &work->boundary));
    for (int cell = 0; cell < work->cells; cell++) {
        int side = 0;
        bool on_boundary = false;
        for (int axis = 0, rest = cell, weight = 1; axis < 3;
             rest /= work->width[axis++], weight *= 3) {
            const int at = rest % work->width[axis] - work->halo[axis];
            side += weight * ((at >= 0) + (at >= work->tiling.tile[axis]));
            on_boundary |= work->halo[axis] && (at == 0 || at == work->tiling.tile[axis] - 1);
        }
        work->sides[cell] = (uint8_t)side;
        if (side == OWN_SIDE && on_boundary)
            work->boundary[work->boundary_count++] = cell;
    }
    return VH_OK;
}

static vh_status take_scratch(vh_context *context, geodesic_work *work, int workers) {
    const size_t tiles = vh_tile_count(&work->tiling), cells = work->cells;
    const size_t voxels = vh_voxel_count(&work->geodesic->levels);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, voxels * sizeof *work->paths, &work->paths));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tiles * sizeof *work->incoming_paths,
                      &work->incoming_paths));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tiles * sizeof(bool), &work->has_new_seeds));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tiles * sizeof *work->visits, &work->visits));
    VH_TRY(
        VH_CPU(worker_copies)(context, workers, &(tile_copy){0}, sizeof(tile_copy), &work->copies));
    for (tile_copy *own = work->copies; own < work->copies + workers; own++) {
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, cells * sizeof *own->paths, &own->paths));
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, cells * sizeof *own->levels, &own->levels));
    }
    return VH_OK;
}

static void write_rows(void *shared, int64_t first, int64_t end, int worker) {
    geodesic_work *work = shared;
    for (int64_t index = first * work->tiling.size[0]; index < end * work->tiling.size[0];
         index++) {
        const uint64_t path = atomic_load_explicit(&work->paths[index], memory_order_relaxed);
        work->out[index] = vh_path_label(work->geodesic, path);
        if (vh_path_overflowed(work->geodesic, path))
            work->overflowed = true;
    }
}

vh_status VH_CPU(geodesic_labels)(vh_context *context, const vh_geodesic *geodesic,
                                  const vh_volume *out, bool *overflowed) {
    geodesic_work work = {
        .geodesic = geodesic, .tiling.size = {out->nx, out->ny, out->nz}, .out = out->data};
    VH_TRY(map_cells(context, &work));
    const int workers = vh_workers(context, vh_tile_count(&work.tiling));
    VH_TRY(take_scratch(context, &work, workers));
    VH_TRY(vh_parallel(context, vh_tile_count(&work.tiling), seed_tile, &work));
    const vh_status status = relax_all(context, &work, workers);
    for (int worker = 0; worker < workers; worker++)
        vh_heap_free(&work.copies[worker].heap);
    VH_TRY(status);
    VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, write_rows, &work));
    *overflowed = work.overflowed;
    return VH_OK;
}
