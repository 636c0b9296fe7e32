#include "chain/input.h"

static vh_status has_volumes(vh_context *context, const char *path, bool *several) {
    vh_image *grid;
    VH_TRY(vh_read_grid(context, path, NULL, &grid));
    *several = grid->size[3] > 1;
    vh_image_free(grid);
    return VH_OK;
}

static vh_status only_an_argument_has_volumes(vh_context *context, const vh_chain *chain,
                                              const char *path, bool *found) {
    bool input_has;
    VH_TRY(has_volumes(context, path, &input_has));
    for (size_t index = 0; index < chain->length && !input_has; index++) {
        for (size_t option = 0; option < VH_MAX_OPTIONS && !*found; option++) {
            const vh_stage *stage = &chain->stages[index];
            if (stage->sources[option].path)
                VH_TRY(vh_locate_error(context, stage,
                                       has_volumes(context, stage->sources[option].path, found)));
        }
    }
    return VH_OK;
}

vh_status vh_chain_read_header(vh_context *context, const vh_chain *chain, const char *path,
                               vh_read_options *reading, vh_image **grid, vh_voxel_file **voxels) {
    const int64_t volume = reading->volume;
    bool used_whole = false;
    if (volume > 0)
        VH_TRY(only_an_argument_has_volumes(context, chain, path, &used_whole));
    if (used_whole)
        reading->volume = VH_ALL_VOLUMES;
    VH_TRY(vh_read_header(context, path, reading, grid, voxels));
    (*grid)->file_volume = volume;
    return VH_OK;
}

vh_status vh_chain_read(vh_context *context, const vh_chain *chain, const char *path,
                        const vh_read_options *options, vh_image **out) {
    vh_read_options reading;
    VH_TRY(vh_chain_reading(context, chain, path, options, &reading));
    const int64_t volume = reading.volume;
    const vh_note_fn note = context->note;
    context->note = NULL;
    vh_image *grid;
    vh_status status = vh_chain_read_header(context, chain, path, &reading, &grid, NULL);
    context->note = note;
    VH_TRY(status);
    vh_plan total;
    status = vh_chain_plan(context, chain, grid, &total);
    vh_image_free(grid);
    VH_TRY(status);
    VH_TRY(vh_read(context, path, &reading, out));
    (*out)->file_volume = volume;
    return VH_OK;
}
