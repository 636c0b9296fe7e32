/* --max-volume. A region only shrinks as a bound tightens, so bisection finds the best bound. */
#include "core/memory.h"
#include "engine/space.h"
#include "steps/segment/region.h"

#include <inttypes.h>
#include <stdlib.h>

static vh_status count_region(const vh_region *region, int64_t *voxels) {
    const vh_job *job = region->job;
    const vh_block *mark = job->context->scratch;
    VH_TRY(job->backend->count(job->context, &region->bits, voxels));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status grow_with_bound(vh_region *region, bool is_lower, int64_t key, int64_t *voxels) {
    vh_interval interval = region->interval;
    /* Adding 0 turns -0 into 0. */
    *(is_lower ? &interval.lower : &interval.upper) =
        vh_key_value(region->job->in.type, (int32_t)key) + 0.0;
    VH_TRY(vh_region_grow(region, interval));
    return count_region(region, voxels);
}

static vh_status refuse(const vh_job *job, const char *when, int64_t voxels, double most,
                        const char *advice) {
    const double ml = vh_millilitres(job->image, 1);
    if (isnan(ml))
        return vh_fail(job->context, VH_ERROR_DATA,
                       "%sthe region has %" PRId64
                       " voxels, more than --max-volume allows, %.0f; %s",
                       when, voxels, floor(most), advice);
    return vh_fail(job->context, VH_ERROR_DATA,
                   "%sthe region has %" PRId64 " voxels (%.6g ml), more than --max-volume allows, "
                   "%.0f (%.6g ml); %s",
                   when, voxels, (double)voxels * ml, floor(most), most * ml, advice);
}

static vh_status tighten(vh_region *region, bool is_lower, double most, int64_t voxels) {
    const vh_job *job = region->job;
    const vh_interval from = vh_round_interval(job->in.type, region->interval);
    const vh_interval points = region->point_range;
    const vh_selection keys = vh_selection_of(
        job->in.type, is_lower ? (vh_interval){from.lower, fmin(from.upper, points.lower)}
                               : (vh_interval){fmax(from.lower, points.upper), from.upper});
    /* The region is too large at `leaking`. `fitting` starts one past the last allowed key. */
    int64_t leaking = is_lower ? keys.least : keys.greatest;
    int64_t fitting = is_lower ? (int64_t)keys.greatest + 1 : (int64_t)keys.least - 1;
    int64_t fitting_voxels = 0;
    while (llabs(fitting - leaking) > 1) {
        const int64_t middle = leaking + (fitting - leaking) / 2;
        int64_t found;
        VH_TRY(grow_with_bound(region, is_lower, middle, &found));
        *((double)found > most ? &leaking : &fitting) = middle;
        *((double)found > most ? &voxels : &fitting_voxels) = found;
    }
    if (fitting_voxels == 0)
        return refuse(job,
                      is_lower ? "even with --lower as high as the seeds allow, "
                               : "even with --upper as low as the seeds allow, ",
                      voxels, most, "tighten the other bound, move the seed or use --within");
    return grow_with_bound(region, is_lower, fitting, &voxels);
}

vh_status vh_region_limit_volume(vh_region *region) {
    const vh_job *job = region->job;
    const vh_grow_options *options = job->options;
    const double most = vh_amount_in_voxels(job, options->max_volume);
    int64_t voxels;
    VH_TRY(count_region(region, &voxels));
    if ((double)voxels <= most)
        return VH_OK;
    if (options->tighten == VH_TIGHTEN_NONE)
        return refuse(job, "", voxels, most,
                      "if it has leaked, add --tighten lower or --tighten upper, or use --within");
    return tighten(region, options->tighten == VH_TIGHTEN_LOWER, most, voxels);
}
