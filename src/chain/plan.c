#include "chain/plan.h"

#include "chain/input.h"
#include "chain/label_names.h"
#include "chain/preview.h"
#include "core/geometry.h"
#include "core/grid.h"
#include "engine/device_choice.h"
#include "engine/space.h"
#include "steps/list.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    WIDEST_VOXEL = 4, /* in bytes: a file's type is unknown until its values are */
    SCRATCH_BYTES = 2 /* for a voxel: bit masks and runs, or a part of a filter's pass */
};

typedef struct planner {
    vh_context *context;
    const vh_chain *chain;
    vh_chain_plan *plan;
    bool in_blocks; /* the chain must work on any block of the image, given its halo */
    double kept_bytes;
    /* The image arguments of the stage at hand. Only the grids of files are references. */
    const vh_image *arguments[VH_MAX_OPTIONS];
    vh_image *files[VH_MAX_OPTIONS];
} planner;

static double voxels_of(const vh_image *grid) {
    return (double)vh_image_voxel_count(grid);
}

static vh_status find_arguments(planner *work, size_t index) {
    const vh_stage *stage = &work->chain->stages[index];
    const vh_slot_plan *slots = work->plan->slots;
    for (size_t option = 0; option < VH_MAX_OPTIONS; option++) {
        const vh_source *source = &stage->sources[option];
        if (source->path) {
            VH_TRY(vh_read_source(work->context, work->chain, index, option, slots[0].grid.part,
                                  false, &work->files[option]));
            VH_TRY(vh_name_source(work->context, work->chain, index, option, work->files[option]));
        }
        work->arguments[option] = vh_source_is_slot(source) ? &slots[source->slot].grid
                                  : source->path            ? work->files[option]
                                                            : source->image;
    }
    return VH_OK;
}

/* The type of a step's result may follow from that of an argument which holds values. */
static bool takes_uncertain_type(const planner *work, const vh_stage *stage) {
    for (size_t option = 0; option < stage->step->option_count; option++) {
        const vh_source *source = &stage->sources[option];
        if (stage->step->options[option].info.role == VH_ROLE_VALUES &&
            (source->path ||
             (vh_source_is_slot(source) && work->plan->slots[source->slot].type_may_differ)))
            return true;
    }
    return false;
}

static vh_status plan_computing(planner *work, size_t index, vh_slot_plan *slot) {
    const vh_stage *stage = &work->chain->stages[index];
    const vh_step *step = stage->step;
    vh_any_options options = stage->options;
    const char *paths[VH_MAX_OPTIONS];
    vh_stage_bind(stage, work->arguments, &options, paths);
    if (step->fuse && index + 1 < work->chain->length)
        slot[1].is_fused = step->fuse(&options, stage[1].step);
    VH_TRY(vh_step_plan(work->context, step, &options, paths, &slot->grid, &slot->step));
    slot[-1].is_deferred = slot->step.takes_gaussian && index > 0 &&
                           stage[-1].step == &vh_step_gaussian && slot[-1].uses == 0;
    if (step->info.kind != VH_STEP_IMAGE)
        return VH_OK;
    if (slot->step.joins_volumes && work->chain->label_names) {
        VH_TRY(vh_check_class_names(work->context, work->chain, slot->grid.size[3]));
        slot->step.argument_names = work->chain->label_names;
    }
    slot->grid = vh_result_grid(work->context, step, &options, &slot->step, &slot->grid);
    slot->type_may_differ |= takes_uncertain_type(work, stage);
    for (int axis = 0; axis < 3; axis++) {
        for (size_t option = 0; option < step->option_count; option++)
            if (vh_source_is_slot(&stage->sources[option]))
                VH_RAISE_TO(slot->reach[axis],
                            work->plan->slots[stage->sources[option].slot].reach[axis]);
        slot->reach[axis] += slot->step.halo[axis];
    }
    return VH_OK;
}

