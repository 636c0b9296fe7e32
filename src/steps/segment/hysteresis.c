#include "engine/job.h"
#include "engine/options.h"
#include "steps/segment/seeded.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_hysteresis_options *options = given;
    if (options->low > options->high)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--low %.10g is above --high %.10g",
                       options->low, options->high);
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    vh_plan_mask(plan, 0.2 + 0.15 * (double)vh_type_size(grid->type));
    plan->reads_mask_bits = true;
    return vh_plan_connectivity(context, ((const vh_hysteresis_options *)given)->connectivity,
                                grid);
}

static vh_status run(const vh_job *job) {
    const vh_hysteresis_options *options = job->options;
    vh_bits within_bits, region;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, options->within, &within_bits, &within));
    const vh_interval bounds =
        vh_round_interval(job->in.type, (vh_interval){options->low, options->high});
    VH_TRY(vh_job_select(job, vh_interval_above(bounds.upper), within, &region));
    VH_TRY(vh_job_keep_seeded(job, vh_interval_above(bounds.lower), within, options->connectivity,
                              &(vh_seeds){.mask = &region}, &region));
    return vh_job_write_mask(job, &region);
}

static const vh_option option_list[] = {
    VH_NUMBER_OPTION(vh_hysteresis_options, low, "L",
                     "Low threshold, which every voxel of the mask exceeds", .required = true,
                     VH_ANY_NUMBER),
    VH_NUMBER_OPTION(vh_hysteresis_options, high, "H",
                     "High threshold, which some voxel of each component exceeds", .required = true,
                     VH_ANY_NUMBER),
    VH_CONNECTIVITY_OPTION(vh_hysteresis_options),
    VH_IMAGE_OPTION(vh_hysteresis_options, within, "A mask that the components cannot leave"),
};

static const vh_hysteresis_options defaults = VH_HYSTERESIS_OPTIONS;

const vh_step vh_step_hysteresis = {
    .info = {.name = "hysteresis",
             .summary = "Mask the components above a low threshold that reach a high one",
             .details =
                 "The result is the mask of the components of v > L in which some voxel has v > H, "
                 "as in scikit-image's apply_hysteresis_threshold. Faint parts of a bright "
                 "structure are kept, and isolated faint noise is removed. Reports `voxels`.",
             .example = "hysteresis --low -200 --high 60"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_hysteresis(vh_context *context, const vh_image *image,
                        const vh_hysteresis_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_hysteresis, image, options, out);
}
