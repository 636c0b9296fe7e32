#include "engine/options.h"
#include "steps/common/seeds.h"
#include "steps/segment/region.h"

enum { MAX_POINTS = 10000 };

static const vh_grow_options defaults = VH_GROW_OPTIONS;

static vh_status check_dependent_options(vh_context *context, const vh_grow_options *options) {
    if (isnan(options->confidence) &&
        (options->iterations != defaults.iterations || options->radius != defaults.radius))
        return vh_fail(context, VH_ERROR_ARGUMENT, "--iterations and --radius need --confidence K");
    if (options->tighten != VH_TIGHTEN_NONE && isnan(options->max_volume.value))
        return vh_fail(context, VH_ERROR_ARGUMENT, "--tighten needs --max-volume V");
    return VH_OK;
}

static vh_status check(vh_context *context, const void *given) {
    const vh_grow_options *options = given;
    const bool bounded = !isnan(options->lower) || !isnan(options->upper);
    const bool tolerant = !isnan(options->tolerance);
    if (options->seed_count ? !options->seed : !options->seeds)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give a seed: --seed i,j,k, --seed-ras x,y,z, --seed-lps x,y,z or --seeds "
                       "IMAGE");
    if (options->seed_count > MAX_POINTS)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "there are %zu point seeds, and the limit is %d; give them as a mask, with "
                       "--seeds IMAGE",
                       options->seed_count, MAX_POINTS);
    for (size_t index = 0; index < options->seed_count; index++)
        VH_TRY(vh_check_seed(context, &options->seed[index]));
    VH_TRY(check_dependent_options(context, options));
    if (bounded + tolerant + !isnan(options->confidence) != 1)
        return vh_fail(
            context, VH_ERROR_ARGUMENT,
            "give either an interval, with --lower and --upper, or --tolerance, or --confidence");
    if (tolerant && options->seed_count == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--tolerance needs a point seed for its value; with --seeds alone, give "
                       "--lower and --upper");
    return vh_check_bounds(context, options->lower, options->upper);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_grow_options *options = given;
    for (size_t index = 0; index < options->seed_count; index++) {
        int64_t voxel[3];
        VH_TRY(vh_locate_seed(context, grid, &options->seed[index], voxel));
    }
    const int rounds = isnan(options->confidence) ? 1 : 1 + (int)vh_min(options->iterations, 8);
    const double bytes = (double)vh_type_size(grid->type);
    vh_plan_mask(plan, 0.2 + bytes * (0.09 + 0.33 * (rounds - 1) + (options->tighten ? 7 : 0)));
    plan->reads_mask_bits = true;
    return vh_plan_connectivity(context, options->connectivity, grid);
}

/* For --confidence, this gives only the values that a seed may have. */
static vh_status find_interval(const vh_job *job, vh_interval *interval) {
    const vh_grow_options *options = job->options;
    *interval =
        isnan(options->confidence) ? vh_interval_of(options->lower, options->upper) : VH_FINITE;
    if (isnan(options->tolerance))
        return VH_OK;
    int64_t voxel[3];
    double value;
    VH_TRY(vh_locate_seed(job->context, job->image, options->seed, voxel));
    VH_TRY(vh_job_value(job, job->image, voxel, &value));
    *interval = vh_interval_of(value - options->tolerance, value + options->tolerance);
    return VH_OK;
}

static void report_interval(const vh_job *job, vh_interval interval) {
    const vh_grow_options *options = job->options;
    const bool derived = !isnan(options->tolerance) || !isnan(options->confidence);
    if (derived || !isnan(options->lower) || options->tighten == VH_TIGHTEN_LOWER)
        vh_report_add(job->context, "lower", interval.lower);
    if (derived || !isnan(options->upper) || options->tighten == VH_TIGHTEN_UPPER)
        vh_report_add(job->context, "upper", interval.upper);
}

