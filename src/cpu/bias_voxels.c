/* The two stages of N4 that read the image: shrinking it, and dividing it by the field. */
#include "cpu/bias_rows.h"
#include "cpu/simd.h"

static void shrink_rows(void *shared, int64_t first, int64_t end, int worker) {
    const vh_bias_shrinking work = *(const vh_bias_shrinking *)shared;
    const int64_t nx = work.out.nx, step = work.factors[0];
    for (int64_t row = first; row < end; row++) {
        const int64_t source = vh_bias_source_row(&work, row);
        if (work.out.type == VH_FLOAT32) {
            float *samples = (float *)work.out.data + row * nx;
            for (int64_t x = 0; x < nx; x++)
                samples[x] = vh_bias_sample_at(&work, work.first[0] + x * step, source);
            continue;
        }
        uint16_t *levels = (uint16_t *)work.out.data + row * nx;
        VH_FOR_TYPE(work.in.type, T, {
            const T *from = (const T *)work.in.data + source * work.in.nx + work.first[0];
            for (int64_t x = 0; x < nx; x++)
                levels[x] = vh_bias_level((float)from[x * step], (float)work.scale);
        });
    }
}

vh_status VH_CPU(shrink_for_bias)(vh_context *context, vh_bias_shrinking *shrinking) {
    const vh_volume *out = &shrinking->out;
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, shrink_rows, shrinking);
}

typedef struct correcting {
    const vh_bias_correction *correction;
    vh_bias_totals *totals; /* for each worker */
} correcting;

/* Unpacks the mask's bits for a piece of a row, and returns whether any is set. */
static bool read_mask(const vh_bits *mask, int64_t x, int64_t row, int count, uint8_t *flags) {
    const uint64_t *words = mask->words + row * mask->row_words + x / 64;
    uint64_t any = 0;
    for (int at = 0; at < count; at += 64) {
        any |= words[at / 64];
        vh_unpack_bits(words[at / 64], flags + at);
    }
    return any;
}

static void correct_piece(const vh_bias_correction *work, vh_spline_walk *walk, int64_t row,
                          vh_bias_totals *totals) {
    const int count = walk->count;
    uint8_t flags[VH_BIAS_PIECE] = {0};
    if (work->output == VH_BIAS_TOTALS && !read_mask(&work->mask, walk->x, row, count, flags))
        return;
    const int64_t z = vh_quotient(row, work->in.ny), first = row * work->in.nx + walk->x;
    const vh_spline_taps taps = vh_spline_walk_to(walk, row - z * work->in.ny, z);
    float field[VH_BIAS_PIECE], values[VH_BIAS_PIECE], *out = (float *)work->out.data + first;
    for (int at = 0; at < count; at++)
        field[at] = work->gain * vh_bias_factor(vh_spline_walk_at(walk, &taps, at));
    if (work->output == VH_BIAS_FIELD) {
        memcpy(out, field, count * sizeof *out);
        return;
    }
    VH_FOR_TYPE(work->in.type, T, {
        const T *from = (const T *)work->in.data + first;
        for (int at = 0; at < count; at++)
            values[at] = (float)from[at];
    });
    if (work->output == VH_BIAS_QUOTIENT) {
        for (int at = 0; at < count; at++)
            out[at] = vh_bias_quotient(values[at], field[at]);
        return;
    }
    vh_bias_totals own = *totals;
    for (int at = 0; at < count; at++)
        vh_bias_totals_add(&own, flags[at], values[at], work->scale, field[at]);
    *totals = own;
}

static void correct_rows(void *shared, int64_t first, int64_t end, int worker) {
    const correcting *work = shared;
    const vh_bias_correction correction = *work->correction;
    vh_bias_totals totals = work->totals[worker];
    vh_spline_walk walk;
    for (int64_t x = 0; x < correction.in.nx; x += VH_BIAS_PIECE) {
        vh_spline_walk_start(&walk, &correction.spline, x);
        for (int64_t row = first; row < end; row++)
            correct_piece(&correction, &walk, row, &totals);
    }
    work->totals[worker] = totals;
}

vh_status VH_CPU(apply_bias)(vh_context *context, vh_bias_correction *correction) {
    const int64_t nx = correction->in.nx, rows = correction->in.ny * correction->in.nz;
    const int workers = VH_CPU(row_workers)(context, nx, rows);
    vh_bias_totals totals = VH_EMPTY_BIAS_TOTALS;
    correcting work = {correction, NULL};
    VH_TRY(VH_CPU(worker_copies)(context, workers, &totals, sizeof totals, &work.totals));
    vh_spline_fill_lines(&correction->spline);
    VH_TRY(VH_CPU(for_rows)(context, nx, rows, correct_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        totals = vh_bias_totals_join(totals, work.totals[worker]);
    correction->totals = totals;
    return VH_OK;
}
