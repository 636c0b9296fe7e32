/* Runs a chain, keeping images where the work is and only while a later stage needs them. */
#include "chain/run.h"

#include "chain/hounsfield.h"
#include "chain/preview.h"
#include "core/gpu.h"

#include <stdlib.h>

static bool has_preview(const vh_chain *chain) {
    for (size_t index = 0; index < chain->length; index++)
        if (chain->stages[index].step == &vh_step_preview)
            return true;
    return false;
}

static void keep_current(vh_run *run) {
    vh_slot *kept = &run->slots[run->stages_done];
    if (kept->uses_left > 0)
        kept->image = vh_image_retain(run->current);
}

/* Keeps a file's image for the next later stage that names the file. */
static void keep_file(vh_run *run, const char *path, const vh_image *image) {
    for (size_t stage = run->stages_done + 1; stage < run->length; stage++) {
        for (size_t index = 0; index < VH_MAX_OPTIONS; index++) {
            const char *named = run->chain->stages[stage].sources[index].path;
            if (named && strcmp(named, path) == 0 && !run->slots[stage].files[index]) {
                run->slots[stage].files[index] = vh_image_retain(image);
                return;
            }
        }
    }
}

static vh_status fetch_file(vh_run *run, size_t option, const char *path, vh_image **out) {
    vh_image **kept = &run->slots[run->stages_done].files[option];
    if (*kept)
        *out = *kept;
    else
        VH_TRY(vh_read_argument(run->context, path, run->volume, vh_read, out));
    *kept = NULL;
    keep_file(run, path, *out);
    return VH_OK;
}

/* A reference to the image of that option; the last use takes the slot's own. */
static vh_status fetch(vh_run *run, const vh_stage *stage, size_t option, vh_image **out) {
    const vh_source *source = &stage->sources[option];
    if (source->path)
        return fetch_file(run, option, source->path, out);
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
    vh_run *run = calloc(1, sizeof *run + (chain->length + 1) * sizeof(vh_slot));
    if (!run)
        return vh_fail_memory(context);
    run->context = context;
    run->chain = chain;
    run->length = chain->length;
    run->volumes = grid->size[3];
    run->volume = grid->file_volume;
    run->flags = flags;
    for (size_t stage = 0; stage < chain->length; stage++)
        for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
            if (vh_source_is_slot(&chain->stages[stage].sources[index]))
                run->slots[chain->stages[stage].sources[index].slot].uses_left++;
    *out = run;
    return VH_OK;
}

void vh_run_take_input(vh_run *run, vh_image *input) {
    run->current = input;
    run->backdrop = has_preview(run->chain) ? vh_image_retain(input) : NULL;
    keep_current(run);
}

