#include "engine/job.h"
#include "engine/options.h"

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    vh_plan_mask(plan, 0.2);
    plan->cut = VH_CUT_FREELY;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    vh_bits bits;
    VH_TRY(vh_job_non_zero(job, &job->in, &bits));
    return vh_job_write_mask(job, &bits);
}

static const size_t defaults = sizeof defaults;

const vh_step vh_step_binarize = {
    .info = {.name = "binarize",
             .summary = "Mask the voxels that are not 0",
             .details =
                 "The result is the mask of v != 0, with NaN unset. This merges all labels into "
                 "one mask, which other steps never do to their input. Reports `voxels`.",
             .example = "threshold --method otsu --classes 3 binarize"},
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run,
};

vh_status vh_binarize(vh_context *context, const vh_image *image, vh_image **out) {
    return vh_step_call(context, &vh_step_binarize, image, NULL, out);
}
