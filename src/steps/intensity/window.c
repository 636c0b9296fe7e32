#include "engine/options.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_window_options *options = given;
    if (options->lower >= options->upper)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--lower %.10g must be below --upper %.10g",
                       options->lower, options->upper);
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->cut = VH_CUT_FREELY;
    plan->type = VH_UINT8;
    plan->content = VH_CONTENT_VALUES;
    plan->one_pass = true;
    plan->cpu_ns = 0.9;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_window_options *options = job->options;
    const vh_mapping mapping = {
        .kind = VH_MAP_WINDOW, .lower = options->lower, .upper = options->upper, .top = UINT8_MAX};
    return job->backend->map(job->context, &job->in, &mapping, NULL, &job->out);
}

static const vh_option option_list[] = {
    VH_NUMBER_OPTION(vh_window_options, lower, "L", "The value that becomes 0", .required = true,
                     VH_FINITE_NUMBER),
    VH_NUMBER_OPTION(vh_window_options, upper, "U", "The value that becomes 255", .required = true,
                     VH_FINITE_NUMBER),
};

static const vh_window_options defaults = VH_WINDOW_OPTIONS;

const vh_step vh_step_window = {
    .info =
        {.name = "window",
         .summary = "Map an interval of values to 0 to 255",
         .details =
             "The result is uint8, which suits a PNG for viewing. Each value v becomes 255 * (v - "
             "L) / (U - L), rounded with halves to even and clipped to 0 to 255. NaN becomes 0.",
         .example = "window --lower -1350 --upper 150"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_window(vh_context *context, const vh_image *image, const vh_window_options *options,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_window, image, options, out);
}
