#include "core/geometry.h"
#include "steps/common/detect_labels.h"
#include "steps/geometry/interpolate.h"
#include "steps/geometry/outside.h"
#include "steps/geometry/target_grid.h"
#include "steps/labels/argmax.h"
#include "steps/list.h"

#include <inttypes.h>

static const char *const interpolation_names[] = {"auto",  "nearest", "linear",
                                                  "cubic", "labels",  NULL};

static vh_status check(vh_context *context, const void *given) {
    const vh_resample_options *options = given;
    const vh_length *sizes = options->voxel_size;
    if (!isnan(sizes[0].value) + (options->size[0] != VH_NO_INDEX) + !!options->like != 1)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give one of --voxel-size S, --size X,Y,Z and --like IMAGE");
    if (sizes[0].value == 0 || sizes[1].value == 0 || sizes[2].value == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--voxel-size must be above 0; to keep an axis as it is, give 1vox for it");
    if (!isnan(sizes[0].value) && isnan(sizes[1].value))
        return vh_fail(context, VH_ERROR_ARGUMENT, "--voxel-size needs a value for each axis");
    return vh_check_outside(context, options->outside);
}

/* Other tools copy a header onto different voxels, so `prepare` checks that these are labels. */
static bool is_marked_only_by_names(const vh_image *grid) {
    return grid->content == VH_CONTENT_VALUES && grid->label_names && grid->type != VH_FLOAT32;
}

static vh_interpolation interpolation_for(const vh_resample_options *options,
                                          const vh_image *grid) {
    if (options->interpolation != VH_INTERPOLATION_AUTO)
        return options->interpolation;
    return grid->content == VH_CONTENT_VALUES && !is_marked_only_by_names(grid)
               ? VH_INTERPOLATION_LINEAR
               : VH_INTERPOLATION_LABELS;
}

static vh_status check_sizes(vh_context *context, const vh_image *grid, const int64_t size[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const bool is_input = grid->size[axis] > VH_MAX_RESAMPLED_AXIS;
        if (is_input || size[axis] > VH_MAX_RESAMPLED_AXIS)
            return vh_fail(context, VH_ERROR_DATA,
                           "the %s %" PRId64 " voxels along %c, and the limit is %d; check the "
                           "sizes and their units",
                           is_input ? "image has" : "result would have",
                           is_input ? grid->size[axis] : size[axis],
                           'i' + vh_index_axis(&grid->geometry, axis), VH_MAX_RESAMPLED_AXIS);
    }
    return VH_OK;
}

static vh_status describe(vh_context *context, const vh_resample_options *options,
                          const vh_image *grid, vh_resampling *how) {
    vh_target_grid target;
    VH_TRY(vh_find_target_grid(context, options, grid, &target));
    VH_TRY(check_sizes(context, grid, target.change.size));
    *how = (vh_resampling){.sampling = vh_sampling_of(grid, &target.change),
                           .interpolation = interpolation_for(options, grid),
                           .antialias = options->antialias};
    return VH_OK;
}

static vh_status check_overlap(vh_context *context, const vh_image *like, const vh_image *grid,
                               const vh_sampling *sampling) {
    const bool overlaps = vh_sampling_overlaps(sampling);
    if (overlaps && vh_sampling_is_in_range(sampling))
        return VH_OK;
    if (!like) /* The other options keep the centre, and at most round the faces. */
        return vh_fail(context, VH_ERROR_DATA, "the grid is too oblique to straighten");
    const vh_status status = vh_refuse_grid(
        context, grid, like, overlaps ? "reaches too far beyond" : "does not overlap",
        "check that both come from the same scan, and have kept their origin");
    vh_prefix_error(context, "--like");
    return status;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_resample_options *options = given;
    vh_resampling how;
    VH_TRY(describe(context, options, grid, &how));
    if (options->antialias && !VH_BLENDS(how.interpolation))
        return vh_fail(context, options->interpolation ? VH_ERROR_ARGUMENT : VH_ERROR_DATA,
                       "--antialias would blend labels; leave it out, or give --interpolation "
                       "linear to get fractions");
    plan->is_provisional = options->like && options->like->is_provisional;
    if (!plan->is_provisional && !grid->is_provisional)
        VH_TRY(check_overlap(context, options->like, grid, &how.sampling));
    memcpy(plan->grid.size, how.sampling.out, sizeof plan->grid.size);

    const double volumes = (double)grid->size[3];
    const double voxels = (double)plan->grid.size[0] * (double)plan->grid.size[1] *
                          (double)plan->grid.size[2] * (options->argmax ? 1 : volumes);
    plan->cpu_ns = vh_interpolation_ns(&how, options->argmax) * volumes /
                   fmax(voxels, (double)vh_image_voxel_count(grid));
    plan->keeps_labels = !options->argmax && !VH_BLENDS(how.interpolation);
    if (options->argmax)
        return vh_plan_argmax(context, grid, plan);
    /* `auto`, and the value beyond the image, would depend on the blurred voxels. */
    plan->takes_gaussian = options->interpolation != VH_INTERPOLATION_AUTO && !options->like &&
                           !options->antialias && vh_reads_few_voxels(&how);
    if (VH_BLENDS(how.interpolation)) {
        plan->type = VH_FLOAT32;
        plan->content = VH_CONTENT_VALUES;
        return VH_OK;
    }
    /* The user has said that these are labels. Other types may hold values that no label has. */
    if (how.interpolation == VH_INTERPOLATION_LABELS && grid->content == VH_CONTENT_VALUES &&
        (grid->type == VH_UINT8 || grid->type == VH_UINT16))
        plan->content = VH_CONTENT_LABELS;
    if (options->outside != VH_LEAST_VALUE)
        vh_plan_outside(plan, options->outside);
    return VH_OK;
}

static void place_result(vh_context *context, const void *options, vh_image *grid) {
    vh_target_grid target;
    vh_find_target_grid(context, options, grid, &target); /* It has succeeded in the plan. */
    if (target.like)
        vh_take_grid(grid, target.like);
    else
        vh_change_lattice(grid, &target.change);
}

static vh_status refuse_labels(const vh_job *job) {
    bool likely;
    VH_TRY(vh_may_be_label_map(job, &likely));
    if (!likely)
        return VH_OK;
    return vh_fail(
        job->context, VH_ERROR_DATA,
        "the image looks like a mask or labels, but nothing marks it so; give "
        "--interpolation labels, or --interpolation linear if its values may be blended");
}

static vh_status require_labels(const vh_job *job) {
    bool likely;
    VH_TRY(vh_may_be_label_map(job, &likely));
    if (likely)
        return VH_OK;
    return vh_fail(job->context, VH_ERROR_DATA,
                   "the image has label names, but does not look like labels; give --interpolation "
                   "labels, or --interpolation linear if its values may be blended");
}

/* Beyond the image all classes tie, so with argmax the value there makes no difference. */
static vh_status prepare(const vh_job *job, vh_plan *plan) {
    const vh_resample_options *options = job->options;
    if (options->argmax)
        return VH_OK;
    vh_resampling how;
    VH_TRY(describe(job->context, options, job->image, &how));
    if (options->interpolation == VH_INTERPOLATION_AUTO && VH_BLENDS(how.interpolation))
        VH_TRY(refuse_labels(job));
    if (options->interpolation == VH_INTERPOLATION_AUTO && is_marked_only_by_names(job->image))
        VH_TRY(require_labels(job));
    if (options->outside == VH_LEAST_VALUE && (how.interpolation == VH_INTERPOLATION_LABELS ||
                                               !vh_sampling_reaches_outside(&how.sampling)))
        return VH_OK;
    return vh_find_outside(job, options->outside, job->state);
}

static vh_status run(const vh_job *job) {
    const vh_resample_options *options = job->options;
    vh_resampling how;
    VH_TRY(describe(job->context, options, job->image, &how));
    if (options->argmax)
        return vh_interpolate_argmax(job, &how);
    how.outside = *(const double *)job->state;
    if (vh_sampling_reaches_outside(&how.sampling))
        vh_report_add(job->context, "outside", how.outside);
    vh_job widened = *job;
    if (!VH_BLENDS(how.interpolation))
        VH_TRY(vh_widen_for_outside(job, how.outside, job->out.type, &widened.in));
    return vh_interpolate(&widened, &how);
}

static bool takes_labels(const void *options) {
    return ((const vh_resample_options *)options)->interpolation == VH_INTERPOLATION_LABELS;
}

static bool fuse(void *given, const vh_step *next) {
    vh_resample_options *options = given;
    if (next != &vh_step_argmax || options->argmax)
        return false;
    options->argmax = 1;
    return true;
}

static const vh_option option_list[] = {
    {{.name = "voxel-size",
      .kind = VH_OPTION_AXIS_LENGTHS,
      .placeholder = "S",
      .summary = "The new spacing in mm, or in voxels as 2vox; one value or one for each axis",
      .max = INT32_MAX},
     .offset = offsetof(vh_resample_options, voxel_size)},
    VH_INDICES_OPTION(vh_resample_options, size, "X,Y,Z",
                      "The new size, within the same outer faces", 1),
    {{.name = "like",
      .kind = VH_OPTION_IMAGE,
      .placeholder = "IMAGE",
      .summary = "The image whose grid the result gets, by position in the patient",
      .role = VH_ROLE_GRID_ONLY},
     .offset = offsetof(vh_resample_options, like),
     .takes_any_grid = true},
    {{.name = "interpolation",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "METHOD",
      .summary = "How to get the values between voxels",
      .default_text = "auto",
      .choices = interpolation_names},
     .offset = offsetof(vh_resample_options, interpolation)},
    VH_OUTSIDE_OPTION(vh_resample_options, "The value beyond the image; may be nan"),
    {{.name = "antialias",
      .kind = VH_OPTION_FLAG,
      .summary = "First blur the axes that shrink, as scikit-image's resize does"},
     .offset = offsetof(vh_resample_options, antialias)},
    {{.name = "argmax",
      .kind = VH_OPTION_FLAG,
      .summary = "Give the labels that the step `argmax` would make of the result"},
     .offset = offsetof(vh_resample_options, argmax)},
};

static const vh_resample_options defaults = VH_RESAMPLE_OPTIONS;

const vh_step vh_step_resample = {
    .info = {.name = "resample",
             .summary = "Interpolate the image on another grid",
             .details =
                 "Give one of --voxel-size, --size and --like. --voxel-size keeps the centre and "
                 "the directions, straightens a sheared grid, and leaves an axis of one voxel "
                 "alone. --like reads only the header of its image, which may have any rotation. "
                 "`linear` and `cubic`, a B-spline, give float32. `nearest` keeps the type, and so "
                 "does `labels`, which takes the label with the greatest summed linear weight. "
                 "`auto` is `labels` for an image that a step or a header marks as a mask or "
                 "labels, or that has label names, and otherwise `linear`; it refuses an unmarked "
                 "image that looks like "
                 "labels. V defaults to 0 for labels, and otherwise as for `pad`. Reports "
                 "`outside` if the new grid reaches beyond the image.",
             .example = "resample --voxel-size 1.5"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .changes_grid = true,
    .takes_labels = takes_labels,
    .check = check,
    .plan = plan,
    .place_result = place_result,
    .fuse = fuse,
    .prepare = prepare,
    .run = run,
};

vh_status vh_resample(vh_context *context, const vh_image *image,
                      const vh_resample_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_resample, image, options, out);
}
