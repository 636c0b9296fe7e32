#include "steps/common.h"
#include "steps/histogram.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_threshold_options *options = given;
    const bool bounded = !isnan(options->lower) || !isnan(options->upper);
    if (options->method == VH_THRESHOLD_INTERVAL && !bounded)
        return vh_fail(context, VH_ERROR_ARGUMENT, "give --lower, --upper or --method otsu");
    if (options->method != VH_THRESHOLD_INTERVAL && bounded)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--method finds its own bound; leave out --lower and --upper, or limit it "
                       "with --within");
    return vh_check_bounds(context, options->lower, options->upper);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_threshold_options *options = given;
    plan->type = VH_UINT8;
    plan->content = VH_CONTENT_MASK;
    plan->cpu_ns = options->method == VH_THRESHOLD_INTERVAL ? 0.4 : 1.5;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_threshold_options *options = job->options;
    vh_bits fence, selected;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, options->within, &fence, &within));

    vh_interval interval = vh_interval_of(options->lower, options->upper);
    if (options->method == VH_THRESHOLD_OTSU) {
        vh_histogram histogram;
        VH_TRY(vh_job_histogram(job, within, &histogram));
        const double threshold = vh_histogram_value(&histogram, vh_otsu_bin(&histogram));
        vh_report_add(job->context, "threshold", threshold);
        interval.lower = nextafter(threshold, INFINITY);
    }
    VH_TRY(vh_job_select(job, interval, within, &selected));
    return vh_job_write_mask(job, &selected);
}

static const char *const method_names[] = {"interval", "otsu", NULL};

static const vh_option option_list[] = {
    VH_BOUND_OPTIONS(vh_threshold_options),
    {{.name = "method",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "METHOD",
      .summary = "Use the given interval, or find a threshold",
      .default_text = "interval",
      .choices = method_names},
     offsetof(vh_threshold_options, method)},
    VH_IMAGE_OPTION(vh_threshold_options, within, "A mask that limits the histogram and result"),
};

static const vh_threshold_options defaults = VH_THRESHOLD_OPTIONS;

const vh_step vh_step_threshold = {
    .info = {.name = "threshold",
             .summary = "Mask the voxels in an interval, or above Otsu's threshold",
             .details = "With bounds, the mask of L <= v <= U; either may be left out, and neither "
                        "is rounded to the voxel type. With --method otsu, the mask of v > t, as "
                        "in scikit-image: the histogram has a bin for each integer value, or 256 "
                        "bins over the finite floats, and the first best split wins. A constant "
                        "image gives an empty mask. Reports `voxels`, and t as `threshold`.",
             .example = "threshold --lower -1100 --upper -500"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_threshold(vh_context *context, const vh_image *image,
                       const vh_threshold_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_threshold, image, options, out);
}
