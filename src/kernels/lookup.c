#include "kernels/lookup.h"

#include "core/memory.h"

/* With these, ordinary labels have a bucket each, and evenly spread ones need one comparison. */
enum { LEAST_BUCKETS = 1 << 12, BUCKETS_PER_INTERVAL = 4 };

vh_status vh_index_lookup(vh_context *context, vh_lookup *lookup) {
    const int64_t most = vh_max(LEAST_BUCKETS, BUCKETS_PER_INTERVAL * lookup->count);
    const uint32_t last = (uint32_t)(lookup->count - 1);
    lookup->shift = 0;
    while (lookup->starts[last] >> lookup->shift >= most)
        lookup->shift++;
    lookup->last_bucket = lookup->starts[last] >> lookup->shift;

    const int64_t count = (int64_t)lookup->last_bucket + 1;
    uint32_t *buckets, interval = 0;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (count + 1) * sizeof *buckets, &buckets));
    for (int64_t bucket = 0; bucket < count; bucket++) {
        while (interval < last && lookup->starts[interval + 1] <= bucket << lookup->shift)
            interval++;
        buckets[bucket] = interval;
    }
    buckets[count] = last;
    lookup->buckets = buckets;
    return VH_OK;
}
