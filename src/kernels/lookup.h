/* A lookup divides the int32 values into intervals, and gives each interval a new value. Its size
 * depends on the number of intervals, and not on how large the labels are. */
#ifndef VH_KERNELS_LOOKUP_H
#define VH_KERNELS_LOOKUP_H

#include "core/volume.h"

/* In place of a new value, this leaves the voxels of an interval as they are. */
enum { VH_LOOKUP_KEEP = -1 };

typedef struct vh_lookup {
    const int32_t *starts; /* ascending; they begin with INT32_MIN and 0 */
    const int32_t *values;
    int64_t count;
    /* An index spares most of the search. A value from 0 is in the bucket value >> shift, or in the
     * last bucket if that is lower. `buckets` gives the interval of each bucket's first value, and
     * ends with one more entry, the last interval. */
    const uint32_t *buckets;
    int32_t last_bucket, shift;
} vh_lookup;

VH_INLINE uint32_t vh_lookup_interval(const vh_lookup *lookup, int32_t value) {
    if (value < 0)
        return 0;
    const int32_t shifted = value >> lookup->shift;
    const uint32_t *bucket =
        lookup->buckets + (shifted < lookup->last_bucket ? shifted : lookup->last_bucket);
    uint32_t low = bucket[0];
    if (lookup->shift == 0)
        return low;
    for (uint32_t high = bucket[1]; low < high;) {
        const uint32_t middle = high - (high - low) / 2;
        if (lookup->starts[middle] <= value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Returns what becomes of a value in that interval. */
VH_INLINE int32_t vh_lookup_value(const vh_lookup *lookup, int64_t interval, int32_t value) {
    const int32_t replacement = lookup->values[interval];
    return replacement == VH_LOOKUP_KEEP ? value : replacement;
}

/* Returns the memory for a copy of the lookup, and a flag for each interval. */
static inline size_t vh_lookup_bytes(const vh_lookup *lookup) {
    return lookup->count * (2 * sizeof(int32_t) + sizeof(bool)) +
           ((size_t)lookup->last_bucket + 2) * sizeof *lookup->buckets;
}

VH_BEGIN_C

/* Adds the index, in host scratch memory, to a lookup that has its starts. */
vh_status vh_index_lookup(vh_context *context, vh_lookup *lookup);

VH_END_C
#endif
