/* Checks a whole chain against headers, before any voxel is read. */
#include "io/files.h"
#include "pipeline/chain.h"

const vh_read_options vh_mask_reading = {
    .struct_size = sizeof(vh_read_options), .labels = true, .volume = VH_ALL_VOLUMES};

static vh_status plan_stage(vh_context *context, const vh_stage *stage, const vh_image *grid,
                            vh_plan *plan) {
    const vh_step *step = stage->step;
    vh_any_options options = stage->options;
    vh_image *files[VH_MAX_OPTIONS] = {NULL};
    vh_status status = VH_OK;
    for (size_t index = 0; status == VH_OK && index < step->option_count; index++) {
        const vh_source *source = &stage->sources[index];
        if (source->path)
            status = vh_read_grid(context, source->path, &vh_mask_reading, &files[index]);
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
    /* Every step keeps the grid. Types only feed the estimate, so `use` need not restore one. */
    vh_image grid = {.type = input->type, .geometry = input->geometry};
    memcpy(grid.size, input->size, sizeof grid.size);
    *total = (vh_plan){.type = grid.type};
    for (size_t index = 0; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        if (stage->step == &vh_step_save)
            VH_TRY(vh_check_output(context, stage->operand, &grid));
        if (!stage->step->run)
            continue;
        vh_plan plan;
        VH_TRY(plan_stage(context, stage, &grid, &plan));
        total->type = grid.type = plan.type;
        total->cpu_ns += plan.cpu_ns;
    }
    return VH_OK;
}

static bool input_is_mask(const vh_chain *chain) {
    for (size_t index = 0; index < chain->length; index++)
        if (chain->stages[index].step->run)
            return chain->stages[index].step->takes_mask;
    return false;
}

vh_status vh_chain_read(vh_context *context, const vh_chain *chain, const char *path,
                        const vh_read_options *options, vh_image **out) {
    vh_read_options reading = VH_READ_OPTIONS;
    VH_TRY(vh_merge_options(context, options, &reading, sizeof reading));
    reading.labels |= input_is_mask(chain);
    vh_image *grid;
    VH_TRY(vh_read_grid(context, path, &reading, &grid));
    vh_plan total;
    const vh_status status = vh_chain_plan(context, chain, grid, &total);
    vh_image_free(grid);
    return status == VH_OK ? vh_read(context, path, &reading, out) : status;
}
