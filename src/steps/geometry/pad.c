#include "core/geometry.h"
#include "core/grid.h"
#include "engine/space.h"
#include "steps/geometry/outside.h"

#include <inttypes.h>

static vh_status check(vh_context *context, const void *given) {
    const vh_pad_options *options = given;
    VH_TRY(vh_check_reserved(context, options->reserved));
    if (!isnan(options->margin[0].value) + (options->size[0] != VH_NO_INDEX) + !!options->like != 1)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give one of --margin M, --size X,Y,Z and --like IMAGE");
    return vh_check_outside(context, options->outside);
}

static vh_status plan_box(vh_context *context, const vh_pad_options *options, const vh_image *grid,
                          vh_plan *plan) {
    vh_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int index = vh_index_axis(&grid->geometry, axis);
        const int64_t size = options->size[index], own = grid->size[axis];
        if (size != VH_NO_INDEX && size < own && !grid->is_provisional)
            return vh_fail(context, VH_ERROR_DATA,
                           "--size has %" PRId64 " voxels along %c, but the image has %" PRId64
                           "; give a larger size, or `crop` first",
                           size, 'i' + index, own);
        const int64_t added =
            size != VH_NO_INDEX ? size - own : 2 * vh_margin_in_voxels(grid, options->margin, axis);
        box.first[axis] = -(added / 2);
        box.last[axis] = box.first[axis] + own + added - 1;
    }
    plan->grid = vh_change_to_box(&box);
    return VH_OK;
}

static bool has_own_axes(const vh_image *image) {
    return image->geometry.placed && vh_index_axis(&image->geometry, 0) == 0 &&
           vh_index_axis(&image->geometry, 1) == 1;
}

static vh_status plan_like(vh_context *context, const vh_image *like, const vh_image *grid,
                           vh_plan *plan) {
    vh_index_map map;
    VH_TRY(vh_grid_match(context, grid, like, VH_RESAMPLE_INSTEAD, &map));
    const vh_box whole = vh_whole_box(grid->size), box = vh_map_preimage(&map, like->size);
    plan->is_provisional = like->is_provisional;
    if (!vh_box_within(&whole, &box) && !grid->is_provisional && !like->is_provisional)
        return vh_fail(context, VH_ERROR_DATA,
                       "the image reaches beyond the grid of --like; `crop` it first");
    /* A bare array keeps its order in memory, which says nothing about the caller's indices. */
    plan->grid =
        has_own_axes(grid) && has_own_axes(like)
            ? (vh_grid_change){vh_map_inverse(&map), {like->size[0], like->size[1], like->size[2]}}
            : vh_change_to_box(&box);
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_pad_options *options = given;
    if (options->outside != VH_LEAST_VALUE)
        vh_plan_outside(plan, options->outside);
    plan->cpu_ns = 0.4;
    return options->like ? plan_like(context, options->like, grid, plan)
                         : plan_box(context, options, grid, plan);
}

static vh_status find_outside(const vh_job *job, vh_plan *plan) {
    return vh_find_outside(job, ((const vh_pad_options *)job->options)->outside, job->state);
}

static vh_status run(const vh_job *job) {
    const double outside = *(const double *)job->state;
    vh_report_add(job->context, "outside", outside);
    vh_volume in = job->in;
    VH_TRY(vh_widen_for_outside(job, outside, job->out.type, &in));
    return job->backend->reindex(job->context, &in, &job->plan->grid.map, outside, &job->out);
}

static const vh_option option_list[] = {
    VH_MARGIN_OPTION(
        vh_pad_options,
        "Margin to add on each side in mm, or in voxels as 2vox; one value or one for each axis"),
    VH_INDICES_OPTION(vh_pad_options, size, "X,Y,Z", "The size in which to centre the image", 1),
    {{.name = "like",
      .kind = VH_OPTION_IMAGE,
      .placeholder = "IMAGE",
      .summary = "The image that this one was cropped from; the result gets its grid",
      .role = VH_ROLE_GRID_ONLY},
     .offset = offsetof(vh_pad_options, like)},
    VH_OUTSIDE_OPTION(vh_pad_options, "The value of the new voxels; may be nan"),
};

static const vh_pad_options defaults = VH_PAD_OPTIONS;

const vh_step vh_step_pad = {
    .info = {.name = "pad",
             .summary = "Add voxels around the image",
             .details = "Give one of --margin, --size and --like. A margin is rounded up to whole "
                        "voxels, and is not added along an axis of length 1. With --size, an odd "
                        "number of new voxels puts the extra one at the end of the axis. V "
                        "defaults to the least finite value of all volumes, which is air in a CT, "
                        "and to 0 for a mask or labels. The type widens as for `mask` if it cannot "
                        "hold V. Every voxel stays where it was in the patient. Reports `outside`.",
             .example = "pad --margin 10"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .changes_grid = true,
    .check = check,
    .plan = plan,
    .prepare = find_outside,
    .run = run,
};

vh_status vh_pad(vh_context *context, const vh_image *image, const vh_pad_options *options,
                 vh_image **out) {
    return vh_step_call(context, &vh_step_pad, image, options, out);
}
