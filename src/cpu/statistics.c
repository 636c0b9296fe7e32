/* Extremes and counts of values. Each worker has its own, and integers add up in any order. */
#include "core/runs.h"
#include "cpu/kernels.h"

typedef struct survey {
    const vh_volume *in;
    const vh_bits *within;
    vh_extent *extents;
    const vh_bins *bins;
    uint64_t *counts;
    int32_t *values;
} survey;

typedef void (*stretch_fn)(survey *work, int64_t first, int64_t count, int worker);

/* Visits the stretches of consecutive voxels that `within` admits. */
VH_INLINE void for_stretches(survey *work, int64_t first, int64_t end, int worker,
                             stretch_fn visit) {
    const int64_t nx = work->in->nx;
    if (!work->within) {
        visit(work, first * nx, (end - first) * nx, worker);
        return;
    }
    const int64_t row_words = work->within->row_words;
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < row_words; word++) {
            for (uint64_t set = work->within->words[row * row_words + word]; set;) {
                const uint64_t run = vh_lowest_run(set);
                visit(work, row * nx + word * 64 + VH_LOWEST_BIT(run), VH_POPCOUNT(run), worker);
                set ^= run;
            }
        }
    }
}

static void measure_stretch(survey *work, int64_t first, int64_t count, int worker) {
    vh_extent part = VH_EMPTY_EXTENT;
    VH_FOR_TYPE(work->in->type, T, {
        const T *voxels = (const T *)work->in->data + first;
        for (int64_t index = 0; index < count; index++)
            vh_extent_add(&part, VH_KEY(T, voxels[index]), VH_IS_FLOAT(T));
    });
    work->extents[worker] = vh_extent_join(work->extents[worker], part);
}

static void measure_rows(void *shared, int64_t first, int64_t end, int worker) {
    const survey *work = shared;
    /* Summing locally keeps workers from writing to one cache line for every stretch. */
    vh_extent part = VH_EMPTY_EXTENT;
    survey local = {.in = work->in, .within = work->within, .extents = &part};
    for_stretches(&local, first, end, 0, measure_stretch);
    work->extents[worker] = vh_extent_join(work->extents[worker], part);
}

vh_status VH_CPU(extent)(vh_context *context, const vh_volume *in, const vh_bits *within,
                         vh_extent *extent) {
    survey work = {.in = in, .within = within};
    const int workers = VH_CPU(row_workers)(context, in->nx, in->ny * in->nz);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, workers * sizeof *extent, &work.extents));
    *extent = (vh_extent)VH_EMPTY_EXTENT;
    for (int worker = 0; worker < workers; worker++)
        work.extents[worker] = *extent;
    VH_TRY(VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, measure_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        *extent = vh_extent_join(*extent, work.extents[worker]);
    return VH_OK;
}

static int64_t counts_pitch(const vh_bins *bins) {
    return vh_round_up(bins->count, 8);
}

static void count_stretch(survey *work, int64_t first, int64_t count, int worker) {
    const vh_bins *bins = work->bins;
    uint64_t *counts = work->counts + worker * counts_pitch(bins);
    VH_FOR_TYPE(work->in->type, T, {
        const T *voxels = (const T *)work->in->data + first;
        for (int64_t index = 0; index < count; index++) {
            if (!VH_IS_FLOAT(T))
                counts[(int32_t)voxels[index] - bins->first]++;
            else if (isfinite((float)voxels[index]))
                counts[vh_float_bin((float)voxels[index], bins->edges, VH_FLOAT_BINS,
                                    bins->bins_per_unit)]++;
        }
    });
}

static void count_rows(void *shared, int64_t first, int64_t end, int worker) {
    for_stretches(shared, first, end, worker, count_stretch);
}

vh_status VH_CPU(histogram)(vh_context *context, const vh_volume *in, const vh_bits *within,
                            const vh_bins *bins, uint64_t *counts) {
    survey work = {.in = in, .within = within, .bins = bins};
    const int workers = VH_CPU(row_workers)(context, in->nx, in->ny * in->nz);
    const size_t bytes = workers * counts_pitch(bins) * sizeof *counts;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &work.counts));
    memset(work.counts, 0, bytes);
    VH_TRY(VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, count_rows, &work));
    memcpy(counts, work.counts, bins->count * sizeof *counts);
    for (int worker = 1; worker < workers; worker++)
        for (int32_t bin = 0; bin < bins->count; bin++)
            counts[bin] += work.counts[worker * counts_pitch(bins) + bin];
    return VH_OK;
}

static void collect_stretch(survey *work, int64_t first, int64_t count, int worker) {
    memcpy(work->values, (const int32_t *)work->in->data + first, count * sizeof *work->values);
    work->values += count;
}

static int digit(int32_t value, int shift) {
    return (int)(((uint32_t)value ^ 0x80000000U) >> shift & 0xff);
}

static void sort_by_digit(const int32_t *from, int32_t *to, int64_t count, int shift) {
    int64_t starts[257] = {0};
    for (int64_t index = 0; index < count; index++)
        starts[digit(from[index], shift) + 1]++;
    for (int value = 0; value < 256; value++)
        starts[value + 1] += starts[value];
    for (int64_t index = 0; index < count; index++)
        to[starts[digit(from[index], shift)]++] = from[index];
}

vh_status VH_CPU(sort)(vh_context *context, const vh_volume *in, const vh_bits *within,
                       int32_t *values, int64_t count) {
    int32_t *spare;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *spare, &spare));
    survey work = {.in = in, .within = within, .values = values};
    for_stretches(&work, 0, in->ny * in->nz, 0, collect_stretch);
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_digit(values, spare, count, shift);
        sort_by_digit(spare, values, count, shift + 8);
    }
    return VH_OK;
}
