#include "engine/job.h"
#include "engine/options.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_rescale_options *options = given;
    if (isnan(options->slope) || isnan(options->offset))
        return vh_fail(context, VH_ERROR_ARGUMENT, "--slope and --offset cannot be NaN");
    return VH_OK;
}

static vh_interval mapped(const vh_rescale_options *options, vh_interval results) {
    const double from = options->slope * results.lower + options->offset;
    const double to = options->slope * results.upper + options->offset;
    return (vh_interval){fmin(from, to), fmax(from, to)};
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_rescale_options *options = given;
    const bool whole = grid->type != VH_FLOAT32 && options->slope == floor(options->slope) &&
                       options->offset == floor(options->offset);
    /* Real int32 images are far from the ends of their range, and float32 would lose digits. */
    const bool shifts_int32 = grid->type == VH_INT32 && fabs(options->slope) <= 1;
    plan->type = !whole         ? VH_FLOAT32
                 : shifts_int32 ? VH_INT32
                                : vh_type_holding(mapped(options, vh_type_range(grid->type)));
    plan->cut = plan->type == VH_INT32 && grid->type == VH_INT32 ? VH_CUT_VOXELS : VH_CUT_FREELY;
    plan->content = VH_CONTENT_VALUES;
    plan->one_pass = grid->type != VH_INT32;
    plan->cpu_ns = 0.7;
    return VH_OK;
}

static vh_status check_int32(const vh_job *job) {
    vh_value_range range;
    VH_TRY(job->backend->value_range(job->context, &job->in, NULL, &range));
    const vh_interval results = mapped(job->options, (vh_interval){range.least, range.greatest});
    if (vh_type_holding(results) != VH_FLOAT32)
        return VH_OK;
    return vh_fail(job->context, VH_ERROR_DATA,
                   "the results, %.0f to %.0f, do not fit int32; `cast --type float32` first makes "
                   "the image float32",
                   results.lower, results.upper);
}

static vh_status run(const vh_job *job) {
    const vh_rescale_options *options = job->options;
    if (job->in.type == VH_INT32 && job->out.type == VH_INT32)
        VH_TRY(check_int32(job));
    VH_TRY(vh_job_note_lost_digits(job));
    const vh_mapping mapping = {
        .kind = VH_MAP_LINE, .slope = options->slope, .offset = options->offset, .for_nan = NAN};
    return job->backend->map(job->context, &job->in, &mapping, NULL, &job->out);
}

static const vh_option option_list[] = {
    VH_NUMBER_OPTION(vh_rescale_options, slope, "A", "The factor to multiply by",
                     .default_text = "1", VH_FINITE_NUMBER),
    VH_NUMBER_OPTION(vh_rescale_options, offset, "B", "The value to add after multiplying",
                     .default_text = "0", VH_FINITE_NUMBER),
};

static const vh_rescale_options defaults = VH_RESCALE_OPTIONS;

const vh_step vh_step_rescale = {
    .info =
        {.name = "rescale",
         .summary = "Scale and shift the values",
         .details =
             "Each value v becomes A * v + B, computed in double precision. With whole A and B, an "
             "8- or 16-bit image gets the smallest integer type that holds every possible result, "
             "and an int32 image stays int32 if A is -1, 0 or 1. Everything else gives float32.",
         .example = "rescale --offset 1024"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_rescale(vh_context *context, const vh_image *image, const vh_rescale_options *options,
                     vh_image **out) {
    return vh_step_call(context, &vh_step_rescale, image, options, out);
}
