/* Each stage hands the next only slices that are final, so every voxel is counted once and one
 * filter's halo does not widen another's. All of it happens on the calling thread. */
#include "chain/streaming/stream.h"

#include "chain/streaming/slices.h"
#include "core/unrounded.h"
#include "io/output/writer.h"

#include <stdlib.h>

/* What a stage holds between slabs. */
typedef struct stage_state {
    int64_t received; /* slices */
    vh_image *window; /* a filter's input: its halo, then what has come since it last ran */
    int64_t held;     /* slices in the window */
    vh_image *result; /* room for its output */
    vh_writer writer;
    vh_image **whole; /* where to gather the slabs that come to it, or NULL */
} stage_state;

typedef struct stream {
    vh_run *run;
    vh_context *context;
    const vh_stream_input *input;
    vh_read_ahead *ahead;
    vh_deferred_report *reading;
    vh_type type; /* of the first slab */
    vh_content content;
    bool lost_digits;
    vh_stream_plan plan;
    stage_state states[VH_MAX_STREAMED + 1]; /* the last one only gathers */
    vh_image *whole_input;
    int threads;
    vh_progress_fn progress;
    void *progress_user;
    int64_t slices_read;
} stream;

static vh_status deliver(stream *flow, size_t index, const vh_image *slab);

static int64_t all_slices(const stream *flow) {
    return flow->input->grid->size[2];
}

static bool relay_progress(void *user, const char *task, double done) {
    const stream *flow = user;
    return flow->progress(flow->progress_user, task,
                          (double)flow->slices_read / (double)all_slices(flow));
}

/* The reader is one of the threads, unless this work would still go on long after it has ended. */
static void share_threads(const stream *flow, double work_ms) {
    const double reading_ms = flow->input->read_ms * vh_read_ahead_unread(flow->ahead);
    flow->context->threads = flow->threads - (reading_ms > work_ms);
}

static vh_status begin_task(const stream *flow, vh_deferred_report *deferred, double work_ms) {
    share_threads(flow, work_ms);
    vh_context_set_notes(flow->context, flow->context->note ? vh_deferred_add_note : NULL,
                         deferred);
    VH_TRY(vh_report_begin(flow->context, deferred->report.step, 1));
    flow->context->report.device = deferred->report.device;
    return VH_OK;
}

static vh_deferred_report *report_of(const stream *flow, size_t index) {
    return &flow->run->streamed.stages[index].deferred;
}

static vh_status run_step(const stream *flow, size_t index, const vh_image *slab, vh_image **out) {
    vh_context *context = flow->context;
    const vh_stage *stage = &flow->run->chain->stages[index];
    const int64_t slices = slab->size[2];
    VH_TRY(begin_task(flow, report_of(flow, index),
                      flow->plan.stages[index].slice_ms * (double)slices));
    vh_execution execution = {
        .step = stage->step, .options = &stage->options, .memory = flow->run->memory};
    VH_TRY(vh_slices_view(context, flow->states[index].result, 0, slices, &execution.into));
    execution.input = vh_image_retain(slab);
    context->origin = stage->origin;
    const vh_status status = vh_step_run(context, &execution);
    context->origin = NULL;
    flow->run->memory = execution.memory;
    *out = execution.result;
    vh_image_free(execution.input);
    vh_image_free(execution.into);
    if (status == VH_OK)
        vh_deferred_add(report_of(flow, index), &context->report);
    else
        vh_prefix_error(context, "%s", stage->step->info.name);
    return vh_locate_error(context, stage, status);
}

/* NOLINTBEGIN(misc-no-recursion): a slab passes at most VH_MAX_STREAMED stages. */

/* Delivers the result without its first `lead` and last `trail` slices. */
static vh_status compute(stream *flow, size_t index, const vh_image *slab, int64_t lead,
                         int64_t trail) {
    vh_image *result, *final = NULL;
    VH_TRY(run_step(flow, index, slab, &result));
    vh_status status =
        vh_slices_view(flow->context, result, lead, result->size[2] - lead - trail, &final);
    if (status == VH_OK)
        status = deliver(flow, index + 1, final);
    vh_image_free(final);
    vh_image_free(result);
    return status;
}

/* A window is always longer than the halo, so the border and the kernel are those of the whole. */
static vh_status empty_window(stream *flow, size_t index) {
    stage_state *at = &flow->states[index];
    const int64_t halo = flow->plan.stages[index].halo;
    const bool is_first = at->received == at->held, is_last = at->received == all_slices(flow);
    vh_image *slab;
    VH_TRY(vh_slices_view(flow->context, at->window, 0, at->held, &slab));
    const vh_status status = compute(flow, index, slab, is_first ? 0 : halo, is_last ? 0 : halo);
    vh_image_free(slab);
    if (status != VH_OK || is_last)
        return status;
    const int64_t kept_from = at->held - 2 * halo;
    at->held = 2 * halo;
    return vh_slices_copy(flow->context, at->window, 0, at->window, kept_from, at->held);
}

