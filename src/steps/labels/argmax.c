#include "steps/labels/argmax.h"

vh_status vh_plan_argmax(vh_context *context, const vh_image *grid, vh_plan *plan) {
    const int64_t classes = grid->size[3];
    if (classes == 1)
        return vh_fail(context, VH_ERROR_DATA,
                       "the image has one volume, but argmax needs one for each class; for the "
                       "probability of one class, use `threshold --lower 0.5`");
    if (classes > INT32_MAX)
        return vh_fail(context, VH_ERROR_DATA, "the image has more volumes than int32 can number");
    plan->type = classes <= 1 << 8 ? VH_UINT8 : classes <= 1 << 16 ? VH_UINT16 : VH_INT32;
    plan->content = VH_CONTENT_LABELS;
    plan->joins_volumes = true;
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->cpu_ns = 0.3;
    plan->cut = VH_CUT_VOXELS;
    return vh_plan_argmax(context, grid, plan);
}

static vh_status run(const vh_job *job) {
    const vh_stack scores = vh_image_stack(job->image);
    return job->backend->argmax(job->context, &scores, (vh_running_argmax){0, NULL}, &job->out);
}

static const vh_argmax_options defaults = VH_ARGMAX_OPTIONS;

const vh_step vh_step_argmax = {
    .info = {.name = "argmax",
             .summary = "Turn a volume for each class into labels",
             .details =
                 "Each voxel gets the index of the volume in which it is greatest, counted from 0, "
                 "and the lowest such index on a tie. NaN is greater than any number, as in NumPy "
                 "and PyTorch. The result has one volume, and is uint8 for up to 256 classes. "
                 "Straight after `resample`, the two run as one step, which gives the same labels "
                 "and never holds the resampled volumes.",
             .example = "argmax"},
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_argmax(vh_context *context, const vh_image *image, const vh_argmax_options *options,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_argmax, image, options, out);
}
