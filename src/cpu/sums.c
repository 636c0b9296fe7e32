/* Totals over regions, boxes, labels and pairs of voxels. Each worker has its own. */
#include "cpu/stretches.h"

typedef struct summing {
    const vh_volume *in;
    const vh_bits *within;
    const vh_boxes *boxes;
    int32_t greatest;
    vh_scale scale;
    vh_sums *sums;
} summing;

/* 16-bit values need no wide totals and no branch, so their loop is vectorised. */
#define SUM_NARROW(T, voxels, length, limit, sums)                               \
    for (int64_t start = 0; start < (length); start += 1 << 14) {                \
        int32_t sum = 0, admitted = 0, low = INT32_MAX, high = INT32_MIN;        \
        uint64_t squares = 0;                                                    \
        for (int64_t at = start; at < vh_min(start + (1 << 14), length); at++) { \
            const int32_t key = (int32_t)(voxels)[at], in = -(key <= (limit));   \
            sum += key & in;                                                     \
            squares += (uint32_t)key * (uint32_t)(key & in);                     \
            admitted -= in;                                                      \
            VH_LOWER_TO(low, (key & in) | (INT32_MAX & ~in));                    \
            VH_RAISE_TO(high, (key & in) | (INT32_MIN & ~in));                   \
        }                                                                        \
        vh_sums_join(sums, &(vh_sums){sum, squares, admitted, low, high});       \
    }

static void sum_stretch(void *shared, int64_t first, int64_t count, int worker) {
    const summing *work = shared;
    const int32_t greatest = work->greatest;
    vh_sums part = *work->sums;
    VH_FOR_TYPE(work->in->type, T, {
        const T *voxels = (const T *)work->in->data + first;
        if (sizeof(T) < 4) {
            SUM_NARROW(T, voxels, count, greatest, &part)
            break;
        }
        for (int64_t index = 0; index < count; index++)
            if (VH_KEY(T, voxels[index]) <= greatest)
                vh_sums_add(&part, VH_KEY(T, voxels[index]), VH_IS_FLOAT(T), work->scale);
    });
    *work->sums = part;
}

static void sum_rows(void *shared, int64_t first, int64_t end, int worker) {
    const summing *work = shared;
    vh_sums part = VH_EMPTY_SUMS;
    summing local = *work;
    local.sums = &part;
    vh_for_stretches(work->in, work->within, first, end, sum_stretch, &local, worker);
    vh_sums_join(&work->sums[worker], &part);
}

static void sum_box_rows(void *shared, int64_t first, int64_t end, int worker) {
    const summing *work = shared;
    const vh_bits *centres = &work->boxes->centres;
    vh_sums part = VH_EMPTY_SUMS;
    for (int64_t index = first * centres->row_words; index < end * centres->row_words; index++)
        for (int row = 0; centres->words[index] && row < vh_box_rows(work->boxes); row++)
            vh_sums_add_box_rows(&part, work->in, work->boxes, work->scale, index, row);
    vh_sums_join(&work->sums[worker], &part);
}

static vh_status share_sums(vh_context *context, int64_t nx, int64_t rows, vh_rows_fn run,
                            summing work, vh_sums *sums) {
    const int workers = VH_CPU(row_workers)(context, nx, rows);
    *sums = (vh_sums)VH_EMPTY_SUMS;
    VH_TRY(VH_CPU(worker_copies)(context, workers, sums, sizeof *sums, &work.sums));
    VH_TRY(VH_CPU(for_rows)(context, nx, rows, run, &work));
    for (int worker = 0; worker < workers; worker++)
        vh_sums_join(sums, &work.sums[worker]);
    return VH_OK;
}

vh_status VH_CPU(sum)(vh_context *context, const vh_volume *in, const vh_bits *within,
                      int32_t greatest, vh_scale scale, vh_sums *sums) {
    const summing work = {.in = in, .within = within, .greatest = greatest, .scale = scale};
    return share_sums(context, in->nx, in->ny * in->nz, sum_rows, work, sums);
}

