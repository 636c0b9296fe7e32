/* The region of a `grow` job, which may be grown several times from the same seeds. */
#ifndef VH_STEPS_SEGMENT_REGION_H
#define VH_STEPS_SEGMENT_REGION_H

#include "engine/job.h"

typedef struct vh_region {
    const vh_job *job;
    vh_bits seeds;
    vh_bits within_bits;   /* without words if there is none */
    int64_t *point_places; /* each point seed's bit, and its value */
    double *point_values;
    vh_interval point_range; /* the least and greatest of those; reversed if none */
    vh_interval interval;    /* what it last grew through */
    vh_bits bits;
} vh_region;

static inline const vh_bits *vh_region_within(const vh_region *region) {
    return region->within_bits.words ? &region->within_bits : NULL;
}

/* Gathers the seeds, and refuses a point whose value is outside `admitted`. */
vh_status vh_region_start(const vh_job *job, vh_interval admitted, vh_region *region);
vh_status vh_region_grow(vh_region *region, vh_interval interval);

/* Grows as --confidence says. */
vh_status vh_region_grow_by_confidence(vh_region *region);
/* Holds a grown region to --max-volume. */
vh_status vh_region_limit_volume(vh_region *region);

#endif