vh_status vh_run_start(vh_context *context, const vh_chain *chain, const vh_image *input,
                       unsigned flags, vh_run **out) {
    if (!chain || !input || !out || flags & ~VH_RUN_SKIP_SAVES)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a run needs a chain, an input, known flags and a place to be returned");
    vh_plan total;
    VH_TRY(vh_chain_plan(context, chain, input, &total));
    VH_TRY(vh_run_create(context, chain, input, flags, out));
    (*out)->memory = vh_choose_memory(context, input, &total);
    (*out)->home = input->memory;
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

/* They go back up when a step needs them and has room. */
static vh_status vacate_gpu(void *user) {
    vh_run *run = user;
    for (size_t index = 0; index <= run->stages_done; index++)
        VH_TRY(vh_image_vacate_gpu(run->context, run->slots[index].image));
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        VH_TRY(vh_image_vacate_gpu(run->context, run->arguments[index]));
    return vh_image_vacate_gpu(run->context, run->current);
}

static vh_status compute(vh_run *run, const vh_stage *stage) {
    const vh_step *step = stage->step;
    vh_any_options options = stage->options;
    vh_image **arguments = run->arguments;
    vh_status status = VH_OK;
    for (size_t index = 0; status == VH_OK && index < step->option_count; index++) {
        if (stage->sources[index].given) {
            status = fetch(run, stage, index, &arguments[index]);
            *vh_option_image(&step->options[index], &options) = arguments[index];
        }
    }
    run->context->task = step->info.name;
    run->context->origin = stage->origin;
    run->context->vacate_gpu = vacate_gpu;
    run->context->vacate_user = run;
    vh_image *input = vh_image_retain(run->current);
    vh_image *result = NULL;
    if (status == VH_OK)
        status =
            vh_step_run(run->context, step, &options, &run->memory, &input, run->into, &result);
    run->context->origin = NULL;
    run->context->vacate_gpu = NULL;
    if (status == VH_OK) {
        if (input != run->current)
            input->is_private = true;
        result->is_private = result != run->into;
        follow_move(run, run->current, input);
        vh_image_free(run->current);
        run->current = result;
    } else {
        vh_prefix_error(run->context, "%s", step->info.name);
    }
    vh_image_free(input);
    for (size_t index = 0; index < step->option_count; index++) {
        vh_image_free(arguments[index]);
        arguments[index] = NULL;
    }
    return status;
}

static bool begins_built_in(const vh_run *run, size_t index) {
    const vh_stage *stage = &run->chain->stages[index], *first = stage;
    if (!stage->built_in)
        return false;
    while (first > run->chain->stages && first[-1].built_in == stage->built_in)
        first--;
    /* A recipe may follow itself. */
    return stage->step == first->step && strcmp(stage->origin, first->origin) == 0;
}

bool vh_run_needs_whole(const vh_run *run, size_t slot, size_t streamed) {
    const vh_stage *stages = run->chain->stages;
    if (run->slots[slot].uses_left > 0 || (slot == 0 && has_preview(run->chain)))
        return true;
    if (slot == run->length)
        return slot == 0 || stages[slot - 1].step != &vh_step_save;
    return begins_built_in(run, slot) || (slot == streamed && stages[slot].step != &vh_step_use);
}

static vh_status check_units(vh_run *run, const vh_stage *stage) {
    vh_context *context = run->context;
    if (!begins_built_in(run, run->stages_done))
        return VH_OK;
    /* The caller's stream may still be filling a host image. */
    if (run->memory == VH_MEMORY_CUDA && run->current->memory == VH_MEMORY_HOST) {
        VH_TRY(vh_gpu_start(context));
        VH_TRY(vh_gpu_wait(context));
    }
    const char *name = stage->built_in->name;
    const vh_status status = vh_require_hounsfield(context, run->current, name);
    if (status != VH_ERROR_MEMORY || vacate_gpu(run) != VH_OK)
        return status;
    return vh_require_hounsfield(context, run->current, name);
}

static vh_status recall(vh_run *run, const vh_stage *stage) {
    vh_outcome *outcome = &run->streamed.outcomes[run->stages_done];
    if (stage->step->run) {
        vh_image_free(run->current);
        run->current = outcome->image;
        outcome->image = NULL;
    }
    return vh_record_tell(run->context, &outcome->record);
}

static vh_status run_stage(vh_run *run, const vh_stage *stage) {
    vh_context *context = run->context;
    VH_TRY(check_units(run, stage));
    if (run->stages_done < run->streamed.length)
        return recall(run, stage);
    VH_TRY(vh_report_begin(context, stage->step->info.name, run->volumes));
    context->report.device = run->memory == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU;
    if (stage->step->run)
        return compute(run, stage);
    if (stage->step == &vh_step_use) {
        vh_image_free(run->current);
        return fetch(run, stage, 0, &run->current);
    }
    if (run->flags & VH_RUN_SKIP_SAVES)
        return VH_OK;
    if (stage->step == &vh_step_preview) {
        /* The input is shown once, also if the current image is its copy on the GPU. */
        const bool is_input = vh_slot_holds_input(run->chain, run->stages_done);
        return vh_run_preview(context, &run->outputs, stage, run->backdrop,
                              is_input ? run->backdrop : run->current);
    }
    if (stage->step != &vh_step_save)
        return VH_OK;
    const double start = vh_now_ms();
    VH_TRY(vh_outputs_add(context, &run->outputs, run->current, stage->operand));
    context->report.compute_ms = vh_now_ms() - start - context->report.download_ms;
    return VH_OK;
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

vh_status vh_run_commit(vh_run *run) {
    VH_TRY(vh_progress(run->context, 1));
    const double start = vh_now_ms();
    VH_TRY(vh_outputs_commit(run->context, &run->outputs));
    if (run->length > 0 && run->chain->stages[run->length - 1].step == &vh_step_save)
        run->context->report.compute_ms += vh_now_ms() - start;
    return VH_OK;
}

vh_status vh_run_step(vh_run *run) {
    VH_TRY(vh_run_advance(run));
    return run->stages_done == run->length ? vh_run_commit(run) : VH_OK;
}

const vh_image *vh_run_image(const vh_run *run) {
    return run->current;
}

void vh_streamed_clear(vh_streamed *streamed) {
    while (streamed->length > 0) {
        vh_outcome *outcome = &streamed->outcomes[--streamed->length];
        vh_record_clear(&outcome->record);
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
    vh_image_free(run->backdrop);
    vh_image_free(run->into);
    vh_streamed_clear(&run->streamed);
    free(run);
}
