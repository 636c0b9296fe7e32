/* These functions divide a volume into tiles for threads. Each tile of a filter repeats its
 * halo. */
#ifndef VH_CPU_TILES_H
#define VH_CPU_TILES_H

#include "cpu/kernels.h"

/* A tiling covers a volume with boxes, numbered x fastest. */
typedef struct vh_tiling {
    int64_t size[3];
    int64_t tile[3];
} vh_tiling;

typedef struct vh_tile {
    int64_t start[3];
    int64_t length[3];
} vh_tile;

static inline int64_t vh_tile_count(const vh_tiling *tiling) {
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= vh_divide_up(tiling->size[axis], tiling->tile[axis]);
    return count;
}

static inline vh_tile vh_tile_at(const vh_tiling *tiling, int64_t index) {
    vh_tile box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t tiles = vh_divide_up(tiling->size[axis], tiling->tile[axis]);
        box.start[axis] = index % tiles * tiling->tile[axis];
        box.length[axis] = vh_min(tiling->tile[axis], tiling->size[axis] - box.start[axis]);
        index /= tiles;
    }
    return box;
}

typedef struct vh_tile_hints {
    int64_t most[3];      /* the tile that suits the caches */
    int64_t multiple[3];  /* a tile's lengths are multiples of these */
    int64_t halo[3];      /* what a cut across the axis costs, in voxels along it */
    int64_t least_voxels; /* the fewest voxels that are worth a thread */
} vh_tile_hints;

/* Chooses tiles of equal size, smaller than hints->most if threads would otherwise have too few. */
vh_tiling VH_CPU(choose_tiles)(const vh_context *context, const vh_volume *volume,
                               const vh_tile_hints *hints);

typedef void (*vh_tile_fn)(const void *shared, const vh_tile *box, void *scratch);

/* Runs each tile, with scratch that no other thread is using, aligned to a cache line. */
vh_status VH_CPU(for_tiles)(vh_context *context, const vh_tiling *tiling, size_t scratch_bytes,
                            vh_tile_fn run, const void *shared);

/* Lays out scratch: returns where the next `bytes` start, on a cache line. */
static inline size_t vh_layout_offset(size_t *total, size_t bytes) {
    const size_t start = *total;
    *total += vh_round_up((int64_t)bytes, 64);
    return start;
}

/* Works like vh_layout_offset, but returns a pointer. With NULL scratch, it only measures. */
static inline void *vh_layout_pointer(void *scratch, size_t *total, size_t bytes) {
    const size_t start = vh_layout_offset(total, bytes);
    return scratch ? (char *)scratch + start : NULL;
}

#define VH_TO_FLOAT(T, value) ((float)(value))

/* Sets to[i] = CONVERT(T, row[first + i]) for i below `count`, applying the border rule. */
#define VH_LOAD_ROW(T, CONVERT, to, row, nx, first, count, border)                \
    do {                                                                          \
        const int64_t inside_ = vh_min(vh_max(-(first), 0), count);               \
        const int64_t past_ = vh_max(vh_min((nx) - (first), count), inside_);     \
        for (int64_t i_ = inside_; i_ < past_; i_++)                              \
            (to)[i_] = CONVERT(T, (row)[(first) + i_]);                           \
        for (int64_t edge_ = 0; edge_ < (count) - (past_ - inside_); edge_++) {   \
            const int64_t i_ = edge_ < inside_ ? edge_ : edge_ - inside_ + past_; \
            const int64_t x_ = vh_border_index((first) + i_, nx, border);         \
            (to)[i_] = CONVERT(T, x_ < 0 ? (T)0 : (row)[x_]);                     \
        }                                                                         \
    } while (0)

#endif
