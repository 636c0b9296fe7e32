/* Confidence-connected region growing, in which the region's own values give the interval. */
#include "core/memory.h"
#include "steps/common/moments.h"
#include "steps/common/seeds.h"
#include "steps/segment/region.h"

typedef struct estimate {
    double mean, variance;
} estimate;

/* The pooled sums of the boxes around all seeds. */
typedef struct pool {
    vh_moments moments;
    double sum_of_means; /* of the boxes, added in ITK's order */
    double boxes;
} pool;

/* ITK's formulas are used as long as its doubles hold the sums exactly, so that a bound near a
 * whole number is rounded and truncated as it is in ITK. */
static bool follows_itk(const vh_moments *moments) {
    return moments->type != VH_FLOAT32 && moments->sums.squares < INT64_C(1) << 53 &&
           moments->sums.least < moments->sums.greatest;
}

static estimate estimate_region(const vh_moments *moments) {
    if (!follows_itk(moments))
        return (estimate){vh_mean(moments), vh_variance(moments)};
    const double count = (double)moments->sums.count, sum = (double)moments->sums.sum;
    return (estimate){sum / count,
                      fmax(0, ((double)moments->sums.squares - sum * sum / count) / (count - 1))};
}

static estimate estimate_boxes(const pool *pooled) {
    const vh_sums *sums = &pooled->moments.sums;
    if (!follows_itk(&pooled->moments) || (double)sums->count == pooled->boxes)
        return estimate_region(&pooled->moments);
    const double count = (double)sums->count, mean = pooled->sum_of_means / pooled->boxes;
    return (estimate){mean, fmax(0, ((double)sums->squares - mean * mean * count) / (count - 1))};
}

static vh_status add_boxes(const vh_job *job, const vh_boxes *boxes, pool *pooled) {
    vh_sums sums;
    const vh_block *mark = job->context->scratch;
    VH_TRY(job->backend->sum_boxes(job->context, &job->in, boxes, pooled->moments.scale, &sums));
    vh_scratch_release(job->context, mark);
    const double box_voxels = (2.0 * boxes->radius[0] + 1) * vh_box_rows(boxes);
    vh_sums_join(&pooled->moments.sums, &sums);
    pooled->sum_of_means += (double)sums.sum / box_voxels;
    pooled->boxes += (double)sums.count / box_voxels;
    return VH_OK;
}

/* Points are added one at a time, since a repeated point counts twice. */
static vh_status pool_boxes(const vh_job *job, const vh_bits *seed_mask, vh_scale scale,
                            pool *pooled) {
    const vh_grow_options *options = job->options;
    *pooled = (pool){.moments = {job->in.type, scale, VH_EMPTY_SUMS}};
    vh_boxes boxes = {
        .radius = {options->radius, options->radius, job->in.nz > 1 ? options->radius : 0}};
    if (seed_mask) {
        boxes.centres = *seed_mask;
        VH_TRY(add_boxes(job, &boxes, pooled));
    }
    const vh_volume one_voxel = {.nx = 1, .ny = 1, .nz = 1};
    VH_TRY(vh_job_empty_bits(job, &one_voxel, &boxes.centres));
    VH_TRY(vh_job_combine(job, &boxes.centres, VH_LOGIC_INVERT, NULL));
    for (size_t index = 0; index < options->seed_count; index++) {
        VH_TRY(vh_locate_seed(job->context, job->image, &options->seed[index], boxes.origin));
        VH_TRY(add_boxes(job, &boxes, pooled));
    }
    return VH_OK;
}

/* Selects the voxels of --seeds that can start a region, and widens `seed_values` to hold them. */
static vh_status find_seed_mask(const vh_region *region, vh_bits *seed_mask,
                                vh_interval *seed_values) {
    const vh_job *job = region->job;
    vh_value_range range;
    VH_TRY(vh_job_select(job, VH_FINITE, vh_region_within(region), seed_mask));
    VH_TRY(vh_job_combine(job, seed_mask, VH_LOGIC_AND, &region->seed_bits));
    VH_TRY(job->backend->value_range(job->context, &job->in, seed_mask, &range));
    if (range.finite_count > 0) {
        VH_LOWER_TO(seed_values->lower, vh_key_value(job->in.type, range.least));
        VH_RAISE_TO(seed_values->upper, vh_key_value(job->in.type, range.greatest));
    }
    return VH_OK;
}

static vh_interval interval_around(const vh_job *job, estimate found, vh_interval seed_values) {
    const double reach = ((const vh_grow_options *)job->options)->confidence * sqrt(found.variance);
    const vh_interval limits = vh_type_range(job->in.type);
    const double lower = fmax(fmin(found.mean - reach, seed_values.lower), limits.lower);
    const double upper = fmin(fmax(found.mean + reach, seed_values.upper), limits.upper);
    if (job->in.type == VH_FLOAT32)
        return (vh_interval){lower, upper};
    return (vh_interval){(int32_t)lower, (int32_t)upper};
}

/* ITK walks a region from each point in turn, and so counts a point as often as it is given. */
static void add_repeated_points(const vh_region *region, vh_moments *moments) {
    const size_t count = ((const vh_grow_options *)region->job->options)->seed_count;
    const bool is_float = moments->type == VH_FLOAT32;
    for (size_t index = 0; index < count; index++) {
        size_t first = 0;
        while (region->point_places[first] != region->point_places[index])
            first++;
        const double value = region->point_values[index];
        if (first < index)
            vh_sums_add(&moments->sums, is_float ? vh_float_key((float)value) : (int32_t)value,
                        is_float, moments->scale);
    }
}

static vh_status refine(vh_region *region, vh_interval seed_values) {
    const vh_job *job = region->job;
    const vh_grow_options *options = job->options;
    const vh_block *mark = job->context->scratch;
    for (int iteration = 0; iteration < options->iterations; iteration++) {
        VH_TRY(vh_progress(job->context, (double)iteration / options->iterations));
        vh_moments moments;
        VH_TRY(vh_job_moments(job, &region->bits, &moments));
        vh_scratch_release(job->context, mark);
        add_repeated_points(region, &moments);
        const estimate found = estimate_region(&moments);
        const vh_interval next = interval_around(job, found, seed_values);
        /* Stop once the interval has converged. */
        if (found.variance == 0 ||
            (next.lower == region->interval.lower && next.upper == region->interval.upper))
            break;
        VH_TRY(vh_region_grow(region, next));
    }
    return VH_OK;
}

vh_status vh_region_grow_by_confidence(vh_region *region) {
    const vh_job *job = region->job;
    vh_interval seed_values = region->point_range;
    vh_bits storage;
    const vh_bits *seed_mask = ((const vh_grow_options *)job->options)->seeds ? &storage : NULL;
    if (seed_mask)
        VH_TRY(find_seed_mask(region, &storage, &seed_values));
    if (seed_values.lower > seed_values.upper)
        return vh_region_grow(region, seed_values);

    pool pooled;
    VH_TRY(pool_boxes(job, seed_mask, VH_NO_SCALE, &pooled));
    if (job->in.type == VH_FLOAT32) {
        const vh_scale scale =
            vh_scale_for(pooled.moments.sums.least, pooled.moments.sums.greatest);
        VH_TRY(pool_boxes(job, seed_mask, scale, &pooled));
    }
    VH_TRY(vh_region_grow(region, interval_around(job, estimate_boxes(&pooled), seed_values)));
    return refine(region, seed_values);
}
