/* Order statistics of the values under each label. The keys are gathered label by label, and each
 * label's ranks are then found by radix selection. */
#include "cpu/chunks.h"
#include "cpu/label_runs.h"

enum { MOST_DIGIT_BITS = 12, LEAST_DIGIT_BITS = 4, TASK_KEYS = 1 << 16 };

typedef struct rank_work {
    const vh_rank_query *query;
    uint32_t *offsets;     /* each key less its label's least */
    int64_t *ends;         /* for each label: the end of the offsets gathered so far */
    int64_t *task_entries; /* the first label of each task */
    int32_t *keys;
    int64_t *below;
} rank_work;

static void gather_run(const rank_work *work, int64_t entry, int64_t index, int length) {
    const vh_volume *values = &work->query->labels.values;
    const uint32_t least = work->query->sums[entry].values.least;
    uint32_t offsets[VH_CHUNK];
    int count = 0;
    VH_FOR_TYPE(values->type, T, {
        const T *voxels = (const T *)values->data + index;
        for (int at = 0; at < length; at++) {
            const int32_t key = VH_KEY(T, voxels[at]);
            offsets[count] = key - least;
            count += !VH_IS_FLOAT(T) || vh_float_key_is_finite(key);
        }
    });
    memcpy(work->offsets + VH_ATOMIC_ADD(&work->ends[entry], count), offsets,
           count * sizeof *offsets);
}

static void gather_rows(void *shared, int64_t first, int64_t end, int worker) {
    const rank_work *work = shared;
    const vh_label_query *query = &work->query->labels;
    const int64_t past = end * query->labels.nx;
    for (int64_t index = first * query->labels.nx, length; index < past; index += length) {
        const int32_t label = vh_key_at(&query->labels, index);
        length = vh_label_run_length(&query->labels, index, (int)vh_min(VH_CHUNK, past - index));
        if (label)
            gather_run(work, vh_label_index(query, label), index, (int)length);
    }
}

/* A search holds a rank among the offsets that begin with the bits found so far. */
typedef struct search {
    int64_t rank;
    uint32_t found;
} search;

/* Finds the next `bits` of each search, which end `shift` bits above the lowest. */
static void find_digits(const uint32_t *offsets, int64_t count, int shift, int bits,
                        search *const *searches, int search_count) {
    int64_t counts[1 << MOST_DIGIT_BITS];
    memset(counts, 0, sizeof *counts << bits);
    for (int64_t index = 0; index < count; index++)
        counts[offsets[index] >> shift & ((1U << bits) - 1)]++;
    for (int at = 0; at < search_count; at++) {
        uint32_t digit = 0;
        while (searches[at]->rank >= counts[digit])
            searches[at]->rank -= counts[digit++];
        searches[at]->found |= digit << shift;
    }
}

/* Moves the offsets with those high bits to the front, and counts them. */
static int64_t partition(uint32_t *offsets, int64_t count, int shift, uint32_t high) {
    int64_t moved = 0;
    for (int64_t index = 0; index < count; index++) {
        const uint32_t offset = offsets[index];
        if (offset >> shift == high) {
            offsets[index] = offsets[moved];
            offsets[moved++] = offset;
        }
    }
    return moved;
}

/* The offsets and the searches agree in all but their low `open_bits`. */
/* NOLINTNEXTLINE(misc-no-recursion): each level settles at least LEAST_DIGIT_BITS of 32. */
static void select_ranks(uint32_t *offsets, int64_t count, int open_bits, search **searches,
                         int search_count) {
    const int wanted_bits = (int)vh_max(LEAST_DIGIT_BITS, vh_bits_to_hold(count) - 1);
    const int bits = (int)vh_min(open_bits, vh_min(wanted_bits, MOST_DIGIT_BITS));
    const int shift = open_bits - bits;
    find_digits(offsets, count, shift, bits, searches, search_count);
    while (shift > 0 && search_count > 0) {
        const uint32_t found = searches[0]->found;
        int alike = 0;
        for (int at = 0; at < search_count; at++) {
            search *own = searches[at];
            if (own->found == found) {
                searches[at] = searches[alike];
                searches[alike++] = own;
            }
        }
        const int64_t moved = partition(offsets, count, shift, found >> shift);
        select_ranks(offsets, moved, shift, searches, alike);
        offsets += moved;
        count -= moved;
        searches += alike;
        search_count -= alike;
    }
}

static void rank_label(const rank_work *work, int64_t entry) {
    const vh_rank_query *query = work->query;
    const vh_sums *sums = &query->sums[entry].values;
    const int64_t count = (int64_t)sums->count, first = entry * query->ranks_per_label;
    uint32_t *offsets = work->offsets + work->ends[entry] - count;
    const int64_t limit = query->limit - sums->least;
    int64_t below = 0;
    for (int64_t index = 0; limit > 0 && index < count; index++)
        below += offsets[index] < limit;
    work->below[entry] = below;

    search searches[VH_MAX_RANKS], *open[VH_MAX_RANKS];
    for (int at = 0; at < query->ranks_per_label; at++) {
        searches[at] = (search){query->ranks[first + at], 0};
        open[at] = &searches[at];
    }
    if (count > 0)
        select_ranks(offsets, count, vh_bits_to_hold((int64_t)sums->greatest - sums->least), open,
                     query->ranks_per_label);
    for (int at = 0; at < query->ranks_per_label; at++)
        work->keys[first + at] = (int32_t)(searches[at].found + (uint32_t)sums->least);
}

static void rank_task(void *shared, int64_t task, int worker) {
    const rank_work *work = shared;
    for (int64_t entry = work->task_entries[task]; entry < work->task_entries[task + 1]; entry++)
        rank_label(work, entry);
}

vh_status VH_CPU(rank_labels)(vh_context *context, const vh_rank_query *query, int32_t *keys,
                              int64_t *below) {
    const int64_t count = query->labels.count;
    rank_work work = {.query = query};
    work.keys = keys;
    work.below = below;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *work.ends, &work.ends));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (count + 1) * sizeof *work.task_entries,
                      &work.task_entries));
    int64_t voxels = 0, tasks = 0;
    for (int64_t entry = 0; entry < count; entry++) {
        if (tasks == 0 || voxels - work.ends[work.task_entries[tasks - 1]] >= TASK_KEYS)
            work.task_entries[tasks++] = entry;
        work.ends[entry] = voxels;
        voxels += (int64_t)query->sums[entry].values.count;
    }
    work.task_entries[tasks] = count;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, voxels * sizeof *work.offsets, &work.offsets));
    const vh_volume *labels = &query->labels.labels;
    VH_TRY(VH_CPU(for_rows)(context, labels->nx, labels->ny * labels->nz, gather_rows, &work));
    return vh_parallel(context, tasks, rank_task, &work);
}