/* The slot starts as a copy of the image that the stage gets. */
static vh_status plan_slot(planner *work, size_t index) {
    const vh_stage *stage = &work->chain->stages[index];
    const vh_source *recalled = stage->step->info.kind == VH_STEP_RECALL ? stage->sources : NULL;
    vh_slot_plan *slots = work->plan->slots, *slot = &slots[index + 1];
    vh_status status = find_arguments(work, index);
    const size_t uses = slot->uses;
    const bool is_fused = slot->is_fused;
    if (status == VH_OK && recalled && !vh_source_is_slot(recalled))
        *slot = (vh_slot_plan){.grid = vh_grid_like(work->arguments[0]),
                               .type_may_differ = recalled->path != NULL};
    else
        *slot = slots[recalled ? recalled->slot : index];
    slot->step = (vh_plan){.type = slot->grid.type, .content = slot->grid.content};
    slot->uses = uses;
    slot->is_fused = is_fused;
    slot->is_deferred = false;

    if (status == VH_OK && vh_step_computes(stage->step) && !is_fused)
        status = plan_computing(work, index, slot);
    vh_label_names_retain(slot->grid.label_names);
    if (status == VH_OK && stage->step->info.kind == VH_STEP_WRITE)
        status = vh_refuse_encoding(work->context, &slot->grid);
    if (status != VH_OK)
        vh_prefix_error(work->context, "%s", stage->step->info.name);
    if (status != VH_OK || !stage->step->stores_image)
        return status;
    const vh_image stored = vh_grid_as_indexed(&slot->grid);
    return vh_check_output(work->context, stage->operand, stored.is_provisional ? NULL : &stored);
}

static void add_memory(planner *work, const vh_slot_plan *before, const vh_slot_plan *after) {
    vh_chain_plan *plan = work->plan;
    const double voxels = fmax(voxels_of(&before->grid), voxels_of(&after->grid));
    /* Steps that need whole volumes on a GPU take under half as much on the CPU. */
    double bytes = voxels * (double)vh_max(SCRATCH_BYTES, after->step.whole_bytes / 2);
    for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
        bytes +=
            work->files[option] ? WIDEST_VOXEL * fmax(voxels, voxels_of(work->files[option])) : 0;
    bytes += (double)(vh_image_bytes(&before->grid) + vh_image_bytes(&after->grid));
    plan->peak_bytes = fmax(plan->peak_bytes, work->kept_bytes + bytes);
    if (before->uses > 0 || (before == plan->slots && work->chain->has_preview))
        work->kept_bytes += (double)vh_image_bytes(&before->grid);
}

static vh_status refuse_blocks(vh_context *context, const vh_stage *stage, const char *reason) {
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "%s: here it %s, so no halo lets it run in blocks; apply it to the whole image",
                   stage->step->info.name, reason);
}

static bool names_file(const vh_stage *stage) {
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        if (stage->sources[index].path)
            return true;
    return stage->step->info.kind == VH_STEP_WRITE;
}

