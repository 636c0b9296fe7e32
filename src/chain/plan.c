/* Checks a whole chain against headers, before any voxel is read. */
#include "chain/chain.h"
#include "chain/preview.h"
#include "core/geometry.h"
#include "core/grid.h"
#include "engine/device_choice.h"
#include "engine/space.h"
#include "io/files.h"

#include <stdio.h>
#include <stdlib.h>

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
            *vh_option_image(&step->options[index], &options) = source->path    ? files[index]
                                                                : source->image ? source->image
                                                                                : grid;
    }
    if (status == VH_OK)
        status = vh_step_plan(context, step, &options, grid, plan);
    for (size_t index = 0; index < step->option_count; index++)
        vh_image_free(files[index]);
    if (status != VH_OK)
        vh_prefix_error(context, "%s", step->info.name);
    return status;
}

/* A step's result reaches as far as the furthest of its inputs, and its own halo further. */
static void add_reach(const vh_stage *stage, const vh_plan *slots, const vh_plan *before,
                      vh_plan *plan) {
    for (int axis = 0; axis < 3; axis++) {
        int64_t reach = before->halo[axis];
        for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
            if (vh_source_is_slot(&stage->sources[index]))
                reach = vh_max(reach, slots[stage->sources[index].slot].halo[axis]);
        plan->halo[axis] += reach;
    }
}

static bool names_file(const vh_stage *stage) {
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        if (stage->sources[index].path)
            return true;
    return stage->step == &vh_step_save || stage->step == &vh_step_preview;
}

static vh_status refuse_blocks(vh_context *context, const vh_stage *stage, const char *reason) {
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "%s: here it %s, so no halo lets it run in blocks; apply it to the whole image",
                   stage->step->info.name, reason);
}

/* The built-in recipes work in millimetres and along the patient's axes. */
static vh_status check_recipe_grid(vh_context *context, const vh_stage *stage,
                                   const vh_image *grid) {
    char what[64];
    snprintf(what, sizeof what, "recipe %s", stage->built_in->name);
    VH_TRY(vh_require_orientation(context, grid, what));
    for (int axis = 0; axis < 3; axis++)
        if (grid->geometry.spacing_state[axis] == VH_SPACING_DEFAULT && grid->size[axis] > 1)
            return vh_fail(context, VH_ERROR_DATA,
                           "%s works in millimetres, and the image states no spacing along %c; "
                           "give it with --spacing X,Y,Z",
                           what, 'i' + vh_index_axis(&grid->geometry, axis));
    return VH_OK;
}

/* Fills in the plan of the slot after a stage. Every step keeps the grid, but for its type. */
static vh_status plan_slot(vh_context *context, const vh_stage *stage, vh_image *grid,
                           const vh_plan *slots, vh_plan *plan) {
    const vh_plan *before = stage->step == &vh_step_use ? &slots[stage->sources[0].slot] : plan - 1;
    grid->type = before->type;
    if (stage->step->run) {
        VH_TRY(vh_plan_stage(context, stage, grid, plan));
        add_reach(stage, slots, before, plan);
        return VH_OK;
    }
    *plan = (vh_plan){.type = before->type};
    memcpy(plan->halo, before->halo, sizeof plan->halo);
    if (stage->step != &vh_step_save)
        return VH_OK;
    const vh_image stored = vh_grid_as_indexed(grid);
    return vh_check_output(context, stage->operand, &stored);
}

static vh_status plan_chain(vh_context *context, const vh_chain *chain, const vh_image *input,
                            bool in_blocks, vh_plan *total) {
    vh_plan *slots = calloc(chain->length + 1, sizeof *slots);
    if (!slots)
        return vh_fail_memory(context);
    slots[0].type = input->type;
    vh_image grid = vh_grid_like(input);
    vh_status status = vh_check_previews(context, chain, NULL);
    double cpu_ns = 0, cpu_only_ns = 0;
    bool fits_gpu = true;
    for (size_t index = 0; status == VH_OK && index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        vh_plan *plan = &slots[index + 1];
        if (stage->built_in && (index == 0 || stage[-1].built_in != stage->built_in))
            status = check_recipe_grid(context, stage, &grid);
        if (status != VH_OK)
            break;
        status = in_blocks && names_file(stage) ? refuse_blocks(context, stage, "names a file")
                                                : plan_slot(context, stage, &grid, slots, plan);
        if (status == VH_OK && in_blocks && stage->step->run && plan->cut == VH_CUT_NEVER)
            status = refuse_blocks(context, stage, "looks at every voxel");
        vh_locate_error(context, stage, status);
        fits_gpu &= vh_plan_fits_gpu(context, &grid, plan);
        *(fits_gpu ? &cpu_ns : &cpu_only_ns) += plan->cpu_ns;
    }
    *total =
        (vh_plan){.type = slots[chain->length].type, .cpu_ns = cpu_ns, .cpu_only_ns = cpu_only_ns};
    memcpy(total->halo, slots[chain->length].halo, sizeof total->halo);
    free(slots);
    return status;
}

vh_status vh_chain_plan(vh_context *context, const vh_chain *chain, const vh_image *input,
                        vh_plan *total) {
    return plan_chain(context, chain, input, false, total);
}

vh_status vh_chain_result_type(vh_context *context, const vh_chain *chain, const vh_image *input,
                               vh_type *type) {
    if (!chain || !input || !type)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain, input and `type` must not be NULL");
    vh_plan total;
    VH_TRY(vh_chain_plan(context, chain, input, &total));
    *type = total.type;
    return VH_OK;
}

vh_status vh_chain_halo(vh_context *context, const vh_chain *chain, const vh_image *input,
                        int64_t halo[3]) {
    if (!chain || !input || !halo)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain, input and `halo` must not be NULL");
    vh_plan total;
    VH_TRY(plan_chain(context, chain, input, true, &total));
    memcpy(halo, total.halo, sizeof total.halo);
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
