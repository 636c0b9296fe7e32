/* Totals over regions, boxes and labels. Each worker has its own. */
#include "cpu/chunks.h"
#include "cpu/label_runs.h"
#include "cpu/squares.h"

/* On a cache line of its own. */
typedef struct own_sums {
    _Alignas(64) vh_sums sums;
} own_sums;

typedef struct sum_work {
    const vh_volume *in;
    const vh_boxes *boxes;
    int32_t greatest;
    vh_scale scale;
    own_sums *sums;
} sum_work;

/* Sums values of 16 bits or less, moved into int16 by `shift`. A square is split into products with
 * the high and the low byte, since vectors sum those fastest, and 256 of them fit 32 bits. */
VH_INLINE vh_sums sum_narrow(vh_type type, const void *voxels, int count) {
    const int32_t shift = type == VH_UINT16 ? 1 << 15 : 0;
    int16_t low = INT16_MAX, high = INT16_MIN;
    int64_t sum = 0, squares = 0;
    for (int first = 0; first < count; first += 256) {
        int32_t part = 0, by_high = 0, by_low = 0;
        for (int at = first, end = (int)vh_min(first + 256, count); at < end; at++) {
            const int16_t value =
                (int16_t)(vh_key_at(&(vh_volume){.data = (void *)voxels, .type = type}, at) -
                          shift);
            part += value;
            by_high += value * (int16_t)(value >> 8);
            by_low += value * (int16_t)(value & 0xff);
            VH_LOWER_TO(low, value);
            VH_RAISE_TO(high, value);
        }
        sum += part;
        squares += 256 * (int64_t)by_high + by_low;
    }
    const int64_t shifts = (int64_t)shift * count;
    return (vh_sums){sum + shifts, squares + shift * (2 * sum + shifts), count, low + shift,
                     high + shift};
}

/* vh_sums_add without branches. */
VH_INLINE vh_sums sum_wide(const sum_work *work, bool is_float, const void *voxels, int count) {
    const vh_scale scale = work->scale;
    const int32_t limit = work->greatest;
    int32_t low = INT32_MAX, high = INT32_MIN, included = 0;
    uint32_t magnitudes[VH_CHUNK];
    int64_t sum = 0;
    for (int at = 0; at < count; at++) {
        const float value = is_float ? ((const float *)voxels)[at] : 0;
        const vh_float_class kind = vh_classify_float(value);
        const int32_t key = is_float ? kind.key : ((const int32_t *)voxels)[at];
        const int32_t in = -(key <= limit) & kind.finite;
        included -= in;
        VH_LOWER_TO(low, (key & in) | (INT32_MAX & ~in));
        VH_RAISE_TO(high, (key & in) | (INT32_MIN & ~in));
        if (is_float) {
            const double biased =
                trunc((value - scale.origin) * scale.factor + 0.5) + VH_ROUNDING_BIAS;
            uint64_t bits;
            memcpy(&bits, &biased, sizeof bits);
            magnitudes[at] = (uint32_t)bits & in;
        } else {
            magnitudes[at] = (key < 0 ? -(uint32_t)key : (uint32_t)key) & in;
            sum += key & in;
        }
    }
    vh_square_sum squares = {0, 0};
    for (int at = 0; at < count; at++) {
        sum += is_float ? magnitudes[at] : 0;
        vh_add_square(&squares, magnitudes[at]);
    }
    return (vh_sums){sum, vh_square_total(squares), included, low, high};
}

static vh_sums sum_chunk(const sum_work *work, const void *voxels, int count) {
    const vh_type type = work->in->type;
    if (type == VH_FLOAT32)
        return sum_wide(work, true, voxels, count);
    if (type == VH_INT32)
        return sum_wide(work, false, voxels, count);
    const vh_sums all = type == VH_UINT8   ? sum_narrow(VH_UINT8, voxels, count)
                        : type == VH_INT16 ? sum_narrow(VH_INT16, voxels, count)
                                           : sum_narrow(VH_UINT16, voxels, count);
    if (all.greatest <= work->greatest)
        return all;
    int32_t keys[VH_CHUNK];
    for (int at = 0; at < count; at++)
        keys[at] = vh_key_at(&(vh_volume){.data = (void *)voxels, .type = type}, at);
    return sum_wide(work, false, keys, count);
}

static void add_chunk(void *shared, const void *voxels, int count, int worker) {
    const sum_work *work = shared;
    const vh_sums part = sum_chunk(work, voxels, count);
    vh_sums_join(&work->sums[worker].sums, &part);
}

static void sum_box_rows(void *shared, int64_t first, int64_t end, int worker) {
    const sum_work *work = shared;
    const vh_bits *centres = &work->boxes->centres;
    vh_sums part = VH_EMPTY_SUMS;
    for (int64_t index = first * centres->row_words; index < end * centres->row_words; index++)
        for (int row = 0; centres->words[index] && row < vh_box_rows(work->boxes); row++)
            vh_sums_add_box_rows(&part, work->in, work->boxes, work->scale, index, row);
    vh_sums_join(&work->sums[worker].sums, &part);
}

static vh_status start_sums(vh_context *context, int workers, sum_work *work) {
    const own_sums empty = {VH_EMPTY_SUMS};
    return VH_CPU(worker_copies)(context, workers, &empty, sizeof empty, &work->sums);
}

