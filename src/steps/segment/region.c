#include "steps/segment/region.h"

#include "core/memory.h"
#include "steps/common/seeds.h"
#include "steps/segment/seeded.h"

static vh_status add_points(vh_region *region, vh_interval allowed) {
    const vh_job *job = region->job;
    const vh_grow_options *options = job->options;
    const vh_bits *bits = &region->bits;
    vh_note_world_seeds(job, options->seed, options->seed_count);
    const size_t count = options->seed_count;
    VH_TRY(
        vh_scratch(job->context, VH_MEMORY_HOST, count * sizeof(int64_t), &region->point_places));
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, count * sizeof(double), &region->point_values));
    for (size_t index = 0; index < count; index++) {
        int64_t voxel[3];
        double value;
        VH_TRY(vh_accept_seed(job, &options->seed[index], allowed, vh_region_within(region), voxel,
                              &value));
        region->point_values[index] = value;
        region->point_places[index] =
            (voxel[2] * bits->ny + voxel[1]) * bits->row_words * 64 + voxel[0];
        VH_LOWER_TO(region->point_range.lower, value);
        VH_RAISE_TO(region->point_range.upper, value);
    }
    return VH_OK;
}

vh_status vh_region_start(const vh_job *job, vh_interval allowed, vh_region *region) {
    const vh_grow_options *options = job->options;
    *region = (vh_region){.job = job, .point_range = {INFINITY, -INFINITY}};
    const vh_bits *given;
    VH_TRY(vh_job_mask(job, options->within, &region->within_bits, &given));
    VH_TRY(vh_job_mask(job, options->seeds, &region->seed_bits, &given));
    VH_TRY(vh_job_bits(job, &region->bits));
    return add_points(region, allowed);
}

vh_status vh_region_grow(vh_region *region, vh_interval interval) {
    const vh_job *job = region->job;
    const vh_grow_options *options = job->options;
    region->interval = interval;
    const vh_interval rounded = vh_round_interval(job->in.type, interval);
    bool is_done = false;
    if (job->backend->memory == VH_MEMORY_HOST && !options->seeds)
        VH_TRY(vh_region_flood(region, rounded, &is_done));
    if (is_done)
        return VH_OK;
    const vh_seeds seeds = {.mask = options->seeds ? &region->seed_bits : NULL,
                            .places = region->point_places,
                            .place_count = (int64_t)options->seed_count};
    return vh_job_keep_seeded(job, rounded, vh_region_within(region), options->connectivity, &seeds,
                              &region->bits);
}
