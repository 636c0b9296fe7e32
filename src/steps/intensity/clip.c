#include "core/memory.h"
#include "engine/job.h"
#include "engine/options.h"
#include "steps/common/percentiles.h"

static bool is_percentile(vh_bound bound) {
    return bound.unit == VH_BOUND_PERCENTILE && !isnan(bound.value);
}

static bool has_percentile(const vh_clip_options *options) {
    return is_percentile(options->lower) || is_percentile(options->upper);
}

static vh_status check(vh_context *context, const void *given) {
    const vh_clip_options *options = given;
    if (isnan(options->lower.value) && isnan(options->upper.value))
        return vh_fail(context, VH_ERROR_ARGUMENT, "give --lower, --upper or both");
    if (options->within && !has_percentile(options))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--within only chooses the voxels for a percentile like 99.5%%, and no "
                       "bound is one; leave it out");
    return options->lower.unit == options->upper.unit
               ? vh_check_bounds(context, options->lower.value, options->upper.value)
               : VH_OK;
}

/* Returns the smallest change of type that holds every clipped value. */
static vh_type clipped_type(vh_type type, vh_interval bounds) {
    const vh_interval all = vh_type_range(type);
    const vh_interval kept = {fmin(fmax(all.lower, bounds.lower), bounds.upper),
                              fmin(fmax(all.upper, bounds.lower), bounds.upper)};
    if (type == VH_FLOAT32 || kept.lower != floor(kept.lower) || kept.upper != floor(kept.upper))
        return VH_FLOAT32;
    return kept.lower >= all.lower && kept.upper <= all.upper ? type : vh_type_holding(kept);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_clip_options *options = given;
    if (has_percentile(options)) {
        plan->type = VH_FLOAT32;
        plan->content = VH_CONTENT_VALUES;
        plan->cpu_ns = vh_type_size(grid->type) < 4 ? 1.2 : 3;
        return VH_OK;
    }
    const vh_interval bounds = vh_interval_of(options->lower.value, options->upper.value);
    plan->type = clipped_type(grid->type, bounds);
    if (plan->type != grid->type || bounds.lower > 0 || bounds.upper < 0)
        plan->content = VH_CONTENT_VALUES;
    plan->one_pass = grid->type != VH_INT32 || plan->type != VH_FLOAT32;
    plan->cut = plan->one_pass ? VH_CUT_FREELY : VH_CUT_VOXELS;
    plan->cpu_ns = 0.5;
    return VH_OK;
}

/* Replaces the bounds that are percentiles by their values, and reports those. */
static vh_status find_percentiles(const vh_job *job, double bounds[2]) {
    const vh_clip_options *options = job->options;
    const int first = !is_percentile(options->lower), end = 1 + is_percentile(options->upper);
    const vh_block *mark = job->context->scratch;
    vh_bits storage;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, options->within, &storage, &within));
    VH_TRY(vh_job_percentiles(job, within, end - first, bounds + first));
    vh_scratch_release(job->context, mark);
    for (int side = first; side < end; side++)
        vh_report_add(job->context, side ? "upper" : "lower", bounds[side]);
    if (bounds[0] > bounds[1])
        return vh_fail(job->context, VH_ERROR_DATA,
                       "in this image the lower bound, %.10g, is above the upper bound, %.10g; "
                       "give both as percentiles, or both as values",
                       bounds[0], bounds[1]);
    return VH_OK;
}

static vh_status check_digits(const vh_job *job, vh_interval bounds) {
    if (job->in.type != VH_INT32 || job->out.type != VH_FLOAT32)
        return VH_OK;
    vh_bits kept;
    bool loses;
    VH_TRY(vh_job_select(job, bounds, NULL, &kept));
    VH_TRY(vh_job_loses_digits(job, &kept, &loses));
    if (loses)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "these bounds make the result float32, which would change the values beyond "
                       "%d; give whole numbers, or accept that with `cast --type float32` first",
                       VH_WHOLE_FLOATS);
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_clip_options *options = job->options;
    double found[2] = {options->lower.value, options->upper.value};
    if (has_percentile(options))
        VH_TRY(find_percentiles(job, found));
    const vh_interval bounds = vh_interval_of(found[0], found[1]);
    VH_TRY(check_digits(job, bounds));
    const vh_mapping mapping = {
        .kind = VH_MAP_CLIP, .lower = bounds.lower, .upper = bounds.upper, .for_nan = NAN};
    return job->backend->map(job->context, &job->in, &mapping, NULL, &job->out);
}

/* clang-format off */
#define BOUND_OPTION(field, shown_as, text) \
    {{.name = #field, .kind = VH_OPTION_BOUND, .placeholder = (shown_as), .summary = (text), \
      VH_ANY_NUMBER}, .offset = offsetof(vh_clip_options, field)}
/* clang-format on */

static const vh_option option_list[] = {
    BOUND_OPTION(lower, "L", "The least value, or a percentile like 0.5%"),
    BOUND_OPTION(upper, "U", "The greatest value, or a percentile like 99.5%"),
    VH_IMAGE_OPTION(vh_clip_options, within,
                    "Take the percentiles under this mask; the whole image is still clipped"),
};

static const vh_clip_options defaults = VH_CLIP_OPTIONS;

const vh_step vh_step_clip = {
    .info = {.name = "clip",
             .summary = "Hold the values within bounds",
             .details = "Values below L become L, values above U become U, and NaN stays. A "
                        "percentile is NumPy's linear one of the finite voxels, and is reported as "
                        "`lower` or `upper`. An integer image keeps its type if that holds the "
                        "bounds, and becomes float32 with a fraction or a percentile. That is "
                        "refused if it would change an int32 value within the bounds.",
             .example = "clip --lower 0.5% --upper 99.5%"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_clip(vh_context *context, const vh_image *image, const vh_clip_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_clip, image, options, out);
}