static vh_status plan_stage(planner *work, size_t index) {
    const vh_stage *stage = &work->chain->stages[index];
    const vh_slot_plan *before = &work->plan->slots[index], *after = before + 1;
    if (work->in_blocks && names_file(stage))
        return refuse_blocks(work->context, stage, "names a file");
    if (work->in_blocks && stage->step->changes_grid)
        return refuse_blocks(work->context, stage, "changes the grid");
    const vh_status status = plan_slot(work, index);
    if (status == VH_OK)
        add_memory(work, before, after);
    for (size_t option = 0; option < VH_MAX_OPTIONS; option++) {
        vh_image_free(work->files[option]);
        work->files[option] = NULL;
    }
    VH_TRY(status);
    if (work->in_blocks && after->step.estimates)
        return vh_fail(work->context, VH_ERROR_ARGUMENT,
                       "%s would estimate another %s in each block; give --%s, as the step reports "
                       "it for the whole image or for a typical part",
                       stage->step->info.name, after->step.estimates, after->step.estimates);
    if (work->in_blocks && vh_step_computes(stage->step) && after->step.cut == VH_CUT_NEVER)
        return refuse_blocks(work->context, stage, "looks at every voxel");
    return VH_OK;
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

static void find_voxel_uses(const vh_chain *chain, vh_slot_plan *slots) {
    for (size_t index = 0; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        const vh_plan *planned = &slots[index + 1].step;
        if (stage->step->info.kind == VH_STEP_NAME || stage->step->info.kind == VH_STEP_RECALL)
            continue;
        slots[vh_made_at(chain, index)].needs_voxels |= !planned->reads_bits;
        for (size_t option = 0; option < stage->step->option_count; option++)
            if (vh_source_is_slot(&stage->sources[option]))
                slots[vh_made_at(chain, stage->sources[option].slot)].needs_voxels |=
                    !planned->reads_mask_bits ||
                    stage->step->options[option].info.role != VH_ROLE_LABELS;
    }
    slots[vh_made_at(chain, chain->length)].needs_voxels = true;
}

static bool stays_packed(const vh_slot_plan *made) {
    return made->step.writes_bits && !made->needs_voxels;
}

/* A step's own estimate includes turning voxels into bits and back, and all of a blur. */
static double stage_ns(const vh_chain *chain, const vh_slot_plan *slots, size_t index) {
    const vh_slot_plan *before = &slots[index], *after = before + 1;
    if (before->is_deferred)
        return after->step.cpu_ns - fdim(before->step.cpu_ns, VH_SPARSE_BLUR_NS);
    const double conversion_ns = 0.1;
    const int saved = stays_packed(&slots[vh_made_at(chain, index)]) + stays_packed(after);
    return fmax(after->step.cpu_ns - saved * conversion_ns, after->step.cpu_ns / 4);
}

static void add_up_time(const planner *work) {
    vh_chain_plan *plan = work->plan;
    bool fits_gpu = true;
    for (size_t index = 0; index < work->chain->length; index++) {
        const vh_slot_plan *before = &plan->slots[index], *after = before + 1;
        const double voxels = fmax(voxels_of(&before->grid), voxels_of(&after->grid));
        fits_gpu &= vh_plan_fits_gpu(work->context, &before->grid, &after->step);
        *(fits_gpu ? &plan->total.cpu_ns : &plan->cpu_only_ns) +=
            stage_ns(work->chain, plan->slots, index) * voxels / voxels_of(&plan->slots[0].grid);
    }
}

static vh_status plan_stages(planner *work) {
    const vh_chain *chain = work->chain;
    vh_slot_plan *slots = work->plan->slots;
    VH_TRY(vh_check_previews(work->context, chain, NULL));
    for (size_t index = 0; index < chain->length; index++) {
        const vh_source *sources = chain->stages[index].sources;
        for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
            slots[sources[option].slot].uses += vh_source_is_slot(&sources[option]);
    }
    for (size_t index = 0; index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        if (stage->begins_built_in)
            VH_TRY(check_recipe_grid(work->context, stage, &slots[index].grid));
        VH_TRY(vh_locate_error(work->context, stage, plan_stage(work, index)));
    }
    find_voxel_uses(chain, slots);
    add_up_time(work);
    work->plan->total.type = slots[chain->length].grid.type;
    return VH_OK;
}

void vh_chain_plan_free(vh_chain_plan *plan) {
    for (size_t slot = 0; plan && slot < plan->slot_count; slot++)
        vh_label_names_free(plan->slots[slot].grid.label_names);
    free(plan);
}

static vh_status plan_chain(vh_context *context, const vh_chain *chain, const vh_image *input,
                            bool in_blocks, vh_chain_plan **out) {
    vh_chain_plan *plan = calloc(1, sizeof *plan + (chain->length + 1) * sizeof *plan->slots);
    if (!plan)
        return vh_fail_memory(context);
    plan->slot_count = chain->length + 1;
    plan->slots[0].grid = vh_grid_like(input);
    vh_label_names_retain(input->label_names);
    plan->peak_bytes = (double)vh_image_bytes(input);
    planner work = {.context = context, .chain = chain, .plan = plan, .in_blocks = in_blocks};
    const vh_status status = plan_stages(&work);
    if (status == VH_OK)
        *out = plan;
    else
        vh_chain_plan_free(plan);
    return status;
}

vh_status vh_plan_chain(vh_context *context, const vh_chain *chain, const vh_image *input,
                        vh_chain_plan **out) {
    return plan_chain(context, chain, input, false, out);
}

vh_status vh_chain_result_size(vh_context *context, const vh_chain *chain, const vh_image *input,
                               vh_type *type, int64_t size[4]) {
    if (!chain || !input || !type || !size)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain, input and results must not be NULL");
    vh_chain_plan *plan;
    VH_TRY(vh_plan_chain(context, chain, input, &plan));
    const vh_slot_plan *result = &plan->slots[chain->length];
    *type = result->grid.type;
    for (int axis = 0; axis < 4; axis++)
        size[axis] =
            result->grid.is_provisional || result->type_may_differ ? 0 : result->grid.size[axis];
    vh_chain_plan_free(plan);
    return VH_OK;
}

vh_status vh_chain_result_type(vh_context *context, const vh_chain *chain, const vh_image *input,
                               vh_type *type) {
    int64_t size[4];
    return vh_chain_result_size(context, chain, input, type, size);
}

vh_status vh_chain_halo(vh_context *context, const vh_chain *chain, const vh_image *input,
                        int64_t halo[3]) {
    if (!chain || !input || !halo)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the chain, input and `halo` must not be NULL");
    vh_chain_plan *plan;
    VH_TRY(plan_chain(context, chain, input, true, &plan));
    memcpy(halo, plan->slots[chain->length].reach, sizeof plan->slots->reach);
    vh_chain_plan_free(plan);
    return VH_OK;
}
