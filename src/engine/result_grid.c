/* Gives a step's result its grid, and the NIfTI header that goes with it. */
#include "engine/step.h"
#include "io/nifti/geometry.h"

void vh_change_grid(vh_image *grid, const vh_grid_change *change) {
    if (vh_change_is_identity(change, grid->size))
        return;
    if (grid->geometry.has_header)
        vh_nifti_move_header(grid, change);
    vh_grid_move(grid, change);
}

void vh_change_lattice(vh_image *grid, const vh_lattice_change *change) {
    if (grid->geometry.has_header)
        vh_nifti_transform_header(grid, change);
    vh_grid_transform(grid, change);
}

void vh_take_grid(vh_image *grid, const vh_image *like) {
    const vh_image before = vh_grid_like(grid);
    memcpy(grid->size, like->size, 3 * sizeof *grid->size);
    grid->geometry = like->geometry;
    if (like->geometry.has_header || (before.geometry.has_header && like->geometry.placed))
        vh_nifti_take_timing(grid, &before);
}

vh_image vh_result_grid(vh_context *context, const vh_step *step, const void *options,
                        const vh_plan *plan, const vh_image *input) {
    vh_image grid = vh_grid_like(input);
    if (step->place_result)
        step->place_result(context, options, &grid);
    else
        vh_change_grid(&grid, &plan->grid);
    grid.geometry.is_computed = true;
    grid.type = plan->type;
    grid.content = plan->content;
    grid.label_names = vh_planned_names(plan, input);
    grid.encoding = VH_ENCODING_PLAIN;
    grid.size[3] = plan->joins_volumes ? 1 : grid.size[3];
    grid.is_provisional |= plan->is_provisional;
    return grid;
}
