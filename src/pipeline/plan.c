/* Checks a whole chain against headers, before any voxel is read. */
#include "core/grid.h"
#include "io/files.h"
#include "pipeline/chain.h"
#include "pipeline/preview.h"
#include "steps/device_choice.h"

vh_status vh_read_argument(vh_context *context, const char *path, int64_t volume,
                           __typeof__(vh_read) *read, vh_image **out) {
    vh_read_options options = VH_READ_OPTIONS;
    options.labels = true;
    if (volume != VH_ALL_VOLUMES) {
        vh_image *grid;
        VH_TRY(vh_read_grid(context, path, &options, &grid));
        options.volume = grid->size[3] > 1 ? volume : VH_ALL_VOLUMES;
        vh_image_free(grid);
    }
    return read(context, path, &options, out);
}

/* A step checks the grid too, but does not know the file's name. */
static vh_status read_matching_grid(vh_context *context, const vh_option *option, const char *path,
                                    const vh_image *grid, vh_image **out) {
    VH_TRY(vh_read_argument(context, path, grid->file_volume, vh_read_grid, out));
    vh_axis_map map;
    const vh_status status = vh_grid_match(context, grid, *out, &map);
    if (status != VH_OK && option->is_operand)
        vh_prefix_error(context, "%s", path);
    else if (status != VH_OK)
        vh_prefix_error(context, "--%s %s", option->info.name, path);
    return status;
}

vh_status vh_plan_stage(vh_context *context, const vh_stage *stage, const vh_image *grid,
                        vh_plan *plan) {
    const vh_step *step = stage->step;
    vh_any_options options = stage->options;
    vh_image *files[VH_MAX_OPTIONS] = {NULL};
    vh_status status = VH_OK;
    for (size_t index = 0; status == VH_OK && index < step->option_count; index++) {
        const vh_source *source = &stage->sources[index];
        if (source->path)
            status = read_matching_grid(context, &step->options[index], source->path, grid,
                                        &files[index]);
        if (source->given)
            *vh_option_image(&step->options[index], &options) = source->path ? files[index] : grid;
    }
    if (status == VH_OK)
        status = vh_step_plan(context, step, &options, grid, plan);
    for (size_t index = 0; index < step->option_count; index++)
        vh_image_free(files[index]);
    if (status != VH_OK)
        vh_prefix_error(context, "%s", step->info.name);
    return status;
}

vh_status vh_chain_plan(vh_context *context, const vh_chain *chain, const vh_image *input,
                        vh_plan *total) {
    VH_TRY(vh_check_previews(context, chain, NULL));
    /* Every step keeps the grid. Types only feed the estimate, so `use` need not restore one. */
    vh_image grid = vh_grid_like(input);
    *total = (vh_plan){.type = grid.type};
    bool fits_gpu = true;
    for (size_t index = 0; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        if (stage->step == &vh_step_save)
            VH_TRY(
                vh_locate_error(context, stage, vh_check_output(context, stage->operand, &grid)));
        if (!stage->step->run)
            continue;
        vh_plan plan = {0};
        VH_TRY(vh_locate_error(context, stage, vh_plan_stage(context, stage, &grid, &plan)));
        total->type = grid.type = plan.type;
        fits_gpu &= vh_plan_fits_gpu(context, &grid, &plan);
        total->cpu_ns += fits_gpu ? plan.cpu_ns : 0;
    }
    return VH_OK;
}

bool vh_slot_holds_input(const vh_chain *chain, size_t slot) {
    while (slot > 0 && !chain->stages[slot - 1].step->run) {
        const vh_stage *stage = &chain->stages[slot - 1];
        slot = stage->step == &vh_step_use ? stage->sources[0].slot : slot - 1;
    }
    return slot == 0;
}

/* Some step works on the input, and each that does takes a mask. */
static bool input_is_mask(const vh_chain *chain) {
    bool taken = false;
    for (size_t index = 0; index < chain->length; index++) {
        const vh_step *step = chain->stages[index].step;
        if (!step->run || !vh_slot_holds_input(chain, index))
            continue;
        if (!step->takes_mask)
            return false;
        taken = true;
    }
    return taken;
}

vh_status vh_chain_reading(vh_context *context, const vh_chain *chain, const char *path,
                           const vh_read_options *options, vh_read_options *reading) {
    if (!chain)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain must not be NULL");
    *reading = (vh_read_options)VH_READ_OPTIONS;
    VH_TRY(vh_merge_options(context, options, reading, sizeof *reading));
    reading->labels |= input_is_mask(chain);
    return vh_check_previews(context, chain, path);
}

vh_status vh_chain_read(vh_context *context, const vh_chain *chain, const char *path,
                        const vh_read_options *options, vh_image **out) {
    vh_read_options reading;
    VH_TRY(vh_chain_reading(context, chain, path, options, &reading));
    vh_image *grid;
    VH_TRY(vh_read_grid(context, path, &reading, &grid));
    vh_plan total;
    const vh_status status = vh_chain_plan(context, chain, grid, &total);
    vh_image_free(grid);
    return status == VH_OK ? vh_read(context, path, &reading, out) : status;
}