static vh_status fill_window(stream *flow, size_t index, const vh_image *slab) {
    stage_state *at = &flow->states[index];
    const int64_t room = flow->plan.stages[index].most_slices;
    if (!at->window)
        VH_TRY(vh_slices_create(flow->context, slab, slab->type, room, slab->memory, &at->window));
    for (int64_t taken = 0; taken < slab->size[2];) {
        const int64_t count = vh_min(slab->size[2] - taken, room - at->held);
        VH_TRY(vh_slices_copy(flow->context, at->window, at->held, slab, taken, count));
        taken += count;
        at->held += count;
        at->received += count;
        if (at->held == room || at->received == all_slices(flow))
            VH_TRY(empty_window(flow, index));
    }
    return VH_OK;
}

static vh_status write_slab(stream *flow, size_t index, const vh_image *slab) {
    vh_context *context = flow->context;
    stage_state *at = &flow->states[index];
    VH_TRY(begin_task(flow, report_of(flow, index), 0));
    context->task = "write";
    const double start = vh_now_ms();
    vh_image *on_host;
    VH_TRY(vh_image_place(context, slab, VH_MEMORY_HOST, &on_host));
    const vh_status status = vh_writer_add_voxels(&at->writer, on_host);
    vh_image_free(on_host);
    context->report.compute_ms = vh_now_ms() - start - context->report.download_ms;
    vh_deferred_add(report_of(flow, index), &context->report);
    return vh_locate_error(context, &flow->run->chain->stages[index], status);
}

/* The whole image stays where its slabs are, if there is room. */
static vh_status gather(const stream *flow, const stage_state *at, const vh_image *slab) {
    if (!*at->whole) {
        const int64_t slices = all_slices(flow);
        if (vh_slices_create(flow->context, slab, slab->type, slices, slab->memory, at->whole) !=
            VH_OK)
            VH_TRY(vh_slices_create(flow->context, slab, slab->type, slices, VH_MEMORY_HOST,
                                    at->whole));
        (*at->whole)->is_private = true;
    }
    return vh_slices_copy(flow->context, *at->whole, at->received, slab, 0, slab->size[2]);
}

static vh_status deliver(stream *flow, size_t index, const vh_image *slab) {
    stage_state *at = &flow->states[index];
    if (at->whole)
        VH_TRY(gather(flow, at, slab));
    if (index < flow->plan.length && flow->plan.stages[index].halo > 0)
        return fill_window(flow, index, slab);
    at->received += slab->size[2];
    if (index == flow->plan.length)
        return VH_OK;
    if (at->result)
        return compute(flow, index, slab, 0, 0);
    if (at->writer.file)
        VH_TRY(write_slab(flow, index, slab));
    return deliver(flow, index + 1, slab);
}

/* NOLINTEND(misc-no-recursion) */

static vh_status open_stage(stream *flow, size_t index, vh_image *grid) {
    vh_run *run = flow->run;
    const vh_stage *stage = &run->chain->stages[index];
    const vh_stream_stage *planned = &flow->plan.stages[index];
    stage_state *at = &flow->states[index];
    report_of(flow, index)->report =
        (vh_report){.step = stage->step->info.name,
                    .device = run->memory == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU};
    grid->type = run->plan->slots[index + 1].grid.type;
    grid->content = run->plan->slots[index + 1].grid.content;
    grid->label_names = run->plan->slots[index + 1].grid.label_names;
    if (stage->step->info.kind == VH_STEP_IMAGE) {
        grid->metadata = NULL;
        grid->unrounded = NULL;
        return vh_slices_create(flow->context, grid, grid->type, planned->most_slices, run->memory,
                                &at->result);
    }
    if (!stage->step->stores_image || run->flags & VH_RUN_SKIP_SAVES)
        return VH_OK;
    return vh_locate_error(
        flow->context, stage,
        vh_outputs_begin(flow->context, &run->outputs, grid, stage->operand, &at->writer));
}

/* `as` and `save` keep the image, so it is gathered once, where it is made. */
static void choose_what_to_gather(stream *flow) {
    vh_run *run = flow->run;
    for (size_t slot = 0; slot <= flow->plan.length; slot++) {
        const size_t made_at = vh_made_at(run->chain, slot);
        if (vh_run_needs_whole(run, slot, flow->plan.length))
            flow->states[made_at].whole =
                made_at > 0 ? &run->streamed.stages[made_at - 1].image : &flow->whole_input;
    }
}

