/* Separable linear and cubic resampling. A tile walks along z, and keeps the input planes that it
 * has interpolated along x and y. With argmax it walks once for each class. */
#include "cpu/resample_rows.h"

enum { LANES = VH_LANES(float) };

typedef struct resampling {
    vh_stack in;
    const vh_separable *how;
    vh_volume out;
    const int64_t *tile; /* the greatest size */
    bool takes_argmax;
} resampling;

/* Rows and planes have a slot for each tap. The scores and classes cover the tile. */
typedef struct buffers {
    vh_row_taps *row_taps;
    vh_taps *along_y;
    float *span, *rows, *planes, *scores;
    int32_t *classes;
} buffers;

static size_t lay_out(const resampling *work, void *scratch, buffers *at) {
    const size_t row = vh_round_up(work->tile[0], LANES) * sizeof(float);
    const size_t plane = row * work->tile[1], taps = VH_TAP_COUNT(work->how->interpolation);
    const size_t tile = work->takes_argmax ? plane * work->tile[2] : 0;
    size_t total = 0;
    at->row_taps = vh_layout_pointer(scratch, &total, sizeof *at->row_taps);
    at->along_y = vh_layout_pointer(scratch, &total, work->tile[1] * sizeof *at->along_y);
    at->span = vh_layout_pointer(scratch, &total, vh_span_bytes(&work->in.first));
    at->rows = vh_layout_pointer(scratch, &total, taps * row);
    at->planes = vh_layout_pointer(scratch, &total, taps * plane);
    at->scores = vh_layout_pointer(scratch, &total, tile);
    at->classes = vh_layout_pointer(scratch, &total, tile);
    return total;
}

static void read_span(const vh_stack *in, int64_t first, int64_t count, float *restrict to){
    VH_FOR_ENCODING(in, T, ENCODING,
                    {
                        const T *from = (const T *)in->first.data + first;
                        /* The next row is too far away for the hardware to find it in time. */
                        vh_prefetch(from + 2 * in->first.nx, count * sizeof(T));
                        for (int64_t x = 0; x < count; x++)
                            to[x] = VH_AS_FLOAT(ENCODING, from[x]);
                    })}

VH_INLINE void interpolate_row(int count, bool is_near, const vh_row_taps *row, const float *span,
                               float *restrict to) {
    for (int64_t x = 0, width = row->width; x < width; x += LANES) {
        vh_floats sum =
            vh_multiply(vh_load(row->weight[0] + x), vh_row_tap(row, is_near, span, 0, x));
        for (int tap = 1; tap < count; tap++)
            sum =
                vh_fma(vh_load(row->weight[tap] + x), vh_row_tap(row, is_near, span, tap, x), sum);
        vh_store(to + x, sum);
    }
}

/* These are the rows that are combined along y or z, and their weights. */
typedef struct blend {
    const float *from[VH_MAX_TAPS];
    vh_floats weight[VH_MAX_TAPS];
} blend;

VH_INLINE vh_floats blend_at(int count, const blend *rows, int64_t at) {
    vh_floats sum = vh_multiply(rows->weight[0], vh_load(rows->from[0] + at));
    for (int tap = 1; tap < count; tap++)
        sum = vh_fma(rows->weight[tap], vh_load(rows->from[tap] + at), sum);
    return sum;
}

/* `slice` counts through all volumes of the stack. */
VH_INLINE void interpolate_plane(int count, const resampling *work, const vh_tile *tile,
                                 const buffers *at, int64_t slice, float *to) {
    const vh_volume *in = &work->in.first;
    const vh_row_taps *row = at->row_taps;
    const int64_t width = row->width;
    vh_tap_cache cache = VH_EMPTY_TAP_CACHE;
    for (int64_t y = 0; y < tile->length[1]; y++) {
        const vh_taps *taps = &at->along_y[y];
        blend rows;
        for (int tap = 0, slot; tap < count; tap++) {
            if (vh_claim_slot(&cache, taps, count, tap, &slot)) {
                read_span(&work->in, (slice * in->ny + taps->index[tap]) * in->nx + row->first,
                          row->length, at->span);
                if (row->is_near)
                    interpolate_row(count, true, row, at->span, at->rows + slot * width);
                else
                    interpolate_row(count, false, row, at->span, at->rows + slot * width);
            }
            rows.from[tap] = at->rows + slot * width;
            rows.weight[tap] = vh_broadcast(taps->weight[tap]);
        }
        for (int64_t x = 0; x < width; x += LANES)
            vh_store(to + y * width + x, blend_at(count, &rows, x));
    }
}

VH_INLINE void write_plane(int count, const resampling *work, const vh_tile *tile,
                           const blend *planes, const vh_row_taps *row, int64_t z) {
    const vh_volume *out = &work->out;
    const int64_t width = row->width;
    const int64_t length = tile->length[0], whole = length / LANES * LANES;
    for (int64_t y = 0; y < tile->length[1]; y++) {
        float *to = (float *)out->data + (z * out->ny + tile->start[1] + y) * out->nx;
        to += tile->start[0];
        for (int64_t x = 0; x < whole; x += LANES)
            vh_store(to + x, vh_canonical_nan(blend_at(count, planes, y * width + x)));
        if (whole < length) {
            const vh_floats rest = vh_canonical_nan(blend_at(count, planes, y * width + whole));
            memcpy(to + whole, &rest, (length - whole) * sizeof *to);
        }
        VH_CPU(fill_outside)(work->how, tile, row, tile->start[1] + y, z, out);
    }
}

