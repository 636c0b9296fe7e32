#include "engine/job.h"
#include "engine/options.h"
#include "steps/segment/float_bins.h"
#include "steps/segment/splits.h"

static vh_threshold_method method_of(const vh_threshold_options *options) {
    const bool implied = options->classes && options->method == VH_THRESHOLD_INTERVAL;
    return implied ? VH_THRESHOLD_OTSU : options->method;
}

static vh_status check(vh_context *context, const void *given) {
    const vh_threshold_options *options = given;
    const vh_threshold_method method = method_of(options);
    const bool bounded = !isnan(options->lower) || !isnan(options->upper);
    if (method == VH_THRESHOLD_INTERVAL && !bounded)
        return vh_fail(context, VH_ERROR_ARGUMENT, "give --lower, --upper or --method otsu");
    if (method != VH_THRESHOLD_INTERVAL && bounded)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s finds its own bound; leave out --lower and --upper, or limit it "
                       "with --within",
                       options->method ? "--method" : "--classes");
    if (options->classes && method != VH_THRESHOLD_OTSU)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--classes goes with --method otsu alone");
    return vh_check_bounds(context, options->lower, options->upper);
}

static double cpu_ns(const vh_threshold_options *options, vh_type type) {
    if (options->method == VH_THRESHOLD_LI && type == VH_FLOAT32)
        return options->within ? 11 : 5; /* With a mask, it always sorts. */
    const double per_byte = method_of(options) == VH_THRESHOLD_INTERVAL ? 0.1 : 0.42;
    return per_byte * (double)vh_type_size(type) + (options->classes ? 1 : 0);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_threshold_options *options = given;
    vh_plan_mask(plan, cpu_ns(options, grid->type));
    plan->reads_mask_bits = true;
    plan->writes_bits = !options->classes;
    if (options->classes)
        plan->content = VH_CONTENT_LABELS;
    plan->cut = method_of(options) == VH_THRESHOLD_INTERVAL ? VH_CUT_FREELY : VH_CUT_NEVER;
    return VH_OK;
}

static vh_status split(const vh_job *job, const vh_unpadded *voxels, double *thresholds) {
    const vh_threshold_options *options = job->options;
    if (options->method == VH_THRESHOLD_LI)
        return vh_li(job, voxels, thresholds);
    vh_histogram histogram = voxels->histogram;
    if (job->in.type == VH_FLOAT32)
        VH_TRY(vh_job_float_bins(job, voxels->within, voxels->range, &histogram));
    if (options->classes) {
        const vh_status status =
            vh_multi_otsu(job->context, &histogram, options->classes, thresholds);
        if (status == VH_ERROR_DATA && !isnan(voxels->padding))
            vh_prefix_error(job->context, "without the padding of %g", voxels->padding);
        return status;
    }
    const int32_t level = options->method == VH_THRESHOLD_OTSU  ? vh_otsu(&histogram)
                          : options->method == VH_THRESHOLD_YEN ? vh_yen(&histogram)
                                                                : vh_triangle(&histogram);
    *thresholds = vh_level_value(&histogram, level);
    return VH_OK;
}

/* Finds and reports one threshold, or one fewer than there are classes. */
static vh_status find_thresholds(const vh_job *job, const vh_bits *within, double *thresholds,
                                 double *padding) {
    const vh_threshold_options *options = job->options;
    vh_unpadded voxels;
    VH_TRY(vh_job_unpadded(job, within, &voxels));
    VH_TRY(split(job, &voxels, thresholds));
    bool dropped;
    VH_TRY(vh_job_drop_blurred_padding(job, within, thresholds[0], &voxels, &dropped));
    if (dropped)
        VH_TRY(split(job, &voxels, thresholds));
    *padding = voxels.padding;
    if (options->classes)
        vh_report_add_list(job->context, "thresholds", thresholds, options->classes - 1);
    else
        vh_report_add(job->context, "threshold", *thresholds);
    return VH_OK;
}

static vh_status write_mask(const vh_job *job, vh_interval interval, const vh_bits *within) {
    vh_bits selected;
    VH_TRY(vh_job_select(job, interval, within, &selected));
    return vh_job_write_mask(job, &selected);
}

