/* Plans one step for a grid, without looking at a voxel. */
#include "core/geometry.h"
#include "core/grid.h"
#include "engine/arguments.h"
#include "engine/space.h"
#include "io/nifti/geometry.h"

static bool lacks_third_axis(const vh_option *option, const void *options) {
    const int32_t *integers = vh_option_field(option, options);
    const vh_length *lengths = vh_option_field(option, options);
    switch (option->info.kind) {
    case VH_OPTION_AXIS_INTEGERS:
        return integers[2] == 0;
    case VH_OPTION_INDICES:
        return integers[0] != VH_NO_INDEX && integers[2] == VH_NO_INDEX;
    case VH_OPTION_AXIS_LENGTHS:
        return !isnan(lengths[0].value) && isnan(lengths[2].value);
    default:
        return false;
    }
}

static vh_status check_option(vh_context *context, const vh_option *option, const void *options,
                              const vh_image *grid) {
    if (!vh_takes_two_indices(grid) && lacks_third_axis(option, options))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--%s has two values but the image is 3D; give %s", option->info.name,
                       option->info.kind == VH_OPTION_INDICES ? "three" : "one or three");
    return vh_require_units(context, grid, option, options);
}

void vh_change_grid(vh_image *grid, const vh_grid_change *change) {
    if (vh_change_is_identity(change, grid->size))
        return;
    if (grid->geometry.has_header)
        vh_nifti_move_header(grid, change);
    vh_grid_move(grid, change);
}

vh_status vh_step_plan(vh_context *context, const vh_step *step, const void *options,
                       const char *const *paths, const vh_image *grid, vh_plan *plan) {
    for (size_t index = 0; index < step->option_count; index++)
        VH_TRY(check_option(context, &step->options[index], options, grid));
    VH_TRY(vh_check_arguments(context, step, options, paths, grid));
    *plan = (vh_plan){.type = grid->type,
                      .content = grid->content,
                      .grid = {VH_IDENTITY_MAP, {grid->size[0], grid->size[1], grid->size[2]}}};
    VH_TRY(step->plan(context, options, grid, plan));
    const int64_t *size = plan->grid.size;
    if ((double)size[0] * (double)size[1] * (double)size[2] * (double)grid->size[3] > VH_MAX_VOXELS)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the result would have over 2^48 voxels, which is too large");
    return VH_OK;
}
