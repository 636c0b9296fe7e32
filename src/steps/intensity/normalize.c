#include "engine/job.h"
#include "engine/options.h"
#include "steps/common/histogram.h"
#include "steps/common/moments.h"

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->cpu_ns = grid->type == VH_FLOAT32 ? 2 : 1;
    return VH_OK;
}

static vh_status check_range(const vh_job *job, const vh_bits *within, vh_interval range) {
    const vh_normalize_options *options = job->options;
    if (range.lower == range.upper)
        return vh_fail(
            job->context, VH_ERROR_DATA,
            "every finite voxel%s is %.10g, so there is no spread to divide by; check the %s",
            within ? " under --within" : "", range.upper, within ? "mask" : "image");
    if (options->method == VH_NORMALIZE_MAX && range.upper <= 0)
        return vh_fail(
            job->context, VH_ERROR_DATA,
            "the greatest value is %.10g, but the method max needs one above 0; use minmax",
            range.upper);
    return VH_OK;
}

/* Finds and reports the value that becomes 0, and the difference that becomes 1. */
static vh_status find_figures(const vh_job *job, const vh_bits *within, double *zero,
                              double *unit) {
    const vh_normalize_options *options = job->options;
    vh_context *context = job->context;
    vh_value_range keys;
    VH_TRY(vh_job_finite_range(job, within, "scale", &keys));
    const vh_interval range = {vh_key_value(job->in.type, keys.least),
                               vh_key_value(job->in.type, keys.greatest)};
    VH_TRY(check_range(job, within, range));
    if (options->method != VH_NORMALIZE_ZSCORE) {
        *zero = options->method == VH_NORMALIZE_MINMAX ? range.lower : 0;
        *unit = range.upper - *zero;
        if (options->method == VH_NORMALIZE_MINMAX)
            vh_report_add(context, "min", range.lower);
        vh_report_add(context, "max", range.upper);
        return VH_OK;
    }
    vh_moments moments;
    VH_TRY(vh_job_moments_over(job, within, keys, &moments));
    const double count = (double)keys.finite_count;
    *zero = vh_mean(&moments);
    *unit = sqrt(vh_variance(&moments) * (count - 1) / count);
    vh_report_add(context, "mean", *zero);
    vh_report_add(context, "std", *unit);
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_normalize_options *options = job->options;
    vh_bits storage;
    const vh_bits *within;
    double zero, unit;
    VH_TRY(vh_job_mask(job, options->within, &storage, &within));
    VH_TRY(find_figures(job, within, &zero, &unit));
    /* Dividing doubles is slow on most GPUs. The product's error is far below float32's, so the
     * greatest value still becomes exactly 1. */
    const vh_mapping mapping = {
        .kind = VH_MAP_SHIFT_AND_SCALE, .offset = -zero, .slope = 1 / unit, .for_nan = NAN};
    return job->backend->map(job->context, &job->in, &mapping, NULL, &job->out);
}

static const char *const method_names[] = {"zscore", "minmax", "max", NULL};

static const vh_option option_list[] = {
    {{.name = "method",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "NAME",
      .summary = "Which figures to scale by",
      .default_text = "zscore",
      .choices = method_names},
     .offset = offsetof(vh_normalize_options, method)},
    VH_IMAGE_OPTION(vh_normalize_options, within,
                    "Take the figures under this mask; the whole image is still scaled"),
};

static const vh_normalize_options defaults = VH_NORMALIZE_OPTIONS;

const vh_step vh_step_normalize = {
    .info =
        {.name = "normalize",
         .summary = "Scale the values by their mean and deviation, or by their range",
         .details =
             "The result is float32. `zscore` gives (v - mean) / std, where std has the divisor N, "
             "as in NumPy. `minmax` gives (v - min) / (max - min), and `max` gives v / max. The "
             "figures are those of the finite voxels, including any CT padding, and are reported. "
             "A constant image is an error. For a fixed mean and std, such as a training set's, "
             "use `rescale` with the slope 1 / std and the offset -mean / std.",
         .example = "normalize --method minmax"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_normalize(vh_context *context, const vh_image *image,
                       const vh_normalize_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_normalize, image, options, out);
}
