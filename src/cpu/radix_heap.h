/* A radix heap is a priority queue for costs that never fall below the last one taken. An entry's
 * bucket is the highest bit in which its cost differs from that last cost. */
#ifndef VH_CPU_RADIX_HEAP_H
#define VH_CPU_RADIX_HEAP_H

#include "kernels/sums.h"

#include <stdlib.h>

typedef struct vh_heap_entry {
    uint64_t cost; /* below 2^63 */
    int32_t item;
} vh_heap_entry;

typedef struct vh_heap_bucket {
    vh_heap_entry *entries;
    size_t count, capacity;
} vh_heap_bucket;

/* A heap starts as {0}. Once it has been emptied, it accepts any cost again. */
typedef struct vh_heap {
    uint64_t last_cost;
    uint64_t occupied;  /* a bit for each bucket */
    bool out_of_memory; /* an entry was lost */
    vh_heap_bucket buckets[64];
} vh_heap;

static inline void vh_heap_add(vh_heap *heap, vh_heap_entry entry) {
    const int index = VH_HIGHEST_BIT((entry.cost ^ heap->last_cost) << 1 | 1);
    vh_heap_bucket *bucket = &heap->buckets[index];
    if (bucket->count == bucket->capacity) {
        const size_t capacity = bucket->capacity * 2 + 256;
        vh_heap_entry *grown = reallocarray(bucket->entries, capacity, sizeof *grown);
        heap->out_of_memory |= !grown;
        if (!grown)
            return;
        bucket->entries = grown;
        bucket->capacity = capacity;
    }
    bucket->entries[bucket->count++] = entry;
    heap->occupied |= UINT64_C(1) << index;
}

/* Takes one of the cheapest entries, not always the cheapest: small buckets are not sorted. */
static inline bool vh_heap_take(vh_heap *heap, vh_heap_entry *entry) {
    enum { FEW = 32 };
    while (heap->occupied) {
        const int index = VH_LOWEST_BIT(heap->occupied);
        vh_heap_bucket *bucket = &heap->buckets[index];
        if (index == 0 || bucket->count <= FEW) {
            *entry = bucket->entries[--bucket->count];
            heap->occupied ^= (uint64_t)(bucket->count == 0) << index;
            return true;
        }
        uint64_t least = UINT64_MAX;
        for (size_t at = 0; at < bucket->count; at++)
            VH_LOWER_TO(least, bucket->entries[at].cost);
        heap->last_cost = least;
        heap->occupied ^= UINT64_C(1) << index;
        while (bucket->count > 0)
            vh_heap_add(heap, bucket->entries[--bucket->count]);
    }
    heap->last_cost = 0;
    return false;
}

static inline void vh_heap_free(vh_heap *heap) {
    for (size_t index = 0; index < VH_COUNT(heap->buckets); index++)
        free(heap->buckets[index].entries);
}

#endif
