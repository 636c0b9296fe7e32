/* Separable resampling that picks one of the input's values: the nearest, or the heaviest label. */
#include "cpu/resample_rows.h"

enum { LANES = VH_LANES(float) };

typedef struct resampling {
    vh_volume in, out;
    const vh_separable *how;
} resampling;

/* These are the keys of one input row, at each tap of each output. */
typedef struct tapped_row {
    int32_t keys[2][VH_WIDEST_TILE];
} tapped_row;

typedef struct buffers {
    vh_row_taps row_taps;
    tapped_row rows[2][2]; /* by tap along z, and by slot */
    int32_t labels[VH_WIDEST_TILE];
    uint8_t is_contested[VH_WIDEST_TILE];
    int32_t span[];
} buffers;

static void read_row(const resampling *work, buffers *at, int64_t y, int64_t z, tapped_row *to) {
    const vh_row_taps *row = &at->row_taps;
    const int64_t length = row->length, width = row->width;
    const bool is_nearest = work->how->interpolation == VH_INTERPOLATION_NEAREST;
    int32_t *restrict span = at->span;
    VH_FOR_TYPE(work->in.type, T, {
        const T *from = (const T *)work->in.data + (z * work->in.ny + y) * work->in.nx + row->first;
        for (int64_t x = 0; x < length; x++)
            span[x] = is_nearest ? VH_KEY(T, from[x]) : VH_SCORE_KEY(T, VH_ENCODING_PLAIN, from[x]);
    });
    for (int tap = 0; tap < (is_nearest ? 1 : 2); tap++) {
        for (int64_t x = 0; x < width; x += LANES) {
            const vh_floats keys = vh_row_tap(row, row->is_near, span, tap, x);
            memcpy(to->keys[tap] + x, &keys, sizeof keys);
        }
    }
}

VH_INLINE vh_cell cell_at(const tapped_row *const rows[4], int64_t x, float along_x, float along_y,
                          float along_z) {
    return (vh_cell){{rows[0]->keys[0][x], rows[0]->keys[1][x], rows[1]->keys[0][x],
                      rows[1]->keys[1][x], rows[2]->keys[0][x], rows[2]->keys[1][x],
                      rows[3]->keys[0][x], rows[3]->keys[1][x]},
                     {along_x, along_y, along_z}};
}

/* The first loop is vectorised, and settles all but the few voxels that are contested. */
static void choose_labels(const tapped_row *const given[4], const vh_row_taps *row, float along_y,
                          float along_z, int32_t *restrict labels, uint8_t *restrict is_contested) {
    const tapped_row *const rows[4] = {given[0], given[1], given[2], given[3]};
    const tapped_row *nearest = rows[2 * (along_z >= 0.5F) + (along_y >= 0.5F)];
    const float *along_x = row->weight[1];
    const int64_t width = row->width;
    for (int64_t x = 0; x < width; x++) {
        const vh_cell cell = cell_at(rows, x, along_x[x], along_y, along_z);
        const int32_t earlier = nearest->keys[0][x], later = nearest->keys[1][x];
        const int32_t label = along_x[x] >= 0.5F ? later : earlier;
        labels[x] = label;
        is_contested[x] = vh_label_weight(&cell, label) < 0.5F;
    }
    for (const uint8_t *found = is_contested;
         (found = memchr(found, 1, is_contested + width - found)); found++) {
        const int64_t x = found - is_contested;
        const vh_cell cell = cell_at(rows, x, along_x[x], along_y, along_z);
        labels[x] = vh_heaviest_label(&cell);
    }
}

static void write_row(const resampling *work, const vh_tile *tile, int64_t y, int64_t z,
                      const int32_t *keys) {
    const vh_volume *out = &work->out;
    const int64_t length = tile->length[0];
    VH_FOR_TYPE(out->type, T, {
        T *restrict to = (T *)out->data + (z * out->ny + y) * out->nx + tile->start[0];
        for (int64_t x = 0; x < length; x++)
            to[x] = VH_FROM_KEY(T, keys[x]);
    });
}

static void resample_plane(const resampling *work, const vh_tile *tile, int64_t z, buffers *at) {
    const int count = VH_TAP_COUNT(work->how->interpolation);
    const vh_taps along_z = vh_axis_taps(work->how->interpolation, &work->how->axes[2], z);
    vh_tap_cache cache = VH_EMPTY_TAP_CACHE;
    for (int64_t y = tile->start[1]; y < tile->start[1] + tile->length[1]; y++) {
        const vh_taps along_y = vh_axis_taps(work->how->interpolation, &work->how->axes[1], y);
        const tapped_row *rows[4] = {at->rows[0], at->rows[0], at->rows[1], at->rows[1]};
        for (int tap = 0, slot; tap < count; tap++) {
            const bool is_new = vh_claim_slot(&cache, &along_y, count, tap, &slot);
            for (int plane = 0; plane < count; plane++) {
                if (is_new)
                    read_row(work, at, along_y.index[tap], along_z.index[plane],
                             &at->rows[plane][slot]);
                rows[2 * plane + tap] = &at->rows[plane][slot];
            }
        }
        if (count == 2)
            choose_labels(rows, &at->row_taps, along_y.weight[1], along_z.weight[1], at->labels,
                          at->is_contested);
        write_row(work, tile, y, z, count == 2 ? at->labels : rows[0]->keys[0]);
        VH_CPU(fill_outside)(work->how, tile, &at->row_taps, y, z, &work->out);
    }
}

static void resample_tile(const void *shared, const vh_tile *tile, void *scratch) {
    const resampling *work = shared;
    buffers *at = scratch;
    VH_CPU(prepare_row_taps)(work->how, tile, &at->row_taps);
    for (int64_t z = 0; z < tile->length[2]; z++)
        resample_plane(work, tile, tile->start[2] + z, at);
}

vh_status VH_CPU(resample_labels)(vh_context *context, const vh_volume *in, const vh_separable *how,
                                  const vh_volume *out) {
    const vh_tile_hints hints = {{VH_WIDEST_TILE, 64, 16}, {LANES, 1, 1}, {64, 2, 0}, 1 << 17};
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, out, &hints);
    return VH_CPU(for_tiles)(context, &tiling, sizeof(buffers) + vh_span_bytes(in), resample_tile,
                             &(resampling){*in, *out, how});
}
