/* Competing labels (kernels/contest.h). A thread settles a copy of one tile, which fits its cache,
 * by Dijkstra's method, and tells the neighbouring tiles the least claim that it offers them. Tiles
 * with the least offers go first, so few voxels are settled twice. */
#include "cpu/radix_heap.h"
#include "cpu/tiles.h"

#include <stdatomic.h>

enum { TILE = 16, FLAT_TILE = 64, SIDES = 27, OWN_SIDE = SIDES / 2 };

/* A thread's copy of a tile, in a halo of one voxel. */
typedef struct __attribute__((aligned(64))) desk {
    uint64_t *claims;
    uint16_t *levels;
    vh_heap heap;
} desk;

typedef struct visit {
    uint64_t offer;
    int64_t tile;
} visit;

typedef struct arena {
    const vh_contest *contest;
    vh_tiling tiling;
    int halo[3], width[3], cells;
    int jumps[SIDES]; /* each move, in cells */
    uint8_t *sides;   /* for each cell: which of the 27 tiles around this one it belongs to */
    int32_t *rim;     /* the tile's cells that have a neighbour in the halo */
    int rim_count;
    _Atomic uint64_t *claims;
    _Atomic uint64_t *offers; /* for each tile: VH_UNCLAIMED unless it needs a visit */
    bool *has_new_seeds;
    visit *visits;
    desk *desks;
    int32_t *out;
    atomic_bool overflowed;
} arena;

static void seed_tile(void *shared, int64_t tile, int worker) {
    const arena *field = shared;
    const int64_t *size = field->tiling.size;
    const vh_tile box = vh_tile_at(&field->tiling, tile);
    uint64_t least = VH_UNCLAIMED;
    for (int64_t z = box.start[2]; z < box.start[2] + box.length[2]; z++) {
        for (int64_t y = box.start[1]; y < box.start[1] + box.length[1]; y++) {
            const int64_t first = (z * size[1] + y) * size[0] + box.start[0];
            for (int64_t index = first; index < first + box.length[0]; index++) {
                const uint64_t claim = vh_first_claim(field->contest, index);
                atomic_init(&field->claims[index], claim);
                VH_LOWER_TO(least, claim);
            }
        }
    }
    atomic_init(&field->offers[tile], least);
    field->has_new_seeds[tile] = least != VH_UNCLAIMED;
}

/* Other threads may be lowering the halo's claims. A stale one is still some path's, and whoever
 * lowers it makes this tile an offer. */
VH_INLINE void copy_tile(const arena *field, const vh_tile *box, const desk *own, bool back) {
    const int64_t *size = field->tiling.size;
    const int64_t origin = box->start[0] - field->halo[0];
    const int64_t first = vh_max(0, -origin), end = vh_min(field->width[0], size[0] - origin);
    const uint16_t *levels = field->contest->levels.data;
    for (int row = 0; row < field->width[1] * field->width[2]; row++) {
        const int64_t y = box->start[1] - field->halo[1] + row % field->width[1];
        const int64_t z = box->start[2] - field->halo[2] + row / field->width[1];
        if (y < 0 || y >= size[1] || z < 0 || z >= size[2])
            continue;
        const int64_t voxel = (z * size[1] + y) * size[0] + origin;
        const int64_t cell = (int64_t)row * field->width[0];
        if (!back)
            memcpy(own->levels + cell + first, levels + (voxel + first),
                   (end - first) * sizeof *levels);
        for (int64_t x = first; x < end; x++) {
            _Atomic uint64_t *claim = &field->claims[voxel + x];
            if (!back)
                own->claims[cell + x] = atomic_load_explicit(claim, memory_order_relaxed);
            else if (field->sides[cell + x] == OWN_SIDE)
                atomic_store_explicit(claim, own->claims[cell + x], memory_order_relaxed);
        }
    }
}

