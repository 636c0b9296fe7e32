/* This is the region of a `grow` job, which may be grown several times from the same seeds. */
#ifndef VH_STEPS_SEGMENT_REGION_H
#define VH_STEPS_SEGMENT_REGION_H

#include "engine/job.h"

typedef struct vh_region {
    const vh_job *job;
    vh_bits seed_bits;     /* of --seeds */
    vh_bits within_bits;   /* its words are NULL without --within */
    int64_t *point_places; /* each point seed's bit, and its value */
    double *point_values;
    vh_interval point_range; /* of those values; lower > upper if there are none */
    vh_interval interval;    /* the interval of the last growth */
    vh_bits bits;
} vh_region;

static inline const vh_bits *vh_region_within(const vh_region *region) {
    return region->within_bits.words ? &region->within_bits : NULL;
}

/* Gathers the seeds, and refuses a point whose value is outside `allowed`. */
vh_status vh_region_start(const vh_job *job, vh_interval allowed, vh_region *region);
vh_status vh_region_grow(vh_region *region, vh_interval interval);
/* Tries to grow it from its point seeds by a flood fill on the host, which gives up unless the
 * region is small. */
vh_status vh_region_flood(vh_region *region, vh_interval interval, bool *is_done);

/* Grows the region with intervals from its own mean and deviation, for --confidence. */
vh_status vh_region_grow_by_confidence(vh_region *region);
/* Enforces --max-volume on a grown region, by tightening a bound or by failing. */
vh_status vh_region_limit_volume(vh_region *region);

#endif
