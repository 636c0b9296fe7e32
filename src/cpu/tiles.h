/* Sharing among threads the tiles of a filter, each of which does its halo's work again. */
#ifndef VH_CPU_TILES_H
#define VH_CPU_TILES_H

#include "cpu/kernels.h"

typedef struct vh_tile_wish {
    int64_t most[3];      /* the tile that suits the caches */
    int64_t multiple[3];  /* of the lengths of a tile */
    int64_t halo[3];      /* what a cut across the axis costs, in voxels along it */
    int64_t least_voxels; /* that are worth a thread */
} vh_tile_wish;

/* Tiles of even sizes, smaller than the wish if the threads would otherwise have too few. */
vh_tiling VH_CPU(choose_tiles)(const vh_context *context, const vh_volume *volume,
                               const vh_tile_wish *wish);

typedef void (*vh_tile_fn)(const void *shared, const vh_box *box, void *scratch);

/* Runs each tile, with scratch that no other thread is using, aligned to a cache line. */
vh_status VH_CPU(for_tiles)(vh_context *context, const vh_tiling *tiling, size_t scratch_bytes,
                            vh_tile_fn run, const void *shared);

/* Lays out scratch: returns where the next `bytes` start, on a cache line. */
static inline size_t vh_reserve(size_t *total, size_t bytes) {
    const size_t start = *total;
    *total += vh_round_up((int64_t)bytes, 64);
    return start;
}

/* The same as a pointer. Without scratch, it only measures. */
static inline void *vh_carve(void *scratch, size_t *total, size_t bytes) {
    const size_t start = vh_reserve(total, bytes);
    return scratch ? (char *)scratch + start : NULL;
}

#endif
