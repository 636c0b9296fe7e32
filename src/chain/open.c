/* Starts a run from a file: plans from the headers, then overlaps reading with what it can. */
#include "chain/gpu_start.h"
#include "chain/input.h"
#include "chain/label_names.h"
#include "chain/streaming/stream.h"
#include "core/gpu.h"
#include "core/unrounded.h"
#include "engine/device_choice.h"

/* A slab gives each thread enough to be worth waking for, and is made of huge pages. */
enum { SLAB_BYTES_PER_THREAD = 1 << 20, LEAST_SLAB_BYTES = 2 << 20, MOST_SLAB_BYTES = 16 << 20 };

typedef struct opening {
    vh_context *context;
    const char *path;
    vh_read_options options;
    bool sets_cuda;
    vh_input_use use;
    vh_gpu_startup startup;
    vh_image *grid;
    vh_voxel_file *file; /* NULL if the format reads the voxels itself */
    vh_deferred_report reading;
    vh_run *run;
    vh_progress_fn progress;
    void *progress_user;
} opening;

/* The notes wait, since the file may be read again from the start. */
static vh_status read_header(opening *work, const vh_chain *chain) {
    vh_context *context = work->context;
    const vh_note_fn note = context->note;
    void *note_user = context->note_user;
    vh_context_set_notes(context, vh_deferred_add_note, &work->reading);
    const vh_status status =
        vh_chain_read_header(context, chain, work->path, &work->options, &work->grid, &work->file);
    vh_context_set_notes(context, note, note_user);
    return status;
}

static bool saves_input(const vh_chain *chain, size_t index) {
    return chain->stages[index].step->stores_image && vh_made_at(chain, index) == 0;
}

static bool reads_stored_input(const vh_chain *chain, size_t index) {
    const vh_stage *stage = &chain->stages[index];
    bool takes_input = vh_made_at(chain, index) == 0;
    for (const vh_source *source = stage->sources; source < stage->sources + VH_MAX_OPTIONS;
         source++)
        takes_input |= vh_source_is_slot(source) && vh_made_at(chain, source->slot) == 0;
    return takes_input &&
           (stage->step->info.kind == VH_STEP_TABLE || stage->step->info.rounds_stored_values);
}

static vh_input_use find_input_use(const vh_chain *chain) {
    bool is_passed_on = vh_made_at(chain, chain->length) == 0;
    for (size_t index = 0; index < chain->length; index++) {
        if (reads_stored_input(chain, index))
            return VH_INPUT_MEASURED;
        is_passed_on |= saves_input(chain, index);
    }
    return is_passed_on ? VH_INPUT_PASSED_ON : VH_INPUT_COMPUTED_FROM;
}

/* No output has colour or more digits than float64, so the only copy of those would be lost. */
static vh_status check_conversions(const opening *work, const vh_chain *chain) {
    const vh_datatype *type = work->file ? work->file->stored.type : NULL;
    if (!type || (!type->is_colour && type->bytes <= (int)sizeof(double)))
        return VH_OK;
    for (size_t index = 0; index < chain->length; index++) {
        vh_path_overlap overlap = VH_OVERLAP_NONE;
        if (saves_input(chain, index))
            VH_TRY(vh_find_overlap(work->context, chain->stages[index].operand, work->path,
                                   VH_PATH_READ, &overlap));
        if (overlap == VH_OVERLAP_WHOLE)
            return vh_fail(work->context, VH_ERROR_DATA,
                           "%s: converting it onto itself would lose its %s; give the output "
                           "another name",
                           work->path, type->is_colour ? "colour" : "float128 digits");
    }
    return VH_OK;
}

static int64_t slab_bytes(const vh_context *context) {
    if (context->tuning.read_slab_bytes)
        return context->tuning.read_slab_bytes;
    const int64_t bytes = (int64_t)context->threads * SLAB_BYTES_PER_THREAD;
    return vh_max(LEAST_SLAB_BYTES, vh_min(bytes, MOST_SLAB_BYTES));
}

static vh_stream_input describe_input(const opening *work) {
    const vh_context *context = work->context;
    const vh_voxel_file *file = work->file;
    vh_stream_input input = {.grid = work->grid, .slices = work->grid->size[2], .use = work->use};
    input.read_ms = vh_estimate_read_ms(context, work->grid, file);
    if (!file)
        return input;
    input.reads_ahead = vh_can_read_ahead(context, file);
    if (work->grid->size[3] == 1 && vh_voxel_file_has_pieces(file))
        input.slices = vh_divide_up(slab_bytes(context), file->bytes / work->grid->size[2]);
    return input;
}

/* Returns whether to stream. Once this has chosen the GPU, only a failure to start it can keep the
 * run on the host. */
static bool choose_device(opening *work, const vh_stream_input *input) {
    vh_context *context = work->context;
    const bool has_slabs = input->slices < work->grid->size[2];
    vh_stream_plan on_cpu = {0};
    if (has_slabs)
        vh_plan_stream(work->run, input, &on_cpu);
    const vh_arrival arrival = {input->read_ms, input->reads_ahead ? on_cpu.cpu_ns : 0};
    if (!work->startup.begun &&
        (context->device == VH_DEVICE_CUDA ||
         (context->device == VH_DEVICE_AUTO &&
          vh_gpu_is_faster(context, work->grid, &work->run->plan->total, arrival))))
        vh_gpu_start_async(context, &work->startup);
    /* Slabs that are read on demand would have to wait for the GPU. */
    return has_slabs && (input->reads_ahead || (on_cpu.saves_memory && !work->startup.begun));
}

