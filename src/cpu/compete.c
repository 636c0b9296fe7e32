/* Competing labels (core/contest.h) by Dijkstra's method, with a radix heap: costs only rise, so an
 * entry is filed by the highest bit in which its cost differs from the last one taken. */
#include "cpu/kernels.h"

#include <stdlib.h>

enum { BUCKETS = 65, PROGRESS_VOXELS = 1 << 18, PREFETCH_ENTRIES = 8 };

typedef struct entry {
    uint64_t claim;
    int64_t index;
} entry;

typedef struct bucket {
    entry *entries;
    size_t count, capacity;
} bucket;

/* The claims and levels have a closed rim, so that no move needs a test for the edge. */
typedef struct arena {
    const vh_contest *contest;
    int64_t rim[3], stride[3], count;
    uint64_t *claims;
    uint16_t *levels;
    uint64_t last_cost;
    bucket buckets[BUCKETS];
} arena;

static bool file_entry(arena *field, entry item) {
    const uint64_t changed = item.claim >> field->contest->label_bits ^ field->last_cost;
    bucket *into = &field->buckets[changed ? VH_HIGHEST_BIT(changed) + 1 : 0];
    if (into->count == into->capacity) {
        const size_t capacity = into->capacity * 2 + 256;
        entry *grown = reallocarray(into->entries, capacity, sizeof *grown);
        if (!grown)
            return false;
        into->entries = grown;
        into->capacity = capacity;
    }
    into->entries[into->count++] = item;
    return true;
}

/* Moves the cheapest entries, if there are any, into the first bucket. */
static bool refill(arena *field) {
    bucket *from = field->buckets + 1;
    while (from < field->buckets + BUCKETS - 1 && from->count == 0)
        from++;
    uint64_t least = VH_UNCLAIMED;
    for (size_t at = 0; at < from->count; at++)
        VH_LOWER_TO(least, from->entries[at].claim);
    field->last_cost = least >> field->contest->label_bits;
    for (; from->count > 0; from->count--)
        if (!file_entry(field, from->entries[from->count - 1]))
            return false;
    return true;
}

static int64_t row_start(const arena *field, int64_t row) {
    const int64_t ny = field->contest->levels.ny;
    return field->rim[0] + (row % ny + field->rim[1]) * field->stride[1] +
           (row / ny + field->rim[2]) * field->stride[2];
}

static vh_status lay_out(vh_context *context, arena *field) {
    const vh_volume *levels = &field->contest->levels;
    const int64_t size[3] = {levels->nx, levels->ny, levels->nz};
    field->count = 1;
    for (int axis = 0; axis < 3; axis++) {
        field->rim[axis] = size[axis] > 1;
        field->stride[axis] = field->count;
        field->count *= size[axis] + 2 * field->rim[axis];
    }
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, field->count * sizeof(uint64_t), &field->claims));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, field->count * sizeof(uint16_t), &field->levels));
    memset(field->claims, 0xff, field->count * sizeof *field->claims);
    memset(field->levels, 0xff, field->count * sizeof *field->levels);
    for (int64_t row = 0; row < levels->ny * levels->nz; row++) {
        const int64_t start = row_start(field, row);
        memcpy(field->levels + start, (const uint16_t *)levels->data + row * levels->nx,
               levels->nx * sizeof *field->levels);
        for (int64_t x = 0; x < levels->nx; x++) {
            const uint64_t claim = vh_first_claim(field->contest, row * levels->nx + x);
            field->claims[start + x] = claim;
            if (claim != VH_UNCLAIMED && !file_entry(field, (entry){claim, start + x}))
                return vh_fail_memory(context);
        }
    }
    return VH_OK;
}

static bool advance(arena *field, const int64_t *jumps, entry from) {
    const vh_contest *contest = field->contest;
    if (from.claim != field->claims[from.index] || from.claim >= vh_claim_limit(contest))
        return true;
    const int level = field->levels[from.index];
    for (int move = 0; move < contest->move_count; move++) {
        const int64_t to = from.index + jumps[move];
        if (field->levels[to] == VH_CLOSED_LEVEL)
            continue;
        const uint64_t claim = vh_claim_after(contest, from.claim, move, level, field->levels[to]);
        if (claim < field->claims[to] && !file_entry(field, (entry){field->claims[to] = claim, to}))
            return false;
    }
    return true;
}

static vh_status settle(vh_context *context, arena *field) {
    const vh_contest *contest = field->contest;
    int64_t jumps[VH_COUNT(contest->moves)] = {0};
    for (int move = 0; move < contest->move_count; move++)
        for (int axis = 0; axis < 3; axis++)
            jumps[move] += contest->moves[move].by[axis] * field->stride[axis];
    bucket *cheapest = &field->buckets[0];
    for (int64_t taken = 1; cheapest->count > 0; taken++) {
        /* The front is scattered over the volume, and waiting for memory is most of the time. */
        if (cheapest->count > PREFETCH_ENTRIES) {
            const int64_t soon = cheapest->entries[cheapest->count - 1 - PREFETCH_ENTRIES].index;
            for (int move = 0; move < contest->move_count; move++) {
                __builtin_prefetch(field->claims + soon + jumps[move]);
                __builtin_prefetch(field->levels + soon + jumps[move]);
            }
        }
        if (!advance(field, jumps, cheapest->entries[--cheapest->count]) ||
            (cheapest->count == 0 && !refill(field)))
            return vh_fail_memory(context);
        if (taken % PROGRESS_VOXELS == 0)
            VH_TRY(vh_progress(context, (double)taken / (double)vh_max(2 * field->count, taken)));
    }
    return VH_OK;
}

vh_status VH_CPU(compete)(vh_context *context, const vh_contest *contest, const vh_volume *out,
                          bool *overflowed) {
    arena field = {.contest = contest};
    vh_status status = lay_out(context, &field);
    if (status == VH_OK)
        status = settle(context, &field);
    for (int index = 0; index < BUCKETS; index++)
        free(field.buckets[index].entries);
    VH_TRY(status);

    *overflowed = false;
    for (int64_t row = 0; row < out->ny * out->nz; row++) {
        const uint64_t *claims = field.claims + row_start(&field, row);
        for (int64_t x = 0; x < out->nx; x++) {
            ((int32_t *)out->data)[row * out->nx + x] = vh_claim_label(contest, claims[x]);
            *overflowed |= vh_claim_overflowed(contest, claims[x]);
        }
    }
    return VH_OK;
}