static vh_status run(const vh_job *job) {
    const vh_grow_options *options = job->options;
    vh_interval interval;
    vh_region region;
    VH_TRY(find_interval(job, &interval));
    VH_TRY(vh_region_start(job, interval, &region));
    VH_TRY(isnan(options->confidence) ? vh_region_grow(&region, interval)
                                      : vh_region_grow_by_confidence(&region));
    if (!isnan(options->max_volume.value))
        VH_TRY(vh_region_limit_volume(&region));
    VH_TRY(vh_job_write_mask(job, &region.bits));
    report_interval(job, region.interval.lower <= region.interval.upper ? region.interval
                                                                        : (vh_interval){NAN, NAN});
    if (vh_job_is_empty(job))
        vh_note_step(job->context, "no voxel of --seeds is in the interval%s; the mask is empty",
                     options->within ? " and inside --within" : "");
    return VH_OK;
}

static const char *const tighten_names[] = {"none", "lower", "upper", NULL};

#define SEED_OPTION(option, point_kind, shown_as, text)                                         \
    {                                                                                           \
        {.name = (option), .kind = (point_kind), .placeholder = (shown_as), .summary = (text)}, \
            .offset = offsetof(vh_grow_options, seed)                                           \
    }

static const vh_option option_list[] = {
    SEED_OPTION("seed", VH_OPTION_VOXEL_POINT, "i,j,k", "A seed voxel, from 0; i,j in 2D"),
    SEED_OPTION("seed-ras", VH_OPTION_RAS_POINT, "x,y,z", "A seed in RAS mm (NIfTI, 3D Slicer)"),
    SEED_OPTION("seed-lps", VH_OPTION_LPS_POINT, "x,y,z", "A seed in LPS mm (DICOM, ITK)"),
    VH_IMAGE_OPTION(vh_grow_options, seeds, "A mask of seeds"),
    VH_BOUND_OPTIONS(vh_grow_options),
    VH_NUMBER_OPTION(vh_grow_options, tolerance, "T",
                     "Instead of bounds: the first point seed's value, plus or minus T",
                     .max = INFINITY),
    VH_NUMBER_OPTION(vh_grow_options, confidence, "K",
                     "Instead of bounds: the region's mean, plus or minus K standard deviations",
                     .max = 1000),
    {{.name = "iterations",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "For --confidence: how many times the interval is estimated again",
      .default_text = "4",
      .max = 1000},
     .offset = offsetof(vh_grow_options, iterations)},
    {{.name = "radius",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "For --confidence: radius in voxels of the box around each seed",
      .default_text = "1",
      .max = 100},
     .offset = offsetof(vh_grow_options, radius),
     .counts_voxels = true},
    {{.name = "max-volume",
      .kind = VH_OPTION_AMOUNT,
      .placeholder = "V",
      .summary = "Fail if the region is larger than V ml, or voxels as 50vox",
      .max = INFINITY},
     .offset = offsetof(vh_grow_options, max_volume)},
    {{.name = "tighten",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "BOUND",
      .summary = "Move this bound until the region fits --max-volume, instead of failing",
      .default_text = "none",
      .choices = tighten_names},
     .offset = offsetof(vh_grow_options, tighten)},
    VH_CONNECTIVITY_OPTION(vh_grow_options),
    VH_IMAGE_OPTION(vh_grow_options, within, "A mask that the region cannot leave"),
};

const vh_step vh_step_grow = {
    .info =
        {.name = "grow",
         .summary = "Grow a region from seeds through an interval of values",
         .details =
             "The result is the mask of the voxels with L <= v <= U that are connected to a seed, "
             "as in ITK's ConnectedThreshold; one bound may be left out. Point seeds may be "
             "repeated and mixed, and a world position means its nearest voxel. A point outside "
             "the image, the interval or --within is an error; such voxels of --seeds are ignored. "
             "--confidence follows ITK's ConfidenceConnected: the first mean and sample deviation "
             "come from the boxes around all seeds, with the image's edge repeated, and later ones "
             "from the region, until it is uniform; a point that is given twice counts twice in "
             "both. Each interval is widened to hold every seed, and on integers its bounds are "
             "rounded toward zero. --tighten then moves a bound as little as possible, but never "
             "past a point seed's value. Reports `voxels`, and the final `lower` and `upper`.",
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