VH_INLINE void keep_best(const blend *planes, int64_t voxels, int32_t label, float *restrict scores,
                         int32_t *restrict classes) {
    if (label == 0) {
        memset(classes, 0, voxels * sizeof *classes);
        for (int64_t at = 0; at < voxels; at += LANES)
            vh_store(scores + at, blend_at(2, planes, at));
        return;
    }
    for (int64_t at = 0; at < voxels; at += LANES)
        vh_keep_winners(blend_at(2, planes, at), label, scores + at, classes + at);
}

VH_INLINE void walk(int count, const resampling *work, const vh_tile *tile, const buffers *at,
                    int32_t label) {
    const int64_t plane = at->row_taps->width * tile->length[1];
    vh_tap_cache cache = VH_EMPTY_TAP_CACHE;
    for (int64_t z = 0; z < tile->length[2]; z++) {
        const vh_taps along_z =
            vh_axis_taps(work->how->interpolation, &work->how->axes[2], tile->start[2] + z);
        const vh_taps *taps = &along_z;
        blend planes;
        for (int tap = 0, slot; tap < count; tap++) {
            if (vh_claim_slot(&cache, taps, count, tap, &slot))
                interpolate_plane(count, work, tile, at,
                                  label * work->in.first.nz + taps->index[tap],
                                  at->planes + slot * plane);
            planes.from[tap] = at->planes + slot * plane;
            planes.weight[tap] = vh_broadcast(taps->weight[tap]);
        }
        if (count == 2 && work->takes_argmax)
            keep_best(&planes, plane, label, at->scores + z * plane, at->classes + z * plane);
        else
            write_plane(count, work, tile, &planes, at->row_taps, tile->start[2] + z);
    }
}

static void write_classes(const resampling *work, const vh_tile *tile, const buffers *at) {
    const vh_volume *out = &work->out;
    const int32_t *classes = at->classes;
    const int64_t length = tile->length[0];
    for (int64_t z = tile->start[2]; z < tile->start[2] + tile->length[2]; z++) {
        for (int64_t y = tile->start[1]; y < tile->start[1] + tile->length[1]; y++) {
            VH_FOR_TYPE(out->type, T, {
                T *restrict to = (T *)out->data + (z * out->ny + y) * out->nx + tile->start[0];
                for (int64_t x = 0; x < length; x++)
                    to[x] = (T)classes[x];
            });
            VH_CPU(fill_outside)(work->how, tile, at->row_taps, y, z, out);
            classes += at->row_taps->width;
        }
    }
}

static void resample_tile(const void *shared, const vh_tile *tile, void *scratch) {
    const resampling *work = shared;
    buffers at;
    lay_out(work, scratch, &at);
    VH_CPU(prepare_row_taps)(work->how, tile, at.row_taps);
    for (int64_t y = 0; y < tile->length[1]; y++)
        at.along_y[y] =
            vh_axis_taps(work->how->interpolation, &work->how->axes[1], tile->start[1] + y);
    if (work->how->interpolation == VH_INTERPOLATION_CUBIC)
        walk(4, work, tile, &at, 0);
    else
        for (int32_t label = 0; label < work->in.count; label++)
            walk(2, work, tile, &at, label);
    if (work->takes_argmax)
        write_classes(work, tile, &at);
}

static vh_status resample_tiles(vh_context *context, resampling work, int64_t rows,
                                int64_t slices) {
    const int64_t halo = VH_TAP_COUNT(work.how->interpolation);
    const vh_tile_hints hints = {{VH_WIDEST_TILE, rows, slices},
                                 {LANES, 1, 1},
                                 {64, halo, halo},
                                 vh_divide_up(1 << 17, work.in.count)};
    const vh_tiling tiling = VH_CPU(choose_tiles)(context, &work.out, &hints);
    work.tile = tiling.tile;
    return VH_CPU(for_tiles)(context, &tiling, lay_out(&work, NULL, &(buffers){0}), resample_tile,
                             &work);
}

vh_status VH_CPU(resample)(vh_context *context, const vh_stack *in, const vh_separable *how,
                           const vh_volume *out) {
    if (!VH_BLENDS(how->interpolation))
        return VH_CPU(resample_labels)(context, &in->first, how, out);
    return resample_tiles(context, (resampling){.in = *in, .how = how, .out = *out}, 32, 64);
}

/* A tile's best scores stay in the level 2 cache while the classes pass. */
vh_status VH_CPU(resample_argmax)(vh_context *context, const vh_stack *in, const vh_separable *how,
                                  const vh_volume *out) {
    return resample_tiles(context, (resampling){*in, how, *out, NULL, true}, 16, 16);
}
