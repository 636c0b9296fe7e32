/* Runs a chain, keeping images where the work is and only while a later stage needs them. */
#include "chain/run.h"

#include "chain/input.h"
#include "chain/label_names.h"
#include "engine/device_choice.h"

#include <stdlib.h>

static void keep_current(vh_run *run) {
    vh_slot *kept = &run->slots[run->stages_done];
    if (kept->uses_left > 0)
        kept->image = vh_image_retain(run->current);
}

/* Keeps a file's image for the next later stage that takes the same from that file. */
static void keep_file(vh_run *run, size_t option, const vh_image *image) {
    const vh_chain *chain = run->chain;
    const char *path = chain->stages[run->stages_done].sources[option].path;
    const vh_image_role role = vh_source_role(chain, run->stages_done, option);
    for (size_t stage = run->stages_done + 1; stage < run->length; stage++) {
        for (size_t index = 0; index < VH_MAX_OPTIONS; index++) {
            const char *named = chain->stages[stage].sources[index].path;
            if (named && strcmp(named, path) == 0 && !run->slots[stage].files[index] &&
                vh_source_role(chain, stage, index) == role) {
                run->slots[stage].files[index] = vh_image_retain(image);
                return;
            }
        }
    }
}

static vh_status fetch_file(vh_run *run, size_t option, vh_image **out) {
    vh_image **kept = &run->slots[run->stages_done].files[option];
    if (*kept)
        *out = *kept;
    else
        VH_TRY(vh_read_source(run->context, run->chain, run->stages_done, option, run->part, true,
                              out));
    *kept = NULL;
    VH_TRY(vh_name_source(run->context, run->chain, run->stages_done, option, *out));
    keep_file(run, option, *out);
    return VH_OK;
}

/* A reference to the image of that option; the last use takes the slot's own. */
static vh_status fetch(vh_run *run, const vh_stage *stage, size_t option, vh_image **out) {
    const vh_source *source = &stage->sources[option];
    if (source->path)
        return fetch_file(run, option, out);
    if (source->image) {
        *out = vh_image_retain(source->image);
        return VH_OK;
    }
    vh_slot *kept = &run->slots[source->slot];
    *out = kept->image;
    if (--kept->uses_left > 0)
        vh_image_retain(*out);
    else
        kept->image = NULL;
    return VH_OK;
}

vh_status vh_run_create(vh_context *context, const vh_chain *chain, const vh_image *grid,
                        unsigned flags, vh_run **out) {
    vh_chain_plan *plan;
    VH_TRY(vh_plan_chain(context, chain, grid, &plan));
    vh_run *run = calloc(1, sizeof *run + (chain->length + 1) * sizeof(vh_slot));
    if (!run) {
        vh_chain_plan_free(plan);
        return vh_fail_memory(context);
    }
    run->context = context;
    run->chain = chain;
    run->plan = plan;
    run->length = chain->length;
    run->part = grid->part;
    run->flags = flags;
    for (size_t slot = 0; slot <= chain->length; slot++)
        run->slots[slot].uses_left = plan->slots[slot].uses;
    *out = run;
    return VH_OK;
}

void vh_run_take_input(vh_run *run, vh_image *input) {
    run->current = input;
    run->shown.scans[VH_SCAN_INPUT] = run->chain->has_preview ? vh_image_retain(input) : NULL;
    keep_current(run);
}

vh_status vh_run_start(vh_context *context, const vh_chain *chain, const vh_image *input,
                       unsigned flags, vh_run **out) {
    if (!chain || !input || !out || flags & ~(VH_RUN_SKIP_SAVES | VH_RUN_OMIT_IMAGES))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a run needs a chain, an input, known flags and a place to be returned");
    VH_TRY(vh_run_create(context, chain, input, flags, out));
    (*out)->memory = vh_choose_memory(context, input, &(*out)->plan->total);
    (*out)->input_memory = input->memory;
    vh_run_take_input(*out, vh_image_retain(input));
    return VH_OK;
}

