/* Extremes and counts of values. Each worker has its own, and integers add up in any order. */
#include "cpu/stretches.h"

typedef struct survey {
    const vh_volume *in;
    const vh_bits *within;
    vh_extent *extents;
    const vh_bins *bins;
    uint64_t *counts;
} survey;

static void measure_stretch(void *shared, int64_t first, int64_t count, int worker) {
    const survey *work = shared;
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
    vh_for_stretches(work->in, work->within, first, end, measure_stretch, &local, 0);
    work->extents[worker] = vh_extent_join(work->extents[worker], part);
}

vh_status VH_CPU(extent)(vh_context *context, const vh_volume *in, const vh_bits *within,
                         vh_extent *extent) {
    survey work = {.in = in, .within = within};
    const int workers = VH_CPU(row_workers)(context, in->nx, in->ny * in->nz);
    *extent = (vh_extent)VH_EMPTY_EXTENT;
    VH_TRY(VH_CPU(worker_copies)(context, workers, extent, sizeof *extent, &work.extents));
    VH_TRY(VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, measure_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        *extent = vh_extent_join(*extent, work.extents[worker]);
    return VH_OK;
}

static int64_t counts_pitch(const vh_bins *bins) {
    return vh_round_up(bins->count, 8);
}

static void count_stretch(void *shared, int64_t first, int64_t count, int worker) {
    const survey *work = shared;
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
    const survey *work = shared;
    vh_for_stretches(work->in, work->within, first, end, count_stretch, shared, worker);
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