static vh_status await_gpu(opening *work) {
    vh_context *context = work->context;
    vh_gpu_start_join(&work->startup);
    if (work->sets_cuda)
        VH_TRY(vh_context_set_device(context, VH_DEVICE_CUDA, context->gpu));
    if (work->startup.begun && !work->startup.failed && vh_gpu_start(context) == VH_OK)
        work->run->memory = VH_MEMORY_CUDA;
    return VH_OK;
}

static vh_status read_slabs(opening *work, const vh_stream_input *input) {
    vh_read_ahead *ahead;
    vh_status status =
        vh_read_ahead_start(work->context, work->file, work->grid, input->slices, &ahead);
    if (status == VH_OK)
        status = await_gpu(work);
    if (status == VH_OK)
        status = vh_stream(work->run, input, ahead, &work->reading);
    vh_read_ahead_free(ahead);
    vh_image *shown = work->run->shown.scans[VH_SCAN_INPUT];
    if (status == VH_OK && shown && !shown->source_path) {
        shown->source_path = work->grid->source_path;
        work->grid->source_path = NULL;
    }
    if (status == VH_ERROR_FILE)
        vh_deferred_emit_notes(work->context, &work->reading);
    return status;
}

static bool should_continue(void *user, const char *task, double done) {
    const opening *work = user;
    return !(work->sets_cuda && work->startup.failed) &&
           (!work->progress || work->progress(work->progress_user, task, done));
}

static vh_status read_whole(opening *work) {
    vh_context *context = work->context;
    vh_deferred_clear(&work->reading);
    vh_image_forget_source(work->grid);
    const double start = vh_now_ms();
    vh_image *input;
    vh_context_set_progress(context, should_continue, work);
    const vh_status status = vh_read(context, work->path, &work->options, &input);
    vh_context_set_progress(context, work->progress, work->progress_user);
    VH_TRY(status);
    if (work->use == VH_INPUT_COMPUTED_FROM)
        vh_image_forget_source(input);
    else if (work->use == VH_INPUT_PASSED_ON && !vh_image_lost_digits(input))
        VH_TRY(vh_image_set_stored_values(context, input, NULL));
    input->part = work->grid->part;
    if (work->run->chain->label_names) /* The header has been given those that apply. */
        vh_label_names_assign(&input->label_names, work->grid->label_names);
    vh_run_take_input(work->run, input);
    VH_TRY(vh_report_begin(context, "read", 1));
    context->report.compute_ms = vh_now_ms() - start;
    VH_TRY(vh_deferred_add_reading(context, &work->reading, input));
    return await_gpu(work);
}

static vh_status open_run(opening *work, const vh_chain *chain, unsigned flags) {
    vh_context *context = work->context;
    VH_TRY(read_header(work, chain));
    VH_TRY(vh_run_create(context, chain, work->grid, flags, &work->run));
    vh_note_unused_names(context, chain, work->run->plan);
    if (!(flags & VH_RUN_SKIP_SAVES))
        VH_TRY(check_conversions(work, chain));
    work->use = find_input_use(chain);
    const vh_stream_input input = describe_input(work);
    const bool streams = choose_device(work, &input);
    const vh_status status = streams ? read_slabs(work, &input) : VH_RETRY_WHOLE;
    /* A whole image has more ways to cope with a lack of GPU memory. */
    VH_TRY(status == VH_RETRY_WHOLE || status == VH_ERROR_MEMORY ? read_whole(work) : status);
    return vh_deferred_emit(context, &work->reading);
}

vh_status vh_run_open(vh_context *context, const vh_chain *chain, const char *path,
                      const vh_read_options *options, unsigned flags, vh_run **out) {
    if (!out ||
        flags & ~(VH_RUN_SKIP_SAVES | VH_RUN_SET_CUDA | VH_RUN_KEEP_MASK | VH_RUN_OMIT_IMAGES))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a run needs known flags and a place to be returned");
    opening work = {.context = context,
                    .path = path,
                    .sets_cuda = flags & VH_RUN_SET_CUDA,
                    .reading = {.report = {.step = "read", .device = VH_DEVICE_CPU}},
                    .progress = context->progress,
                    .progress_user = context->progress_user};
    VH_TRY(vh_chain_reading(context, chain, path, options, &work.options));
    if (work.sets_cuda)
        vh_gpu_start_async(context, &work.startup);
    vh_status status = open_run(&work, chain, flags);
    if (status == VH_OK) {
        *out = work.run;
    } else {
        /* A missing GPU is the first thing to say, and may be why reading stopped. */
        vh_gpu_start_join(&work.startup);
        const vh_status started = work.sets_cuda ? vh_gpu_start(context) : VH_OK;
        status = started == VH_OK ? status : started;
        vh_run_free(work.run);
    }
    vh_deferred_clear(&work.reading);
    vh_voxel_file_close(work.file);
    vh_image_free(work.grid);
    return status;
}
