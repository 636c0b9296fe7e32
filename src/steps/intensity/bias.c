#include "engine/options.h"
#include "engine/space.h"
#include "steps/intensity/bias_fit.h"

enum { MAX_LEVELS = 8, MAX_ITERATIONS = 10000 };

static vh_status check(vh_context *context, const void *given) {
    const vh_bias_options *options = given;
    if (isnan(options->convergence))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--convergence cannot be NaN; 0 runs all iterations");
    return VH_OK;
}

/* Fitted to times on one AVX2 core, for a head that fills a third of the image. */
static double cpu_ns(const vh_bias_options *options, const vh_image *grid) {
    int64_t factors[3];
    vh_bias_shrink_factors(options, grid, vh_voxels_per_volume(grid) / 3, factors);
    const double each_level =
        options->convergence > 0 ? fmin(options->iterations, 18) : options->iterations;
    return 5 + 2.2 * options->levels * each_level / (double)(factors[0] * factors[1] * factors[2]);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    VH_TRY(vh_require_lengths(context, grid));
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->reads_mask_bits = true;
    plan->cpu_ns = cpu_ns(given, grid);
    return VH_OK;
}

/* A first pass finds the gain that keeps the mean under the mask. */
static vh_status correct(const vh_job *job, const vh_bias_mask *mask,
                         const vh_control_grid *field) {
    const vh_bias_options *options = job->options;
    vh_context *context = job->context;
    vh_bias_correction correction = {.output = VH_BIAS_TOTALS,
                                     .in = job->in,
                                     .out = job->out,
                                     .gain = 1,
                                     .mask = mask->bits,
                                     .scale = 1 / mask->limit};
    const vh_spline_points voxels = {{0, 0, 0}, {1, 1, 1}, {job->in.nx, job->in.ny, job->in.nz}};
    VH_TRY(vh_make_spline(job, field, &voxels, &correction.spline));
    VH_TRY(job->backend->apply_bias(context, &correction));
    const vh_bias_totals totals = correction.totals;
    correction.gain = (float)(fmax((double)totals.after, 1) / (double)totals.before);
    correction.output = options->field ? VH_BIAS_FIELD : VH_BIAS_QUOTIENT;
    vh_report_add(context, "field_min", correction.gain * vh_key_float(totals.least));
    vh_report_add(context, "field_max", correction.gain * vh_key_float(totals.greatest));
    return job->backend->apply_bias(context, &correction);
}

static vh_status run(const vh_job *job) {
    const vh_bias_options *options = job->options;
    vh_bits storage;
    const vh_bits *within;
    vh_bias_mask mask;
    vh_bias_samples samples;
    vh_control_grid field;
    int iterations;
    VH_TRY(vh_job_mask(job, options->within, &storage, &within));
    VH_TRY(vh_find_bias_mask(job, within, &mask));
    VH_TRY(vh_take_bias_samples(job, &mask, &samples));
    VH_TRY(vh_fit_bias_field(job, &samples, &field, &iterations));
    vh_report_add(job->context, "iterations", iterations);
    VH_TRY(correct(job, &mask, &field));
    vh_report_add(job->context, "mask_voxels", (double)mask.count);
    if (!within)
        vh_report_add(job->context, "threshold", mask.threshold);
    return VH_OK;
}

static const vh_option option_list[] = {
    VH_IMAGE_OPTION(vh_bias_options, within,
                    "Fit the field under this mask, not Otsu's; the whole image is still divided"),
    {{.name = "field",
      .kind = VH_OPTION_FLAG,
      .summary = "Give the field, not the corrected image"},
     .offset = offsetof(vh_bias_options, field)},
    {{.name = "shrink",
      .kind = VH_OPTION_AXIS_INTEGERS,
      .placeholder = "N",
      .summary = "Fit one voxel in N; one value or one for each axis. Left out, it is chosen",
      .min = 1,
      .max = INT32_MAX},
     .offset = offsetof(vh_bias_options, shrink)},
    {{.name = "levels",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "Levels of the spline, each twice as fine as the last",
      .default_text = "4",
      .min = 1,
      .max = MAX_LEVELS},
     .offset = offsetof(vh_bias_options, levels)},
    {{.name = "iterations",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "Most iterations in each level",
      .default_text = "50",
      .min = 1,
      .max = MAX_ITERATIONS},
     .offset = offsetof(vh_bias_options, iterations)},
    VH_NUMBER_OPTION(vh_bias_options, convergence, "C",
                     "End a level once an iteration changes the field by less; 0 for never",
                     .default_text = "0.001", .min = 0, .max = 1),
};

static const vh_bias_options defaults = VH_BIAS_OPTIONS;

const vh_step vh_step_bias = {
    .info =
        {.name = "bias",
         .summary = "Remove the smooth shading of an MRI, by N4",
         .details =
             "The result is float32: each volume divided by its bias field, which N4 (Tustison et "
             "al. 2010) estimates. The field is positive and finite everywhere, and is scaled so "
             "that the mean under the mask stays. Far from the mask it is only an extrapolation. "
             "The mask is --within, or else the voxels above Otsu's threshold. If the voxels below "
             "that are on average over half as bright as those above, there is no background, and "
             "the threshold is 0. Zeros, negative values, NaN and infinities count as 0 for the "
             "threshold, and are never in the mask. Nor are hot voxels, over 4 times the 99.9th "
             "percentile of the positive ones, and voxels below 1/745 of that percentile. All are "
             "divided like the others. A constant image has a field of 1. A mask without a "
             "positive voxel is an error, and so are an Otsu mask of under 1% of the positive "
             "voxels and a CT in Hounsfield units. 0 must mean no "
             "signal, so put `bias` before `normalize`. "
             "The fit takes one voxel in --shrink along each axis, without averaging. By default "
             "these lie about 1/64 of the image's longest side apart, or closer so that 100000 are "
             "in the mask; thick slices and small images are thus not shrunk. The field's "
             "logarithm is a cubic B-spline with one span over the image in the first level, and "
             "twice as many along the longest side in each later one. A shorter side gets spans of "
             "about the same length in millimetres, and none is halved to under 2 voxels or under "
             "--shrink. More levels follow a steeper field, but also more of the anatomy. A level "
             "ends when the standard deviation of an iteration's change to that logarithm is below "
             "--convergence. The histogram of logarithms has bins of 1/64, and is sharpened with a "
             "full width at half maximum of 0.15 and a Wiener noise term of 0.01. "
             "Reports `iterations` over all levels, `field_min` and `field_max` under the mask, "
             "`mask_voxels` and, without --within, `threshold`.",
         .example = "bias --levels 3"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_bias(vh_context *context, const vh_image *image, const vh_bias_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_bias, image, options, out);
}