/* Moves cost the same both ways, so `move` may lead to either cell from the other. */
VH_INLINE bool improve(const vh_contest *contest, const desk *own, int from, int move, int to) {
    const uint64_t claim =
        vh_claim_after(contest, own->claims[from], move, own->levels[from], own->levels[to]);
    if ((claim >= own->claims[to]) | (own->levels[to] == VH_CLOSED_LEVEL))
        return false;
    own->claims[to] = claim;
    return true;
}

static void queue_cell(const vh_contest *contest, desk *own, int cell) {
    if (own->claims[cell] < vh_claim_limit(contest))
        vh_heap_add(&own->heap, (vh_heap_entry){own->claims[cell] >> contest->label_bits, cell});
}

static void queue_news(const arena *field, desk *own, bool has_new_seeds) {
    const vh_contest *contest = field->contest;
    for (int cell = 0; has_new_seeds && cell < field->cells; cell++)
        if (field->sides[cell] == OWN_SIDE && own->levels[cell] != VH_CLOSED_LEVEL)
            queue_cell(contest, own, cell);
    for (int index = 0; index < field->rim_count; index++) {
        const int cell = field->rim[index];
        bool improved = false;
        for (int move = 0; move < contest->move_count; move++) {
            const int from = cell + field->jumps[move];
            if (field->sides[from] != OWN_SIDE && own->claims[from] < vh_claim_limit(contest))
                improved |= improve(contest, own, from, move, cell);
        }
        if (improved)
            queue_cell(contest, own, cell);
    }
}

/* Even an offer that is no better is written. A visit that takes the tile's offer afterwards then
 * sees the claims behind this one, and one that took it before leaves this one standing. */
static void make_offer(const arena *field, int64_t tile, int side, uint64_t claim) {
    const vh_tiling *tiling = &field->tiling;
    const int64_t row = vh_divide_up(tiling->size[0], tiling->tile[0]);
    const int64_t plane = row * vh_divide_up(tiling->size[1], tiling->tile[1]);
    _Atomic uint64_t *offer =
        &field->offers[tile + side % 3 - 1 + (side / 3 % 3 - 1) * row + (side / 9 - 1) * plane];
    uint64_t old = *offer;
    while (!atomic_compare_exchange_weak(offer, &old, claim < old ? claim : old))
        continue;
}

static void settle_tile(void *shared, int64_t task, int worker) {
    const arena *field = shared;
    const vh_contest contest = *field->contest;
    desk *own = &field->desks[worker];
    const int64_t tile = field->visits[task].tile;
    const vh_tile box = vh_tile_at(&field->tiling, tile);
    atomic_exchange(&field->offers[tile], VH_UNCLAIMED);
    memset(own->claims, 0xff, field->cells * sizeof *own->claims);
    memset(own->levels, 0xff, field->cells * sizeof *own->levels);
    copy_tile(field, &box, own, false);
    queue_news(field, own, field->has_new_seeds[tile]);
    field->has_new_seeds[tile] = false;

    uint64_t offers[SIDES];
    memset(offers, 0xff, sizeof offers);
    for (vh_heap_entry next; vh_heap_take(&own->heap, &next);) {
        if (next.cost != own->claims[next.item] >> contest.label_bits)
            continue;
        for (int move = 0; move < contest.move_count; move++) {
            const int to = next.item + field->jumps[move];
            if (!improve(&contest, own, next.item, move, to))
                continue;
            if (field->sides[to] == OWN_SIDE)
                queue_cell(&contest, own, to);
            else
                VH_LOWER_TO(offers[field->sides[to]], own->claims[to]);
        }
    }
    copy_tile(field, &box, own, true);
    for (int side = 0; side < SIDES; side++)
        if (offers[side] != VH_UNCLAIMED)
            make_offer(field, tile, side, offers[side]);
}

static int cheaper_first(const void *a, const void *b) {
    return (((const visit *)a)->offer > ((const visit *)b)->offer) -
           (((const visit *)a)->offer < ((const visit *)b)->offer);
}

