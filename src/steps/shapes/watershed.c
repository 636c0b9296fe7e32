#include "voxhalo/watershed.h"
#include "engine/labels.h"
#include "engine/options.h"
#include "steps/shapes/flooding.h"

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_watershed_options *options = given;
    plan->argument_names = options->seeds->label_names;
    plan->cpu_ns = 50;
    return vh_plan_flooding(context, grid, plan);
}

static vh_status require_seed(const vh_job *job, const vh_volume *seeds, const vh_bits *open) {
    const vh_watershed_options *options = job->options;
    vh_bits seeded;
    int64_t all, usable;
    VH_TRY(vh_job_non_zero(job, seeds, &seeded));
    VH_TRY(job->backend->count(job->context, &seeded, &all));
    if (all == 0)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "--seeds is empty, so there is nothing to flood from; give each object, and "
                       "the background, a label from 1");
    VH_TRY(vh_job_combine(job, &seeded, VH_LOGIC_AND, open));
    VH_TRY(job->backend->count(job->context, &seeded, &usable));
    if (usable == 0)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "every seed is %s, so there is nothing to flood from; move the seeds%s",
                       options->within ? "outside --within or on NaN" : "on NaN",
                       options->within ? ", or widen --within" : "");
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_watershed_options *options = job->options;
    vh_volume seeds = vh_job_volume(job, options->seeds);
    int32_t greatest;
    if (job->volume == 0)
        VH_TRY(vh_require_stored_labels(job->context, "--seeds", options->seeds));
    VH_TRY(vh_job_require_labels(job, "--seeds", &seeds, &greatest));
    vh_bits within_bits, open;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, options->within, &within_bits, &within));
    VH_TRY(vh_job_select(job, vh_interval_of(NAN, NAN), within, &open));
    VH_TRY(require_seed(job, &seeds, &open));
    VH_TRY(vh_flood_from_seeds(job, &open, &seeds));
    return vh_job_report_non_zero(job);
}

static const vh_option option_list[] = {
    VH_SEED_LABELS_OPTION(vh_watershed_options),
    VH_IMAGE_OPTION(vh_watershed_options, within, "A mask that the flood cannot leave"),
};

static const vh_watershed_options defaults = VH_WATERSHED_OPTIONS;

const vh_step vh_step_watershed = {
    .info = {.name = "watershed",
             .summary = "Flood an image from labelled seeds, so that they meet on its ridges",
             .details =
                 "The result is int32. The current image is the relief, and is usually a "
                 "`gradient`. Seed the background too, or the objects take everything. The labels "
                 "are those of the minimum spanning forest that has one seed voxel in each tree. "
                 "Its edges join voxels that share a face, and are ordered by their higher end, "
                 "then their lower end, and then their position. On a plateau, those fewer steps "
                 "from a seed or a way down come first, so it is split down its middle; steps are "
                 "counted up to 16383. Other ties go by the order in the file. NaN, the voxels "
                 "outside --within and those that they cut off from all seeds get 0. No seed at "
                 "all is an error. Reports the labelled `voxels`.",
             .example = "threshold --classes 3 erode --radius 3 --per-label as seeds use input "
                        "gradient --sigma 2 watershed --seeds @seeds"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_watershed(vh_context *context, const vh_image *image,
                       const vh_watershed_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_watershed, image, options, out);
}
