/* Dilation, and the erosion, opening and closing that are built from it. */
#include "steps/per_label/morphology.h"
#include "engine/options.h"
#include "steps/masks/grey.h"

/* The most voxels that `close` may add as padding, unless the image itself has more. */
#define MOST_PADDING_VOXELS 0x1p30

static vh_ball_shape ball_of(const void *options, const vh_image *grid) {
    return vh_ball_shape_of(((const vh_ball_options *)options)->radius, grid);
}

static bool is_per_label(const void *options) {
    return ((const vh_ball_options *)options)->per_label;
}

static bool is_grey(const void *options) {
    return ((const vh_ball_options *)options)->grey;
}

static vh_status check(vh_context *context, const void *given) {
    const vh_ball_options *options = given;
    if (options->grey && options->per_label)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--grey takes values and --per-label takes labels; give only one of them");
    return VH_OK;
}

static vh_status plan_passes(vh_context *context, const void *given, const vh_ball_shape *ball,
                             const vh_image *grid, int passes, vh_plan *plan) {
    for (int axis = 0; axis < 3; axis++)
        plan->halo[axis] = passes * ball->reach[axis];
    if (is_grey(given))
        return vh_plan_grey(context, ball, grid, passes, plan);
    VH_TRY(vh_plan_dilation(context, ball, grid, plan));
    if (is_per_label(given))
        vh_plan_per_label(plan, grid, 4 + 2 * passes * plan->cpu_ns);
    else
        vh_plan_mask_of_masks(plan, passes * plan->cpu_ns);
    plan->cut = VH_CUT_VOXELS;
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_ball_shape ball = ball_of(given, grid);
    return plan_passes(context, given, &ball, grid, 1, plan);
}

/* Each voxel that a label gains costs a search for the nearest label. */
static vh_status plan_dilate(vh_context *context, const void *given, const vh_image *grid,
                             vh_plan *planned) {
    VH_TRY(plan(context, given, grid, planned));
    planned->cpu_ns += is_per_label(given) ? 10 : 0;
    return VH_OK;
}

static vh_status plan_open(vh_context *context, const void *given, const vh_image *grid,
                           vh_plan *plan) {
    const vh_ball_shape ball = ball_of(given, grid);
    return plan_passes(context, given, &ball, grid, 2, plan);
}

/* The unset voxels that `close` puts on each side. A single slice is closed as a 2D image. */
static int64_t padding(const vh_ball_shape *ball, const vh_image *grid, int axis) {
    return grid->size[axis] > 1 ? ball->reach[axis] : 0;
}

static vh_status plan_close(vh_context *context, const void *given, const vh_image *grid,
                            vh_plan *plan) {
    const vh_ball_shape ball = ball_of(given, grid);
    if (is_grey(given))
        return plan_passes(context, given, &ball, grid, 2, plan);
    vh_image padded = vh_grid_like(grid);
    const double voxels = (double)vh_voxels_per_volume(grid);
    double growth = 1;
    for (int axis = 0; axis < 3; axis++) {
        padded.size[axis] += 2 * padding(&ball, grid, axis);
        growth *= (double)padded.size[axis] / (double)grid->size[axis];
    }
    if ((growth - 1) * voxels > fmax(MOST_PADDING_VOXELS, voxels))
        return vh_fail(context, VH_ERROR_DATA,
                       "the image is padded by the radius, which would add %.3g voxels, and the "
                       "limit is %.3g; check --radius and the image's spacing",
                       (growth - 1) * voxels, fmax(MOST_PADDING_VOXELS, voxels));
    VH_TRY(plan_passes(context, given, &ball, &padded, 2, plan));
    plan->cpu_ns *= growth;
    plan->whole_bytes = (int)fmin(ceil(plan->whole_bytes * growth), INT32_MAX);
    return VH_OK;
}

static vh_status open_bits(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    VH_TRY(vh_job_erode(job, ball, bits));
    return vh_job_dilate(job, ball, bits);
}

/* Without the padding, the erosion could not undo a dilation that reached the edge. */
static vh_status close_bits(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    int64_t margin[3], origin[3];
    for (int axis = 0; axis < 3; axis++) {
        margin[axis] = padding(ball, job->image, axis);
        origin[axis] = -margin[axis];
    }
    vh_job on_padded = *job;
    on_padded.in = (vh_volume){.nx = bits->nx + 2 * margin[0],
                               .ny = bits->ny + 2 * margin[1],
                               .nz = bits->nz + 2 * margin[2]};
    vh_bits padded;
    VH_TRY(vh_job_bits(&on_padded, &padded));
    VH_TRY(vh_job_crop_bits(job, bits, origin, &padded));
    VH_TRY(vh_job_dilate(&on_padded, ball, &padded));
    VH_TRY(vh_job_erode(&on_padded, ball, &padded));
    VH_TRY(vh_job_bits(job, bits));
    return vh_job_crop_bits(job, &padded, margin, bits);
}

static vh_status run(const vh_job *job, __typeof__(vh_job_dilate) *change_mask,
                     __typeof__(vh_dilate_labels) *change_labels,
                     __typeof__(vh_dilate_grey) *change_values) {
    const vh_ball_shape ball = ball_of(job->options, job->image);
    if (is_grey(job->options))
        return change_values(job, &ball);
    if (is_per_label(job->options))
        return change_labels(job, &ball);
    vh_bits bits;
    VH_TRY(vh_job_input_mask(job, &bits));
    VH_TRY(change_mask(job, &ball, &bits));
    return vh_job_write_mask(job, &bits);
}

