/* Cropping, padding, flipping and permuting a volume. Voxels are copied as bits. Functions that
 * take a voxel's `size` are inlined, so that it is a constant in their loops. */
#include "kernels/reindex.h"
#include "cpu/simd.h"
#include "cpu/tiles.h"

/* If x does not stay x, the output is made in square tiles with this many voxels on a side. */
enum { SIDE = 128 };

VH_INLINE void fill(size_t size, uint32_t voxel, char *to, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        memcpy(to + at * size, &voxel, size);
}

/* Reads `count` output voxels from `start` along the axis that follows the input's rows. */
VH_INLINE void read_line(size_t size, const vh_gather *gather, const int64_t start[3],
                         int64_t count, char *restrict to) {
    const int axis = gather->row_axis;
    int64_t first = vh_max(gather->first[axis] - start[axis], 0);
    int64_t end = vh_min(gather->end[axis] - start[axis], count);
    int64_t at[3] = {start[0], start[1], start[2]};
    at[axis] += first;
    if (first >= end || !vh_gather_is_inside(gather, 0, at[0]) ||
        !vh_gather_is_inside(gather, 1, at[1]) || !vh_gather_is_inside(gather, 2, at[2])) {
        fill(size, gather->outside, to, count);
        return;
    }
    const char *restrict from =
        (const char *)gather->in.data + vh_gather_source(gather, at[0], at[1], at[2]) * size;
    fill(size, gather->outside, to, first);
    if (gather->stride[axis] > 0)
        memcpy(to + first * size, from, (end - first) * size);
    else
        for (int64_t index = 0; index < end - first; index++)
            memcpy(to + (first + index) * size, from - index * size, size);
    fill(size, gather->outside, to + end * size, count - end);
}

VH_INLINE void copy_rows_of(size_t size, const vh_gather *gather, int64_t first, int64_t end) {
    const vh_volume out = gather->out;
    int64_t y = first % out.ny, z = first / out.ny;
    for (int64_t row = first; row < end; row++) {
        read_line(size, gather, (int64_t[]){0, y, z}, out.nx,
                  (char *)out.data + row * out.nx * size);
        y = y + 1 < out.ny ? y + 1 : 0;
        z += y == 0;
    }
}

static void copy_rows(void *shared, int64_t first, int64_t end, int worker) {
    const vh_gather *gather = shared;
    VH_FOR_TYPE(gather->out.type, T, copy_rows_of(sizeof(T), gather, first, end));
}

typedef struct transpose_work {
    vh_gather gather;
    vh_tiling tiling;
    char *buffers; /* SIDE lines of SIDE voxels for each worker */
} transpose_work;

/* Both volumes are touched only in whole lines of the tile, since their strides are often powers of
 * two, which would make a column's cache lines evict each other. */
VH_INLINE void transpose_tile(size_t size, const vh_gather *gather, vh_tile tile, char *lines) {
    const vh_volume out = gather->out;
    const int64_t width = tile.length[0], height = tile.length[gather->row_axis];
    const size_t pitch = SIDE * size, square = VH_SQUARE_BYTES / size;
    const int64_t *start = tile.start;
    for (int64_t x = 0; x < width; x++)
        read_line(size, gather, (int64_t[]){start[0] + x, start[1], start[2]}, height,
                  lines + x * pitch);

    char *to = (char *)out.data + ((start[2] * out.ny + start[1]) * out.nx + start[0]) * size;
    const size_t out_pitch = (gather->row_axis == 1 ? out.nx : out.nx * out.ny) * size;
    for (int64_t first = 0; first < height; first += (int64_t)square) {
        char rows[VH_SQUARE_BYTES * SIDE];
        for (int64_t x = 0; x < width; x += (int64_t)square)
            vh_transpose_square(size, lines + x * pitch + first * size, pitch, rows + x * size,
                                pitch);
        for (int64_t row = 0; row < vh_min((int64_t)square, height - first); row++)
            memcpy(to + (first + row) * out_pitch, rows + row * pitch, width * size);
    }
}

static void transpose_tiles(void *shared, int64_t first, int64_t end, int worker) {
    const transpose_work *work = shared;
    VH_FOR_TYPE(work->gather.out.type, T, {
        char *lines = work->buffers + worker * sizeof(T[SIDE][SIDE]);
        for (int64_t index = first; index < end; index++)
            transpose_tile(sizeof(T), &work->gather, vh_tile_at(&work->tiling, index), lines);
    });
}

vh_status VH_CPU(reindex)(vh_context *context, const vh_volume *in, const vh_index_map *map,
                          double outside, const vh_volume *out) {
    vh_gather gather = vh_gather_of(in, map, outside, out);
    if (gather.row_axis == 0)
        return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, copy_rows, &gather);

    transpose_work work = {gather, {{out->nx, out->ny, out->nz}, {SIDE, 1, 1}}, NULL};
    work.tiling.tile[gather.row_axis] = SIDE;
    const int64_t tiles = vh_tile_count(&work.tiling), tile_voxels = (int64_t)SIDE * SIDE;
    const size_t bytes =
        VH_CPU(row_workers)(context, tile_voxels, tiles) * tile_voxels * vh_type_size(in->type);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &work.buffers));
    return VH_CPU(for_rows)(context, tile_voxels, tiles, transpose_tiles, &work);
}