static vh_status run(const vh_job *job) {
    const vh_threshold_options *options = job->options;
    vh_bits within_bits;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, options->within, &within_bits, &within));
    const vh_interval bounds = vh_interval_of(options->lower, options->upper);
    if (method_of(options) == VH_THRESHOLD_INTERVAL)
        return write_mask(job, vh_round_interval(job->in.type, bounds), within);

    vh_mapping mapping = {.kind = VH_MAP_CLASSES, .edge_count = options->classes - 1};
    double padding;
    VH_TRY(find_thresholds(job, within, mapping.edges, &padding));
    if (options->classes) {
        VH_TRY(job->backend->map(job->context, &job->in, &mapping, within, &job->out));
        VH_TRY(vh_job_report_non_zero(job));
    } else {
        VH_TRY(write_mask(job, vh_interval_above(mapping.edges[0]), within));
    }
    vh_job_report_padding(job, padding);
    return VH_OK;
}

static const char *const method_names[] = {"interval", "otsu", "li", "yen", "triangle", NULL};

static const vh_option option_list[] = {
    VH_BOUND_OPTIONS(vh_threshold_options),
    {{.name = "method",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "METHOD",
      .summary = "Use the given interval, or find a threshold",
      .default_text = "interval",
      .choices = method_names},
     .offset = offsetof(vh_threshold_options, method)},
    {{.name = "classes",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "Give N Otsu classes, numbered from 0, instead of a mask",
      .min = 2,
      .max = VH_MAX_LIST + 1},
     .offset = offsetof(vh_threshold_options, classes)},
    VH_IMAGE_OPTION(vh_threshold_options, within, "A mask that limits the histogram and result"),
};

static const vh_threshold_options defaults = VH_THRESHOLD_OPTIONS;

const vh_step vh_step_threshold = {
    .info =
        {.name = "threshold",
         .summary = "Mask the voxels in an interval, or above an automatic threshold",
         .details =
             "With bounds, the result is the mask of L <= v <= U; either bound may be left out. "
             "With a method, it is the mask of v > t, with t as scikit-image finds it, but from "
             "exact counts and without CT padding. The histogram has a bin for each integer value, "
             "or 256 bins over the finite floats, and the first best split wins; li needs no bins, "
             "and uses floats as they are. If a few outliers leave the other floats in fewer than "
             "16 bins, the bins are narrowed so that those floats span 256. A constant image gives "
             "an empty mask. With --classes, a voxel's class is the number of thresholds that it "
             "exceeds, and NaN is in class 0; the thresholds are the exact optimum, which "
             "scikit-image often misses by a bin. The least value counts as padding if at least "
             "two other values exist, and either a DICOM file declared it, or it is -1500 or less, "
             "lies at least 400 below all others and occurs in a corner of the volume. If a filter "
             "has blurred it, a threshold below -1000 is found again from the voxels above -1100. "
             "Reports `threshold`, or with --classes the list `thresholds`, the non-zero `voxels`, "
             "and the value of any `padding`. If only some volumes have padding, it is NaN for the "
             "others.",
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

static vh_status check_finding(vh_context *context, const void *given) {
    if (method_of(given) == VH_THRESHOLD_INTERVAL)
        return vh_fail(context, VH_ERROR_ARGUMENT, "give a method that finds one, such as otsu");
    return check(context, given);
}

static vh_status run_finding(const vh_job *job) {
    vh_bits within_bits;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, ((const vh_threshold_options *)job->options)->within, &within_bits,
                       &within));
    double thresholds[VH_MAX_LIST], padding;
    VH_TRY(find_thresholds(job, within, thresholds, &padding));
    vh_job_report_padding(job, padding);
    return VH_OK;
}

vh_status vh_find_threshold(vh_context *context, const vh_image *image,
                            const vh_threshold_options *options) {
    vh_step finding = vh_step_threshold;
    finding.info.kind = VH_STEP_TABLE;
    finding.check = check_finding;
    finding.run = run_finding;
    return vh_step_call(context, &finding, image, options, NULL);
}