/* Slots that hold an image follow it to its new memory, so that it is uploaded only once. */
static void follow_move(vh_run *run, const vh_image *from, const vh_image *to) {
    for (size_t index = 0; from != to && index <= run->stages_done; index++) {
        if (run->slots[index].image == from) {
            vh_image_free(run->slots[index].image);
            run->slots[index].image = vh_image_retain(to);
        }
    }
}

/* The images are uploaded again when a step needs them and there is room. */
static vh_status evict_images(void *user) {
    vh_run *run = user;
    for (size_t index = 0; index <= run->stages_done; index++)
        VH_TRY(vh_image_evict(run->context, run->slots[index].image));
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        VH_TRY(vh_image_evict(run->context, run->arguments[index]));
    VH_TRY(vh_image_evict(run->context, run->shown.reference));
    VH_TRY(vh_image_evict(run->context, run->shown.scans[VH_SCAN_MEASURED]));
    return vh_image_evict(run->context, run->current);
}

bool vh_run_does_next_too(const vh_run *run) {
    return run->stages_done + 1 < run->length && run->plan->slots[run->stages_done + 2].is_fused;
}

static vh_status execute(vh_run *run, const vh_stage *stage) {
    vh_context *context = run->context;
    vh_any_options options = stage->options;
    const char *paths[VH_MAX_OPTIONS];
    vh_stage_bind(stage, (const vh_image *const *)run->arguments, &options, paths);
    if (vh_run_does_next_too(run))
        stage->step->fuse(&options, stage[1].step);
    const bool makes_result = vh_made_at(run->chain, run->length) == run->stages_done + 1;
    vh_execution execution = {.step = stage->step,
                              .options = &options,
                              .paths = paths,
                              .gaussian = run->gaussian,
                              .memory = run->memory,
                              .input = vh_image_retain(run->current),
                              .into = run->into,
                              .may_pack = run->flags & VH_RUN_OMIT_IMAGES &&
                                          !run->plan->slots[run->stages_done + 1].needs_voxels,
                              .may_share = !makes_result,
                              .for_host = run->for_host,
                              .outputs = run->flags & VH_RUN_SKIP_SAVES ? NULL : &run->outputs};
    context->task = stage->step->info.name;
    context->origin = stage->origin;
    context->evict_images = evict_images;
    context->evict_user = run;
    const vh_status status = vh_step_run(context, &execution);
    run->gaussian = NULL;
    context->origin = NULL;
    context->evict_images = NULL;
    run->memory = execution.memory;
    if (status != VH_OK) {
        vh_image_free(execution.input);
        return status;
    }
    if (execution.input != run->current)
        execution.input->is_private = true;
    follow_move(run, run->current, execution.input);
    vh_image_free(run->current);
    run->current = execution.result ? execution.result : execution.input;
    if (execution.result) {
        const vh_slot_plan *planned = &run->plan->slots[run->stages_done + 1];
        if (planned->step.joins_volumes) /* The chain's names are those of the classes. */
            vh_image_copy_label_names(execution.result, &planned->grid);
        execution.result->is_private = execution.result != run->into;
        vh_image_free(execution.input);
    }
    return VH_OK;
}

static vh_status compute(vh_run *run, const vh_stage *stage) {
    const vh_step *step = stage->step;
    vh_status status = VH_OK;
    for (size_t index = 0; status == VH_OK && index < step->option_count; index++)
        if (stage->sources[index].given)
            status = fetch(run, stage, index, &run->arguments[index]);
    if (status == VH_OK)
        status = execute(run, stage);
    if (status == VH_OK)
        vh_run_keep_shown(run);
    else
        vh_prefix_error(run->context, "%s", step->info.name);
    for (size_t index = 0; index < step->option_count; index++) {
        vh_image_free(run->arguments[index]);
        run->arguments[index] = NULL;
    }
    return status;
}

static vh_status recall(vh_run *run, const vh_stage *stage) {
    vh_image_free(run->current);
    run->current = NULL;
    const double start = vh_now_ms();
    VH_TRY(fetch(run, stage, 0, &run->current));
    if (vh_source_is_slot(stage->sources))
        return VH_OK;
    run->context->report.compute_ms = vh_now_ms() - start;
    vh_run_keep_shown(run);
    return VH_OK;
}