static vh_status settle(vh_context *context, arena *field, int workers) {
    for (;;) {
        int64_t waiting = 0;
        for (int64_t tile = 0, tiles = vh_tile_count(&field->tiling); tile < tiles; tile++)
            if (field->offers[tile] != VH_UNCLAIMED)
                field->visits[waiting++] = (visit){field->offers[tile], tile};
        if (waiting == 0)
            return VH_OK;
        qsort(field->visits, waiting, sizeof *field->visits, cheaper_first);
        const int64_t batch = vh_min(waiting, vh_max(4 * (int64_t)workers, waiting / 8));
        VH_TRY(vh_parallel(context, batch, settle_tile, field));
        for (int worker = 0; worker < workers; worker++)
            if (field->desks[worker].heap.out_of_memory)
                return vh_fail_memory(context);
    }
}

static vh_status map_cells(vh_context *context, arena *field) {
    const int64_t *size = field->tiling.size;
    const bool flat = size[0] == 1 || size[1] == 1 || size[2] == 1;
    field->cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        field->tiling.tile[axis] = vh_min(size[axis], flat ? FLAT_TILE : TILE);
        field->halo[axis] = size[axis] > 1;
        field->width[axis] = (int)field->tiling.tile[axis] + 2 * field->halo[axis];
        for (int move = 0; move < field->contest->move_count; move++)
            field->jumps[move] += field->contest->moves[move].by[axis] * field->cells;
        field->cells *= field->width[axis];
    }
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, field->cells, &field->sides));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, field->cells * sizeof *field->rim, &field->rim));
    for (int cell = 0; cell < field->cells; cell++) {
        int side = 0;
        bool on_rim = false;
        for (int axis = 0, rest = cell, weight = 1; axis < 3;
             rest /= field->width[axis++], weight *= 3) {
            const int at = rest % field->width[axis] - field->halo[axis];
            side += weight * ((at >= 0) + (at >= field->tiling.tile[axis]));
            on_rim |= field->halo[axis] && (at == 0 || at == field->tiling.tile[axis] - 1);
        }
        field->sides[cell] = (uint8_t)side;
        if (side == OWN_SIDE && on_rim)
            field->rim[field->rim_count++] = cell;
    }
    return VH_OK;
}

static vh_status furnish(vh_context *context, arena *field, int workers) {
    const size_t tiles = vh_tile_count(&field->tiling), cells = field->cells;
    const size_t voxels = vh_voxel_count(&field->contest->levels);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, voxels * sizeof *field->claims, &field->claims));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tiles * sizeof *field->offers, &field->offers));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tiles * sizeof(bool), &field->has_new_seeds));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, tiles * sizeof *field->visits, &field->visits));
    VH_TRY(VH_CPU(worker_copies)(context, workers, &(desk){0}, sizeof(desk), &field->desks));
    for (desk *own = field->desks; own < field->desks + workers; own++) {
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, cells * sizeof *own->claims, &own->claims));
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, cells * sizeof *own->levels, &own->levels));
    }
    return VH_OK;
}

static void award_rows(void *shared, int64_t first, int64_t end, int worker) {
    arena *field = shared;
    for (int64_t index = first * field->tiling.size[0]; index < end * field->tiling.size[0];
         index++) {
        const uint64_t claim = atomic_load_explicit(&field->claims[index], memory_order_relaxed);
        field->out[index] = vh_claim_label(field->contest, claim);
        if (vh_claim_overflowed(field->contest, claim))
            field->overflowed = true;
    }
}

vh_status VH_CPU(compete)(vh_context *context, const vh_contest *contest, const vh_volume *out,
                          bool *overflowed) {
    arena field = {
        .contest = contest, .tiling.size = {out->nx, out->ny, out->nz}, .out = out->data};
    VH_TRY(map_cells(context, &field));
    const int workers = vh_workers(context, vh_tile_count(&field.tiling));
    VH_TRY(furnish(context, &field, workers));
    VH_TRY(vh_parallel(context, vh_tile_count(&field.tiling), seed_tile, &field));
    const vh_status status = settle(context, &field, workers);
    for (int worker = 0; worker < workers; worker++)
        vh_heap_free(&field.desks[worker].heap);
    VH_TRY(status);
    VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, award_rows, &field));
    *overflowed = field.overflowed;
    return VH_OK;
}