vh_status VH_CPU(sum_boxes)(vh_context *context, const vh_volume *in, const vh_boxes *boxes,
                            vh_scale scale, vh_sums *sums) {
    const vh_bits *centres = &boxes->centres;
    const summing work = {.in = in, .boxes = boxes, .scale = scale};
    return share_sums(context, centres->nx, centres->ny * centres->nz, sum_box_rows, work, sums);
}

typedef struct tallying {
    const vh_census *census;
    int64_t slab_rows;
    vh_tally *tallies; /* a table for each slab */
} tallying;

static void tally_slab(void *shared, int64_t slab, int worker) {
    const tallying *work = shared;
    const vh_census census = *work->census;
    const vh_volume *labels = &census.labels;
    vh_tally *tallies = work->tallies + slab * census.count;
    const int64_t end = vh_min((slab + 1) * work->slab_rows, labels->ny * labels->nz);
    int64_t entry = 0;
    for (int64_t row = slab * work->slab_rows; row < end; row++) {
        int64_t position[3] = {0, row % labels->ny, row / labels->ny};
        for (; position[0] < labels->nx; position[0]++) {
            const int64_t index = row * labels->nx + position[0];
            const int32_t label = vh_key_at(labels, index);
            if (label == 0)
                continue;
            if (label != census.names[entry])
                entry = vh_census_find(&census, label);
            vh_tally_add(&tallies[entry], &census, entry, index, position);
        }
    }
}

vh_status VH_CPU(tally)(vh_context *context, const vh_census *census, vh_tally *tallies) {
    const vh_volume *labels = &census->labels;
    const int64_t rows = labels->ny * labels->nz, count = census->count;
    /* With very many labels, fewer threads keep their tables smaller than the volume. */
    const int64_t affordable = vh_voxel_count(labels) / (count * (int64_t)sizeof *tallies) + 1;
    const int64_t slab_rows =
        vh_divide_up(rows, vh_min(VH_CPU(row_workers)(context, labels->nx, rows), affordable));
    const int64_t slabs = vh_divide_up(rows, slab_rows);
    const vh_tally empty = VH_EMPTY_TALLY;
    tallying work = {census, slab_rows, NULL};
    VH_TRY(VH_CPU(worker_copies)(context, slabs * count, &empty, sizeof empty, &work.tallies));
    VH_TRY(vh_parallel(context, slabs, tally_slab, &work));
    memcpy(tallies, work.tallies, count * sizeof *tallies);
    for (int64_t index = count; index < slabs * count; index++)
        vh_tally_join(&tallies[index % count], &work.tallies[index]);
    return VH_OK;
}

typedef struct differing {
    const vh_volume *a, *b;
    double factor;
    vh_gaps *gaps;
} differing;

/* Here a row is a block of 64 pairs, since the volumes' shapes do not matter. */
static void differ_rows(void *shared, int64_t first, int64_t end, int worker) {
    const differing *work = shared;
    const vh_volume a = *work->a, b = *work->b;
    vh_gaps part = VH_EMPTY_GAPS;
    for (int64_t index = first * 64; index < vh_min(end * 64, vh_voxel_count(&a)); index++)
        vh_gaps_add(&part, vh_value_at(&a, index), vh_value_at(&b, index), work->factor);
    vh_gaps_join(&work->gaps[worker], &part);
}

vh_status VH_CPU(differ)(vh_context *context, const vh_volume *a, const vh_volume *b, double factor,
                         vh_gaps *gaps) {
    differing work = {a, b, factor, NULL};
    const int64_t rows = vh_divide_up(vh_voxel_count(a), 64);
    const int workers = VH_CPU(row_workers)(context, 64, rows);
    *gaps = (vh_gaps)VH_EMPTY_GAPS;
    VH_TRY(VH_CPU(worker_copies)(context, workers, gaps, sizeof *gaps, &work.gaps));
    VH_TRY(VH_CPU(for_rows)(context, 64, rows, differ_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        vh_gaps_join(gaps, &work.gaps[worker]);
    return VH_OK;
}
