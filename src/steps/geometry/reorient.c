#include "core/geometry.h"
#include "engine/job.h"
#include "engine/space.h"
#include "util/orientation.h"

static vh_status check(vh_context *context, const void *given) {
    return vh_check_reserved(context, ((const vh_reorient_options *)given)->reserved);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_reorient_options *options = given;
    VH_TRY(vh_require_orientation(context, grid, "it"));
    const vh_orientation own = vh_find_orientation((const double *)grid->geometry.affine);
    for (int axis = 0; axis < 3; axis++) {
        const int direction = vh_direction_of(options->to[vh_index_axis(&grid->geometry, axis)]);
        const int from = own.axis[direction / 2];
        const bool flipped = own.reversed[direction / 2] != direction % 2;
        plan->grid.map.from[axis] = from;
        plan->grid.map.flipped[axis] = flipped;
        plan->grid.map.start[axis] = flipped ? grid->size[from] - 1 : 0;
        plan->grid.size[axis] = grid->size[from];
    }
    plan->only_moves = true;
    if (!vh_change_is_identity(&plan->grid, grid->size))
        plan->cpu_ns = plan->grid.map.from[0] == 0 ? 0.3 : 1;
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "to",
      .kind = VH_OPTION_ORIENTATION,
      .placeholder = "RAS",
      .summary = "Directions of i, j and k: one each of L or R, A or P, and I or S",
      .default_text = "RAS"},
     .offset = offsetof(vh_reorient_options, to)},
};

static const vh_reorient_options defaults = VH_REORIENT_OPTIONS;

const vh_step vh_step_reorient = {
    .info = {.name = "reorient",
             .summary = "Flip and permute the axes to an orientation",
             .details = "The axes are put in the nearest such orientation, as by nibabel's "
                        "`as_reoriented`. Nothing is interpolated, so an oblique image stays "
                        "oblique. Every voxel stays where it was in the patient.",
             .example = "reorient --to LPS"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .changes_grid = true,
    .check = check,
    .plan = plan,
    .run = vh_job_move_voxels,
};

vh_status vh_reorient(vh_context *context, const vh_image *image,
                      const vh_reorient_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_reorient, image, options, out);
}
