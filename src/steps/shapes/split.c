#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/distance_transform.h"
#include "steps/common/estimates.h"
#include "steps/per_label/components.h"
#include "steps/shapes/flooding.h"
#include "util/elementary.h"
#include "voxhalo/watershed.h"

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    VH_TRY(vh_require_distances(context, grid));
    plan->cpu_ns = vh_distance_cpu_ns(grid->size, grid->geometry.spacing) + 8;
    plan->reads_bits = true;
    return vh_plan_flooding(context, grid, plan);
}

/* The voxels' corners leave dips of up to about this depth along the ridge of a smooth object. */
static double default_depth(const vh_image *grid) {
    double sides[3];
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = grid->size[axis] > 1 ? grid->geometry.spacing[axis] : 0;
    const double diagonal = vh_norm(sides[0], sides[1], sides[2]);
    return diagonal > 0 ? vh_three_digits(fmax(diagonal / 2, vh_finest_spacing(grid))) : 0;
}

static vh_status run(const vh_job *job) {
    const vh_split_options *options = job->options;
    const double depth = isnan(options->depth) ? default_depth(job->image) : options->depth;
    vh_volume distances = job->out;
    distances.type = VH_FLOAT32;
    vh_bits mask;
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(vh_job_own_mask(job, job->image, &mask));
    VH_TRY(vh_job_distance(job, &mask, job->image->geometry.spacing, false, &distances));
    VH_TRY(vh_flood_from_maxima(job, &mask, &distances, depth));
    VH_TRY(vh_write_label_components(job, &(vh_label_map){job->out, INT32_MAX},
                                     vh_connectivity_of(6)));
    vh_report_add(job->context, "depth", depth);
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "depth",
      .kind = VH_OPTION_NUMBER,
      .placeholder = "D",
      .summary = "How far a maximum must stand above its saddle, in mm; more gives fewer parts",
      .min = 0,
      .max = FLT_MAX},
     .offset = offsetof(vh_split_options, depth),
     .is_in_mm = true},
};

static const vh_split_options defaults = VH_SPLIT_OPTIONS;

const vh_step vh_step_split = {
    .info = {.name = "split",
             .summary = "Split the touching round objects of a mask into labels",
             .details =
                 "The result is int32: the `watershed` of the mask's negated `distance`, from each "
                 "maximum that stands at least --depth above the highest saddle on the way to a "
                 "greater one. So two objects are parted if the radius of the smaller exceeds that "
                 "of their neck by --depth. "
                 "Its default is half a voxel's diagonal, or the finest spacing if that is more, "
                 "which leaves a smooth, "
                 "convex object whole. A rough outline needs more. Every voxel of the mask gets a "
                 "label, and "
                 "objects that share no face never share one. Labels are numbered from 1 as by "
                 "`label`. "
                 "A hole inside an object also makes necks, so put `fill` first. A sheared grid is "
                 "refused. Reports `components` and the `depth`.",
             .example = "threshold --upper -500 split --depth 5"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run,
};

vh_status vh_split(vh_context *context, const vh_image *image, const vh_split_options *options,
                   vh_image **out) {
    return vh_step_call(context, &vh_step_split, image, options, out);
}
