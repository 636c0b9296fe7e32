/* Sorting 32-bit voxels and 64-bit keys, 11 bits at a time from the lowest. */
#include "cpu/chunks.h"

#include <stdatomic.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, ROUND_KEYS = 1 << 23 };

typedef struct collect_work {
    vh_type type;
    int32_t *keys;
    atomic_int_fast64_t count;
} collect_work;

static void collect_chunk(void *shared, const void *voxels, int count, int worker) {
    collect_work *work = shared;
    int32_t keys[VH_CHUNK];
    if (work->type == VH_FLOAT32) {
        int finite = 0;
        for (int at = 0; at < count; at++) {
            const vh_float_class own = vh_classify_float(((const float *)voxels)[at]);
            keys[at] = own.key;
            finite -= own.finite;
        }
        for (int at = 0, kept = 0; finite < count && at < count; at++) {
            const int32_t key = keys[at];
            keys[kept] = key;
            kept += vh_float_key_is_finite(key);
        }
        voxels = keys;
        count = finite;
    }
    memcpy(work->keys + atomic_fetch_add(&work->count, count), voxels, count * sizeof *keys);
}

/* One pass of the radix sort. Each part of the keys has its own offsets, so the sort is stable. */
typedef struct pass {
    const void *from;
    void *to;
    int64_t count, part_keys;
    int shift;
    bool is_wide; /* the keys are uint64, and not int32 */
    bool to_floats;
    int64_t (*offsets)[DIGITS]; /* for each part */
} pass;

static int digit(const pass *work, int64_t index) {
    const uint64_t key = work->is_wide ? ((const uint64_t *)work->from)[index]
                                       : ((const uint32_t *)work->from)[index] ^ 0x80000000U;
    return (int)(key >> work->shift & (DIGITS - 1));
}

static void count_digits(void *shared, int64_t first, int64_t end, int part) {
    const pass work = *(const pass *)shared;
    int64_t *counts = work.offsets[part];
    for (int64_t index = first; index < end; index++)
        counts[digit(&work, index)]++;
}

/* There are too many streams for the hardware prefetcher. */
static void move_keys(void *shared, int64_t first, int64_t end, int part) {
    const pass work = *(const pass *)shared;
    int64_t *offsets = work.offsets[part];
    for (int64_t index = first; work.is_wide && index < end; index++) {
        uint64_t *to = (uint64_t *)work.to + offsets[digit(&work, index)]++;
        *to = ((const uint64_t *)work.from)[index];
        __builtin_prefetch(to + 8, 1);
    }
    for (int64_t index = first; !work.is_wide && index < end; index++) {
        const int32_t key = ((const int32_t *)work.from)[index];
        int32_t *to = (int32_t *)work.to + offsets[digit(&work, index)]++;
        const float value = vh_key_float(key);
        memcpy(to, work.to_floats ? (const void *)&value : &key, sizeof key);
        __builtin_prefetch(to + 16, 1);
    }
}

static vh_status sort_by_digit(vh_context *context, pass *work, int parts) {
    memset(work->offsets, 0, parts * sizeof *work->offsets);
    VH_TRY(
        VH_CPU(for_parts)(context, work->count, work->part_keys, ROUND_KEYS, count_digits, work));
    int64_t offset = 0;
    for (int value = 0; value < DIGITS; value++) {
        for (int part = 0; part < parts; part++) {
            const int64_t count = work->offsets[part][value];
            work->offsets[part][value] = offset;
            offset += count;
        }
    }
    return VH_CPU(for_parts)(context, work->count, work->part_keys, ROUND_KEYS, move_keys, work);
}

vh_status VH_CPU(sort)(vh_context *context, const vh_volume *in, const vh_bits *within,
                       const vh_volume *out) {
    const int parts = VH_CPU(chunk_workers)(context, out, NULL);
    pass work = {.count = vh_voxel_count(out),
                 .part_keys = vh_divide_up(vh_voxel_count(out), parts)};
    int32_t *sides[2] = {NULL, out->data};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, work.count * sizeof(int32_t), &sides[0]));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, parts * sizeof *work.offsets, &work.offsets));
    VH_TRY(VH_CPU(for_chunks)(context, in, within, collect_chunk,
                              &(collect_work){.type = in->type, .keys = sides[0]}));
    for (int round = 0; round < 3; round++) {
        work.from = sides[round % 2];
        work.to = sides[1 - round % 2];
        work.shift = round * DIGIT_BITS;
        work.to_floats = round == 2 && in->type == VH_FLOAT32;
        VH_TRY(sort_by_digit(context, &work, parts));
    }
    return VH_OK;
}

vh_status VH_CPU(sort_keys)(vh_context *context, uint64_t *keys, int64_t count, int first_bit,
                            int end_bit) {
    if (count < 2)
        return VH_OK;
    const vh_block *mark = context->scratch;
    const int parts = VH_CPU(row_workers)(context, 64, vh_divide_up(count, 64));
    pass work = {
        .from = keys, .count = count, .part_keys = vh_divide_up(count, parts), .is_wide = true};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *keys, &work.to));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, parts * sizeof *work.offsets, &work.offsets));
    for (work.shift = first_bit; work.shift < end_bit; work.shift += DIGIT_BITS) {
        VH_TRY(sort_by_digit(context, &work, parts));
        void *spare = (void *)work.from;
        work.from = work.to;
        work.to = spare;
    }
    if (work.from != keys)
        memcpy(keys, work.from, count * sizeof *keys);
    vh_scratch_release(context, mark);
    return VH_OK;
}

vh_status VH_CPU(tabulate)(vh_context *context, const vh_volume *sorted, int32_t **values,
                           uint64_t **counts, int64_t *distinct) {
    const int32_t *voxels = sorted->data;
    const int64_t count = vh_voxel_count(sorted);
    *distinct = 1;
    for (int64_t index = 1; index < count; index++)
        *distinct += voxels[index] != voxels[index - 1];
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **values, values));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **counts, counts));
    for (int64_t index = 0, first = 0, used = 0; index < count; index++) {
        if (index % ROUND_KEYS == 0)
            VH_TRY(vh_progress(context, (double)index / (double)count));
        if (index + 1 == count || voxels[index + 1] != voxels[index]) {
            (*values)[used] = voxels[index];
            (*counts)[used++] = index + 1 - first;
            first = index + 1;
        }
    }
    return VH_OK;
}
