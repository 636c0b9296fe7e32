/* Value ranges and histograms. Each worker has its own, and integers add up in any order. */
#include "cpu/chunks.h"

/* On a cache line of its own. */
typedef struct own_range {
    _Alignas(64) vh_value_range range;
} own_range;

typedef struct range_work {
    vh_type type;
    own_range *ranges;
} range_work;

static vh_value_range range_of_floats(const float *voxels, int count) {
    int32_t least = INT32_MAX, greatest = INT32_MIN, finite_count = 0, nan_count = 0;
    for (int at = 0; at < count; at++) {
        const vh_float_class own = vh_classify_float(voxels[at]);
        VH_LOWER_TO(least, (own.key & own.finite) | (INT32_MAX & ~own.finite));
        VH_RAISE_TO(greatest, (own.key & own.finite) | (INT32_MIN & ~own.finite));
        finite_count -= own.finite;
        nan_count -= own.nan;
    }
    return (vh_value_range){least, greatest, finite_count, nan_count};
}

static vh_value_range range_of_integers(vh_type type, const void *chunk, int count) {
    VH_FOR_TYPE(type, T, {
        const T *voxels = chunk;
        T least = voxels[0], greatest = least;
        for (int at = 0; at < count; at++) {
            VH_LOWER_TO(least, voxels[at]);
            VH_RAISE_TO(greatest, voxels[at]);
        }
        return (vh_value_range){(int32_t)least, (int32_t)greatest, count, 0};
    });
}

static void measure_chunk(void *shared, const void *voxels, int count, int worker) {
    const range_work *work = shared;
    vh_value_range *own = &work->ranges[worker].range;
    *own = vh_value_range_join(*own, work->type == VH_FLOAT32
                                         ? range_of_floats(voxels, count)
                                         : range_of_integers(work->type, voxels, count));
}

vh_status VH_CPU(value_range)(vh_context *context, const vh_volume *in, const vh_bits *within,
                              vh_value_range *range) {
    range_work work = {.type = in->type};
    const int workers = VH_CPU(chunk_workers)(context, in, within);
    const own_range empty = {VH_EMPTY_VALUE_RANGE};
    VH_TRY(VH_CPU(worker_copies)(context, workers, &empty, sizeof empty, &work.ranges));
    VH_TRY(VH_CPU(for_chunks)(context, in, within, measure_chunk, &work));
    *range = empty.range;
    for (int worker = 0; worker < workers; worker++)
        *range = vh_value_range_join(*range, work.ranges[worker].range);
    return VH_OK;
}

/* Neighbouring voxels are often equal, and increments of one counter would run serially. So unless
 * there are very many bins, consecutive voxels use different copies of the histogram. */
enum { COPIES = 4, MAX_BINS_FOR_COPIES = 1 << 13 };

typedef struct count_work {
    vh_type type;
    const vh_bins *bins;
    float max_error; /* bound on the error of guess_bin at the bin edges */
    uint64_t *counts;
    int64_t pitch, tables;
} count_work;

#define COUNT_INTERLEAVED(counts, stride, keys, count, first)                       \
    do {                                                                            \
        int at = 0;                                                                 \
        for (; at + COPIES <= (count); at += COPIES)                                \
            for (int copy = 0; copy < COPIES; copy++)                               \
                (counts)[copy * (stride) + (int64_t)(keys)[at + copy] - (first)]++; \
        for (; at < (count); at++)                                                  \
            (counts)[(int64_t)(keys)[at] - (first)]++;                              \
    } while (0)

static float guess_bin(const vh_bins *bins, float value) {
    return (value - bins->edges[0]) * bins->bins_per_unit;
}

/* The guess is monotonic in the value, so it is right if it is not near an edge's guess. */
static float find_max_error(const vh_bins *bins) {
    float max_error = 0x1p-20F;
    for (int edge = 0; edge <= VH_FLOAT_BINS; edge++) {
        const float miss = fabsf(guess_bin(bins, bins->edges[edge]) - (float)edge);
        max_error = miss < 1 ? fmaxf(max_error, 2 * miss) : INFINITY;
    }
    return max_error;
}

VH_INLINE int32_t clamp(int32_t number, int32_t greatest) {
    VH_RAISE_TO(number, 0);
    VH_LOWER_TO(number, greatest);
    return number;
}

/* Values that are not finite go to the spare bin, VH_FLOAT_BINS. */
static void find_bins(const count_work *work, const float *voxels, int count,
                      int32_t *restrict found) {
    const vh_bins *bins = work->bins;
    const float max_error = work->max_error;
    for (int first = 0; first < count; first += 64) {
        const int end = (int)vh_min(first + 64, count);
        for (int at = first; at < end; at++) {
            const int32_t key = vh_classify_float(guess_bin(bins, voxels[at])).key;
            const float held = vh_key_float(clamp(key, vh_float_key(VH_FLOAT_BINS)));
            const int32_t whole = (int32_t)held;
            /* No bin lies below the first edge, which is where a scan's background often is. */
            const bool is_first = (key >= 0) & (held < 1 - max_error);
            const bool is_inside = fabsf(held - (float)whole - 0.5F) < 0.5F - max_error;
            found[at] = (is_first | is_inside) ? whole : -1;
        }
        int32_t unsure = 0;
        for (int at = first; at < end; at++)
            unsure |= found[at];
        for (int at = first; unsure < 0 && at < end; at++)
            if (found[at] < 0)
                found[at] = isfinite(voxels[at]) ? vh_float_bin(voxels[at], bins->edges,
                                                                VH_FLOAT_BINS, bins->bins_per_unit)
                                                 : VH_FLOAT_BINS;
    }
}

static void count_chunk(void *shared, const void *voxels, int count, int worker) {
    const count_work *work = shared;
    uint64_t *counts = work->counts + worker * work->tables * work->pitch;
    const int64_t stride = work->tables > 1 ? work->pitch : 0, first = work->bins->first;
    int32_t found[VH_CHUNK];
    if (work->type == VH_FLOAT32) {
        find_bins(work, voxels, count, found);
        COUNT_INTERLEAVED(counts, stride, found, count, 0);
    } else {
        VH_FOR_TYPE(work->type, T,
                    COUNT_INTERLEAVED(counts, stride, (const T *)voxels, count, first));
    }
}

vh_status VH_CPU(histogram)(vh_context *context, const vh_volume *in, const vh_bits *within,
                            const vh_bins *bins, uint64_t *counts) {
    count_work work = {.type = in->type,
                       .bins = bins,
                       .max_error = in->type == VH_FLOAT32 ? find_max_error(bins) : 0,
                       .pitch = vh_round_up(bins->count + 1, 8) | 8,
                       .tables = bins->count <= MAX_BINS_FOR_COPIES ? COPIES : 1};
    const int64_t tables = VH_CPU(chunk_workers)(context, in, within) * work.tables;
    const size_t bytes = tables * work.pitch * sizeof *counts;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, &work.counts));
    memset(work.counts, 0, bytes);
    VH_TRY(VH_CPU(for_chunks)(context, in, within, count_chunk, &work));
    memcpy(counts, work.counts, bins->count * sizeof *counts);
    for (int64_t table = 1; table < tables; table++)
        for (int32_t bin = 0; bin < bins->count; bin++)
            counts[bin] += work.counts[table * work.pitch + bin];
    return VH_OK;
}
