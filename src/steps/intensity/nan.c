#include "engine/options.h"

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->cut = VH_CUT_FREELY;
    plan->only_moves = grid->type != VH_FLOAT32;
    plan->cpu_ns = plan->only_moves ? 0 : 0.9;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_nan_options *options = job->options;
    vh_value_range range = VH_EMPTY_VALUE_RANGE;
    if (job->in.type == VH_FLOAT32)
        VH_TRY(job->backend->value_range(job->context, &job->in, NULL, &range));
    vh_report_add(job->context, "replaced", (double)range.nan_count);
    if (job->out.data == job->in.data)
        return VH_OK;
    const vh_mapping mapping = {.kind = VH_MAP_COPY, .for_nan = options->to};
    return job->backend->map(job->context, &job->in, &mapping, NULL, &job->out);
}

static const vh_option option_list[] = {
    VH_NUMBER_OPTION(vh_nan_options, to, "V", "The value that replaces NaN", .required = true,
                     VH_ANY_NUMBER),
};

static const vh_nan_options defaults = VH_NAN_OPTIONS;

const vh_step vh_step_nan = {
    .info = {.name = "nan",
             .summary = "Replace NaN voxels",
             .details = "Every NaN becomes V. All other voxels are kept, including infinite ones, "
                        "so an integer image is unchanged. Reports how many were `replaced`.",
             .example = "nan --to 0"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .copies_voxels = true,
    .plan = plan,
    .run = run,
};

vh_status vh_nan(vh_context *context, const vh_image *image, const vh_nan_options *options,
                 vh_image **out) {
    return vh_step_call(context, &vh_step_nan, image, options, out);
}
