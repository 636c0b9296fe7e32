#include "core/memory.h"
#include "steps/seeds.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_grow_options *options = given;
    const bool bounded = !isnan(options->lower) || !isnan(options->upper);
    const bool tolerant = !isnan(options->tolerance);
    if (options->seed_count ? !options->seed : !options->seeds)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give a seed: --seed i,j,k, --seed-ras x,y,z, --seed-lps x,y,z or --seeds "
                       "IMAGE");
    for (size_t index = 0; index < options->seed_count; index++)
        VH_TRY(vh_check_seed(context, &options->seed[index]));
    if (bounded == tolerant)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give either an interval, with --lower and --upper, or --tolerance");
    if (tolerant && options->seed_count == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--tolerance needs a point seed for its value; with --seeds alone, give "
                       "--lower and --upper");
    VH_TRY(vh_check_bounds(context, options->lower, options->upper));
    return vh_check_connectivity(context, options->connectivity);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_grow_options *options = given;
    for (size_t index = 0; index < options->seed_count; index++) {
        int64_t voxel[3];
        VH_TRY(vh_locate_seed(context, grid, &options->seed[index], voxel));
    }
    plan->type = VH_UINT8;
    plan->content = VH_CONTENT_MASK;
    plan->cpu_ns = 0.8;
    return vh_plan_connectivity(context, options->connectivity, grid);
}

static vh_status find_interval(const vh_job *job, vh_interval *interval) {
    const vh_grow_options *options = job->options;
    *interval = vh_interval_of(options->lower, options->upper);
    if (isnan(options->tolerance))
        return VH_OK;
    int64_t voxel[3];
    double value;
    VH_TRY(vh_locate_seed(job->context, job->image, options->seed, voxel));
    VH_TRY(vh_job_value(job, job->image, voxel, &value));
    *interval = vh_interval_of(value - options->tolerance, value + options->tolerance);
    return VH_OK;
}

static vh_status gather_seeds(const vh_job *job, vh_interval interval, vh_bits *seeds) {
    const vh_grow_options *options = job->options;
    const vh_bits *from_image;
    VH_TRY(vh_job_mask(job, options->seeds, seeds, &from_image));
    if (!from_image)
        VH_TRY(vh_scratch_bits(job->context, job->backend->memory, &job->in, seeds));
    if (options->seed_count == 0)
        return VH_OK;

    vh_note_world_seeds(job, options->seed, options->seed_count);
    int64_t *places;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, options->seed_count * sizeof *places, &places));
    for (size_t index = 0; index < options->seed_count; index++) {
        int64_t voxel[3];
        VH_TRY(vh_admit_seed(job, &options->seed[index], interval, options->within, voxel));
        places[index] = (voxel[2] * seeds->ny + voxel[1]) * seeds->row_words * 64 + voxel[0];
    }
    return job->backend->set_bits(job->context, seeds, !from_image, places,
                                  (int64_t)options->seed_count);
}

static vh_status run(const vh_job *job) {
    const vh_grow_options *options = job->options;
    vh_interval interval;
    vh_bits region, fence, allowed;
    const vh_bits *within;
    vh_components components;
    VH_TRY(find_interval(job, &interval));
    VH_TRY(gather_seeds(job, interval, &region));
    VH_TRY(vh_job_mask(job, options->within, &fence, &within));
    VH_TRY(vh_job_select(job, interval, within, &allowed));
    VH_TRY(job->backend->connect(job->context, &allowed,
                                 vh_connectivity_reach(options->connectivity), &components));
    VH_TRY(job->backend->spread(job->context, &components, &region));
    VH_TRY(vh_job_write_mask(job, &region));

    const bool tolerant = !isnan(options->tolerance);
    if (tolerant || !isnan(options->lower))
        vh_report_add(job->context, "lower", interval.lower);
    if (tolerant || !isnan(options->upper))
        vh_report_add(job->context, "upper", interval.upper);
    if (job->volume == 0 && vh_context_result(job->context, "voxels") == 0)
        vh_note(job->context, "grow: no voxel of --seeds is in the interval%s; the mask is empty",
                within ? " and inside --within" : "");
    return VH_OK;
}

#define SEED_OPTION(option, point_kind, shown_as, text)                                         \
    {                                                                                           \
        {.name = (option), .kind = (point_kind), .placeholder = (shown_as), .summary = (text)}, \
            offsetof(vh_grow_options, seed)                                                     \
    }

static const vh_option option_list[] = {
    SEED_OPTION("seed", VH_OPTION_VOXEL_POINT, "i,j,k", "A seed voxel, from 0; i,j in 2D"),
    SEED_OPTION("seed-ras", VH_OPTION_RAS_POINT, "x,y,z", "A seed in RAS mm (NIfTI, 3D Slicer)"),
    SEED_OPTION("seed-lps", VH_OPTION_LPS_POINT, "x,y,z", "A seed in LPS mm (DICOM, ITK)"),
    VH_IMAGE_OPTION(vh_grow_options, seeds, "A mask of seeds"),
    VH_BOUND_OPTIONS(vh_grow_options),
    {{.name = "tolerance",
      .kind = VH_OPTION_NUMBER,
      .placeholder = "T",
      .summary = "Instead of bounds: the first point seed's value, plus or minus T",
      .greatest = INFINITY},
     offsetof(vh_grow_options, tolerance)},
    VH_CONNECTIVITY_OPTION(vh_grow_options),
    VH_IMAGE_OPTION(vh_grow_options, within, "A mask that the region cannot leave"),
};

static const vh_grow_options defaults = VH_GROW_OPTIONS;

const vh_step vh_step_grow = {
    .info = {.name = "grow",
             .summary = "Grow a region from seeds through an interval of values",
             .details = "The mask of the voxels with L <= v <= U that are connected to a seed, as "
                        "ITK's ConnectedThreshold gives it; one bound may be left out. Point seeds "
                        "may be repeated and mixed, and a world position means its nearest voxel. "
                        "A point outside the image, the interval or --within is an error; such "
                        "voxels of --seeds are passed over. Reports `voxels`, `lower` and `upper`.",
             .example = "grow --seed 20,30,30 --tolerance 200"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_grow(vh_context *context, const vh_image *image, const vh_grow_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_grow, image, options, out);
}