static vh_status write_file(vh_run *run, const vh_stage *stage) {
    vh_context *context = run->context;
    const vh_writing writing = {&run->outputs, stage->operand, &stage->options, run->current, run};
    const double start = vh_now_ms();
    const vh_status status = stage->step->write(context, &writing);
    context->report.compute_ms = vh_now_ms() - start - context->report.download_ms;
    return status;
}

bool vh_run_needs_whole(const vh_run *run, size_t slot, size_t streamed) {
    const vh_stage *stages = run->chain->stages;
    if (run->slots[slot].uses_left > 0 || (slot == 0 && run->chain->has_preview))
        return true;
    if (slot < run->length)
        return slot == streamed && stages[slot].step->info.kind != VH_STEP_RECALL;
    const vh_slot_plan *made = &run->plan->slots[vh_made_at(run->chain, slot)];
    const bool is_uncounted = made->grid.content != VH_CONTENT_VALUES && !made->step.counts_voxels;
    return slot == 0 || !stages[slot - 1].step->stores_image ||
           (run->flags & VH_RUN_KEEP_MASK && is_uncounted);
}

/* The stage was run while the input was read. */
static vh_status replay(vh_run *run, const vh_stage *stage) {
    vh_streamed_stage *outcome = &run->streamed.stages[run->stages_done];
    if (stage->step->info.kind == VH_STEP_IMAGE) {
        vh_image_free(run->current);
        run->current = outcome->image;
        outcome->image = NULL;
    }
    return vh_deferred_emit(run->context, &outcome->deferred);
}

static vh_status run_stage(vh_run *run, const vh_stage *stage) {
    vh_context *context = run->context;
    if (run->stages_done < run->streamed.length)
        return replay(run, stage);
    VH_TRY(
        vh_report_begin(context, stage->step->info.name, run->current ? run->current->size[3] : 1));
    context->report.device = run->memory == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU;
    const vh_slot_plan *planned = &run->plan->slots[run->stages_done + 1];
    if (planned->is_deferred && run->flags & VH_RUN_OMIT_IMAGES) {
        run->gaussian = (const vh_gaussian_options *)&stage->options;
        return VH_OK;
    }
    if (vh_step_computes(stage->step))
        return planned->is_fused ? VH_OK : compute(run, stage);
    switch (stage->step->info.kind) {
    case VH_STEP_RECALL:
        return recall(run, stage);
    case VH_STEP_WRITE:
        return run->flags & VH_RUN_SKIP_SAVES ? VH_OK : write_file(run, stage);
    default:
        return VH_OK;
    }
}

vh_status vh_run_advance(vh_run *run) {
    if (run->ended || run->stages_done == run->length)
        return vh_fail(run->context, VH_ERROR_ARGUMENT, "the run has already ended");
    run->ended = true;
    const vh_stage *stage = &run->chain->stages[run->stages_done];
    VH_TRY(vh_locate_error(run->context, stage, run_stage(run, stage)));
    run->stages_done++;
    keep_current(run);
    run->ended = false;
    return VH_OK;
}

const vh_image *vh_run_image(const vh_run *run) {
    return run->gaussian || (run->current && run->current->is_packed) ? NULL : run->current;
}

void vh_streamed_clear(vh_streamed *streamed) {
    while (streamed->length > 0) {
        vh_streamed_stage *outcome = &streamed->stages[--streamed->length];
        vh_deferred_clear(&outcome->deferred);
        vh_image_free(outcome->image);
        outcome->image = NULL;
    }
}

void vh_run_free(vh_run *run) {
    if (!run)
        return;
    vh_outputs_discard(&run->outputs);
    for (vh_slot *slot = run->slots; slot <= run->slots + run->length; slot++) {
        vh_image_free(slot->image);
        for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
            vh_image_free(slot->files[index]);
    }
    vh_image_free(run->current);
    vh_shown_clear(&run->shown);
    vh_image_free(run->into);
    vh_streamed_clear(&run->streamed);
    vh_chain_plan_free(run->plan);
    free(run);
}