static vh_sums total_of(const sum_work *work, int workers) {
    vh_sums total = VH_EMPTY_SUMS;
    for (int worker = 0; worker < workers; worker++)
        vh_sums_join(&total, &work->sums[worker].sums);
    return total;
}

vh_status VH_CPU(sum)(vh_context *context, const vh_volume *in, const vh_bits *within,
                      int32_t greatest, vh_scale scale, vh_sums *sums) {
    sum_work work = {.in = in, .greatest = greatest, .scale = scale};
    const int workers = VH_CPU(chunk_workers)(context, in, within);
    VH_TRY(start_sums(context, workers, &work));
    VH_TRY(VH_CPU(for_chunks)(context, in, within, add_chunk, &work));
    *sums = total_of(&work, workers);
    return VH_OK;
}

vh_status VH_CPU(sum_boxes)(vh_context *context, const vh_volume *in, const vh_boxes *boxes,
                            vh_scale scale, vh_sums *sums) {
    const int64_t nx = boxes->centres.nx, rows = boxes->centres.ny * boxes->centres.nz;
    sum_work work = {.in = in, .boxes = boxes, .scale = scale};
    const int workers = VH_CPU(row_workers)(context, nx, rows);
    VH_TRY(start_sums(context, workers, &work));
    VH_TRY(VH_CPU(for_rows)(context, nx, rows, sum_box_rows, &work));
    *sums = total_of(&work, workers);
    return VH_OK;
}

typedef struct label_work {
    const vh_label_query *query;
    vh_label_sums *label_sums; /* a table for each part */
} label_work;

/* vh_label_sums_add for a run along x. */
static void add_label_run(vh_label_sums *sums, const vh_label_query *query, int64_t entry,
                          int64_t index, const int64_t start[3], int length) {
    const uint64_t x_sum = length * start[0] + length * (length - 1) / 2;
    vh_label_sums run = {.values = VH_EMPTY_SUMS,
                         .count = length,
                         .position_sums = {x_sum, length * start[1], length * start[2]},
                         .first = {start[0], start[1], start[2]},
                         .last = {start[0] + length - 1, start[1], start[2]}};
    if (query->values.data) {
        const int32_t id = query->ids[entry];
        const sum_work values = {
            .in = &query->values, .greatest = INT32_MAX, .scale = query->scales[entry]};
        VH_FOR_TYPE(query->values.type, T, {
            const T *voxels = (const T *)query->values.data + index;
            int matching = 0;
            for (int at = 0; at < length; at++)
                matching += VH_KEY(T, voxels[at]) == id;
            run.matching = matching;
            run.values = sum_chunk(&values, voxels, length);
        });
    }
    vh_label_sums_join(sums, &run);
}

static void sum_label_rows(void *shared, int64_t first, int64_t end, int part) {
    const label_work *work = shared;
    const vh_label_query query = *work->query;
    const vh_volume *labels = &query.labels;
    vh_label_sums *label_sums = work->label_sums + part * query.count;
    int64_t entry = 0;
    for (int64_t row = first; row < end; row++) {
        const int64_t y = row % labels->ny, z = row / labels->ny;
        for (int64_t x = 0, length; x < labels->nx; x += length) {
            const int64_t index = row * labels->nx + x;
            const int32_t label = vh_key_at(labels, index);
            length = vh_label_run_length(labels, index, (int)vh_min(VH_CHUNK, labels->nx - x));
            if (label == 0)
                continue;
            if (label != query.ids[entry])
                entry = vh_label_index(&query, label);
            if (length >= VH_LONG_RUN)
                add_label_run(&label_sums[entry], &query, entry, index, (int64_t[]){x, y, z},
                              (int)length);
            else
                for (int64_t at = 0; at < length; at++)
                    vh_label_sums_add(&label_sums[entry], &query, entry, index + at,
                                      (int64_t[]){x + at, y, z});
        }
    }
}

vh_status VH_CPU(sum_labels)(vh_context *context, const vh_label_query *query,
                             vh_label_sums *label_sums) {
    const vh_volume *labels = &query->labels;
    const int64_t rows = labels->ny * labels->nz, count = query->count;
    /* With very many labels, fewer threads keep their tables smaller than the volume. */
    const int64_t affordable = vh_voxel_count(labels) / (count * (int64_t)sizeof *label_sums) + 1;
    const int64_t part_rows =
        vh_divide_up(rows, vh_min(VH_CPU(row_workers)(context, labels->nx, rows), affordable));
    const int64_t parts = vh_divide_up(rows, part_rows);
    const vh_label_sums empty = VH_EMPTY_LABEL_SUMS;
    label_work work = {query, NULL};
    VH_TRY(VH_CPU(worker_copies)(context, parts * count, &empty, sizeof empty, &work.label_sums));
    /* Tables that do not fit the cache make each voxel about 100 times slower. */
    const int64_t round_rows = vh_divide_up(count > 1 << 14 ? 1 << 18 : 1 << 22, labels->nx);
    VH_TRY(VH_CPU(for_parts)(context, rows, part_rows, round_rows, sum_label_rows, &work));
    memcpy(label_sums, work.label_sums, count * sizeof *label_sums);
    for (int64_t index = count; index < parts * count; index++)
        vh_label_sums_join(&label_sums[index % count], &work.label_sums[index]);
    return VH_OK;
}
