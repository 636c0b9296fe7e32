/* The inliers span INLIER_LEVELS, whatever the outliers are. Outliers continue on the same scale as
 * far as 16 bits allow, so that a small bright structure keeps its contrast. */
#include "steps/segment/geodesic_levels.h"

#include "core/memory.h"
#include "engine/job.h"
#include "steps/common/outliers.h"

enum { INLIER_LEVELS = 4095, OUTER_LEVELS = (VH_CLOSED_LEVEL - 1 - INLIER_LEVELS) / 2 };

/* The values above the inliers, or the negated values below them. */
typedef struct tail {
    double sign;
    double start; /* the last inlier */
    double clip;
    double end;
} tail;

typedef struct seed_values {
    const vh_label_sums *label_sums; /* for each label with a finite seed inside --within */
    int64_t count;
} seed_values;

static vh_status sum_seed_labels(const vh_job *job, const vh_bits *open, const vh_volume *seeds,
                                 seed_values *found) {
    vh_context *context = job->context;
    vh_job of_seeds = *job;
    vh_histogram labels;
    VH_TRY(vh_scratch_volume(context, job->backend->memory, seeds, seeds->type, &of_seeds.in));
    VH_TRY(
        job->backend->map(context, seeds, &(vh_mapping){.kind = VH_MAP_COPY}, open, &of_seeds.in));
    VH_TRY(vh_job_histogram(&of_seeds, NULL, &labels));
    const int unseeded = labels.levels[0] == 0;
    *found = (seed_values){NULL, labels.bin_count - unseeded};
    if (found->count == 0)
        return VH_OK;
    vh_scale *scales; /* Only the extremes are wanted, so these stay 0. */
    vh_label_sums *label_sums;
    VH_TRY(vh_scratch_zeros(context, found->count * sizeof *scales, &scales));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, found->count * sizeof *label_sums, &label_sums));
    found->label_sums = label_sums;
    const vh_label_query query = {of_seeds.in, job->in, labels.levels + unseeded, scales,
                                  found->count};
    return job->backend->sum_labels(context, &query, label_sums);
}

static vh_status find_first_clipped(const vh_ranks *ranks, const tail *side, double *value) {
    int64_t count;
    VH_TRY(side->sign > 0 ? vh_count_up_to(ranks, side->clip, &count)
                          : vh_count_below(ranks, -side->clip, &count));
    VH_TRY(vh_value_of_rank(ranks, side->sign > 0 ? count : count - 1, value));
    *value *= side->sign;
    return VH_OK;
}

/* Clipping can make a label's seeds indistinguishable from another label's, or from clipped voxels
 * that are closer to the inliers. The clip then moves to twice that label's distance from the
 * inliers. */
static vh_status widen_clip_to_seeds(const vh_ranks *ranks, const seed_values *seeds, tail *side) {
    int64_t clipped = 0;
    double farthest = side->clip;
    for (int64_t label = 0; label < seeds->count; label++) {
        const vh_sums *values = &seeds->label_sums[label].values;
        const double nearest =
            side->sign *
            vh_key_value(ranks->job->in.type, side->sign > 0 ? values->least : values->greatest);
        clipped += nearest > side->clip;
        VH_RAISE_TO(farthest, nearest); /* With fmax, gcc 12 for aarch64 crashes. */
    }
    if (clipped == 0)
        return VH_OK;
    double first;
    VH_TRY(find_first_clipped(ranks, side, &first));
    if (clipped > 1 || first - side->start < farthest - first)
        side->clip = fmin(farthest + (farthest - side->start), side->end);
    return VH_OK;
}

static vh_status fit_mapping(const vh_job *job, const vh_bits *open, vh_value_range range,
                             const vh_geodesic *geodesic, vh_mapping *mapping) {
    vh_ranks ranks;
    vh_interval inliers;
    VH_TRY(vh_job_ranks(job, open, range, &ranks));
    VH_TRY(vh_find_inliers(&ranks, &inliers));
    const double unit = (inliers.upper - inliers.lower) / INLIER_LEVELS;
    tail tails[2] = {{-1, -inliers.lower, 0, -mapping->lower},
                     {1, inliers.upper, 0, mapping->upper}};
    bool clips = false;
    for (tail *side = tails; side < tails + 2; side++) {
        const double levels = ceil((side->end - side->start) / unit);
        side->clip = side->start + fmin(levels, OUTER_LEVELS) * unit;
        clips |= levels > OUTER_LEVELS;
    }
    seed_values seeds = {NULL, 0};
    if (clips)
        VH_TRY(sum_seed_labels(job, open, &geodesic->seeds, &seeds));
    for (tail *side = tails; side < tails + 2; side++)
        VH_TRY(widen_clip_to_seeds(&ranks, &seeds, side));
    mapping->lower = -tails[0].clip;
    mapping->upper = tails[1].clip;
    mapping->top =
        fmin(rint((mapping->upper - mapping->lower) / unit), vh_top_level(geodesic->label_bits));
    return VH_OK;
}

vh_status vh_job_geodesic_levels(const vh_job *job, const vh_bits *within, vh_geodesic *geodesic) {
    vh_context *context = job->context;
    vh_bits open;
    vh_value_range range;
    VH_TRY(vh_job_select(job, VH_FINITE, within, &open));
    VH_TRY(job->backend->value_range(context, &job->in, &open, &range));
    vh_mapping mapping = {.kind = VH_MAP_WINDOW,
                          .lower = vh_key_value(job->in.type, range.least),
                          .upper = vh_key_value(job->in.type, range.greatest),
                          .outside = VH_CLOSED_LEVEL};
    const vh_block *mark = context->scratch;
    if (mapping.upper > mapping.lower)
        VH_TRY(fit_mapping(job, &open, range, geodesic, &mapping));
    else
        mapping.upper = INFINITY;
    vh_scratch_release(context, mark);
    VH_TRY(
        vh_scratch_volume(context, job->backend->memory, &job->in, VH_UINT16, &geodesic->levels));
    return job->backend->map(context, &job->in, &mapping, &open, &geodesic->levels);
}