/* The values of a scaled file decide its type, which the header may not have shown. */
static vh_status update_plan(vh_run *run, const vh_image *first) {
    vh_image grid = run->plan->slots[0].grid;
    if (grid.type == first->type && grid.content == first->content)
        return VH_OK;
    grid.type = first->type;
    grid.content = first->content;
    vh_chain_plan *plan;
    VH_TRY(vh_plan_chain(run->context, run->chain, &grid, &plan));
    vh_chain_plan_free(run->plan);
    run->plan = plan;
    return VH_OK;
}

static vh_status open_stages(stream *flow, const vh_image *first) {
    vh_image grid = vh_grid_like(first);
    grid.size[2] = all_slices(flow);
    grid.metadata = flow->input->grid->metadata;
    grid.unrounded = first->unrounded;
    vh_stream_input input = *flow->input;
    input.grid = &grid;
    flow->context->threads = flow->threads;
    VH_TRY(update_plan(flow->run, first));
    vh_plan_stream(flow->run, &input, &flow->plan);
    flow->run->streamed.length = flow->plan.length;
    choose_what_to_gather(flow);
    for (size_t index = 0; index < flow->plan.length; index++)
        VH_TRY(open_stage(flow, index, &grid));
    return VH_OK;
}

static vh_status next_slab(stream *flow, vh_image **slab) {
    VH_TRY(begin_task(flow, flow->reading, 0));
    const double start = vh_now_ms();
    VH_TRY(vh_read_ahead_next(flow->ahead, slab));
    vh_label_names_assign(&(*slab)->label_names, flow->input->grid->label_names);
    flow->slices_read += (*slab)->size[2];
    flow->context->report.compute_ms = vh_now_ms() - start;
    return vh_deferred_add_reading(flow->context, flow->reading, *slab);
}

static vh_status accept_slab(stream *flow, const vh_image *slab) {
    if (flow->states[0].received == 0) {
        flow->type = slab->type;
        flow->content = slab->content;
        flow->lost_digits = vh_image_lost_digits(slab);
        VH_TRY(open_stages(flow, slab));
    }
    /* Stored digits reach only the files that began as float64, and no gathered image. */
    const bool drops_digits = flow->input->use == VH_INPUT_MEASURED
                                  ? slab->unrounded != NULL
                                  : flow->input->use == VH_INPUT_PASSED_ON &&
                                        vh_image_lost_digits(slab) &&
                                        (!flow->lost_digits || flow->states[0].whole);
    const bool as_planned =
        slab->type == flow->type && slab->content == flow->content && !drops_digits;
    return as_planned ? deliver(flow, 0, slab) : VH_RETRY_WHOLE;
}

static vh_status deliver_all(stream *flow) {
    vh_status status = VH_OK;
    while (status == VH_OK && flow->slices_read < all_slices(flow)) {
        vh_image *slab = NULL;
        status = next_slab(flow, &slab);
        if (status == VH_OK)
            status = accept_slab(flow, slab);
        vh_image_free(slab);
    }
    return status;
}

vh_status vh_stream(vh_run *run, const vh_stream_input *input, vh_read_ahead *ahead,
                    vh_deferred_report *reading) {
    vh_context *context = run->context;
    stream flow = {.run = run,
                   .context = context,
                   .input = input,
                   .ahead = ahead,
                   .reading = reading,
                   .threads = context->threads,
                   .progress = context->progress,
                   .progress_user = context->progress_user};
    const vh_memory memory = run->memory;
    void *note_user = context->note_user;
    const vh_note_fn note = context->note;
    vh_context_set_progress(context, flow.progress ? relay_progress : NULL, &flow);
    const vh_status status = deliver_all(&flow);
    vh_context_set_progress(context, flow.progress, flow.progress_user);
    vh_context_set_notes(context, note, note_user);
    context->threads = flow.threads;

    for (size_t index = 0; index < flow.plan.length; index++) {
        vh_image_free(flow.states[index].window);
        vh_image_free(flow.states[index].result);
        vh_writer_free(&flow.states[index].writer);
    }
    if (status != VH_OK) {
        vh_image_free(flow.whole_input);
        vh_streamed_clear(&run->streamed);
        vh_outputs_discard(&run->outputs);
        run->memory = memory;
    } else if (flow.whole_input) {
        memcpy(flow.whole_input->format, input->grid->format, sizeof input->grid->format);
        flow.whole_input->metadata = vh_metadata_retain(input->grid->metadata);
        vh_run_take_input(run, flow.whole_input);
    }
    return status;
}