static vh_status run_dilate(const vh_job *job) {
    return run(job, vh_job_dilate, vh_dilate_labels, vh_dilate_grey);
}

static vh_status run_erode(const vh_job *job) {
    return run(job, vh_job_erode, vh_erode_labels, vh_erode_grey);
}

static vh_status run_open(const vh_job *job) {
    return run(job, open_bits, vh_open_labels, vh_open_grey);
}

static vh_status run_close(const vh_job *job) {
    return run(job, close_bits, vh_close_labels, vh_close_grey);
}

static const vh_option option_list[] = {
    {{.name = "radius",
      .kind = VH_OPTION_AXIS_LENGTHS,
      .placeholder = "R",
      .summary = "Radius in mm, or in voxels as 2vox; one for each axis gives an ellipsoid",
      .required = true,
      .max = 1e6},
     .offset = offsetof(vh_ball_options, radius)},
    VH_PER_LABEL_OPTION(vh_ball_options, "Change each label on its own, and keep the labels"),
    {{.name = "grey",
      .kind = VH_OPTION_FLAG,
      .summary = "Take values, not a mask: the maximum or minimum under the ball"},
     .offset = offsetof(vh_ball_options, grey)},
};

static const vh_ball_options defaults = VH_BALL_OPTIONS;

const vh_step vh_step_dilate = {
    .info = {.name = "dilate",
             .summary = "Widen a mask by a ball",
             .details =
                 "This sets every voxel whose centre is within R of a set voxel's centre, "
                 "allowing for the rounding of a float32 spacing. In millimetres the ball "
                 "is round in the patient, whatever the voxels' shape or shear, so it does "
                 "not reach along an axis whose spacing is above R. Reports `voxels`. With --grey, "
                 "each voxel becomes the greatest value under the same ball, in the input's type, "
                 "and nothing is reported. Voxels beyond the image do not count. NaN sorts above "
                 "infinity, so it spreads, and -0 below 0. Without NaN, the result equals SciPy's "
                 "grey_dilation with the ball as its footprint; on a sheared grid, give SciPy a "
                 "constant border of the least value. The time grows with the rows that the ball "
                 "spans in the image, of which there may be 65536: a radius of 127 voxels in 3D.",
             .example = "threshold --lower -500 dilate --radius 6"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .takes_values = is_grey,
    .check = check,
    .plan = plan_dilate,
    .run = run_dilate,
};

const vh_step vh_step_erode = {
    .info = {.name = "erode",
             .summary = "Narrow a mask by a ball",
             .details = "This unsets every voxel within R of an unset voxel, with the ball of "
                        "`dilate`. The mask is not eroded from the image's edge. Reports `voxels`. "
                        "With --grey, each voxel becomes the least value under the ball, by the "
                        "rules of `dilate --grey`, as in SciPy's grey_erosion. NaN stays only "
                        "where the ball holds nothing else.",
             .example = "threshold --lower -500 erode --radius 6"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .takes_values = is_grey,
    .check = check,
    .plan = plan,
    .run = run_erode,
};

const vh_step vh_step_open = {
    .info = {.name = "open",
             .summary = "Remove the parts of a mask that a ball does not fit into",
             .details = "This is `erode`, then `dilate`. Specks, thin sheets and bridges are "
                        "removed, and the rest keeps its size. Reports `voxels`. With --grey, it "
                        "is `erode --grey`, then `dilate --grey`: bright details that the ball "
                        "does not fit into are removed, and no value rises. Unless the grid is "
                        "sheared, that equals SciPy's grey_opening at its default border.",
             .example = "threshold --lower -500 open --radius 6"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .takes_values = is_grey,
    .check = check,
    .plan = plan_open,
    .run = run_open,
};

const vh_step vh_step_close = {
    .info = {.name = "close",
             .summary = "Fill the gaps of a mask that a ball does not fit into",
             .details = "This is `dilate`, then `erode`, as if the image were padded with unset "
                        "voxels. So no set voxel is lost, and a gap between the mask and the "
                        "image's edge stays open. Reports `voxels`. With --grey, it is `dilate "
                        "--grey`, then `erode --grey`: dark details that the ball does not fit "
                        "into are filled, and no value falls. Nothing is padded then, so a narrow "
                        "dark gap at the image's edge is filled too. Unless the grid is sheared, "
                        "that equals SciPy's grey_closing at its default border.",
             .example = "threshold --lower -500 close --radius 6"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .takes_values = is_grey,
    .check = check,
    .plan = plan_close,
    .run = run_close,
};

vh_status vh_dilate(vh_context *context, const vh_image *image, const vh_ball_options *options,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_dilate, image, options, out);
}

vh_status vh_erode(vh_context *context, const vh_image *image, const vh_ball_options *options,
                   vh_image **out) {
    return vh_step_call(context, &vh_step_erode, image, options, out);
}

vh_status vh_open(vh_context *context, const vh_image *image, const vh_ball_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_open, image, options, out);
}

vh_status vh_close(vh_context *context, const vh_image *image, const vh_ball_options *options,
                   vh_image **out) {
    return vh_step_call(context, &vh_step_close, image, options, out);
}
