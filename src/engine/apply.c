/* Runs any step: moves its images to the chosen device, and loops over the volumes. */
#include "core/gpu.h"
#include "core/memory.h"
#include "engine/arguments.h"
#include "engine/device_choice.h"
#include "engine/job.h"
#include "engine/route.h"
#include "io/files.h"
#include "kernels/placement.h"

#include <inttypes.h>

/* The state of one attempt on one back end. It holds a reference to each image. */
typedef struct attempt {
    vh_execution *execution;
    vh_plan plan;
    vh_image *placed;   /* the input, in the back end's memory */
    vh_image *measured; /* the input on the plan's grid, for a step that gives a table */
    vh_image *arguments[VH_MAX_OPTIONS];
    vh_image *result;
    vh_label_names *result_names;
} attempt;

/* A clock that excludes the time of transfers. */
static double working_ms(const vh_context *context) {
    return vh_now_ms() - context->report.upload_ms - context->report.download_ms;
}

/* This runs after a failure too, since queued kernels may still write to the caller's memory. */
static vh_status finish_work(const vh_job *job, const vh_block *mark, double start,
                             vh_status status) {
    vh_context *context = job->context;
    const vh_status waited = job->backend->memory == VH_MEMORY_CUDA ? vh_gpu_wait(context) : VH_OK;
    vh_scratch_release(context, mark);
    vh_progress_part(context, 0, 1);
    context->report.compute_ms += working_ms(context) - start;
    return status == VH_OK ? waited : status;
}

static vh_status run_volumes(vh_job *job, vh_image *result) {
    vh_context *context = job->context;
    job->packed_result = result && result->is_packed ? result : NULL;
    for (job->volume = 0; job->volume < job->volumes; job->volume++) {
        const vh_block *mark = context->scratch;
        const double start = working_ms(context);
        job->in = vh_job_volume(job, job->image);
        if (result)
            job->out = vh_job_volume(job, result);
        vh_status status = vh_progress(context, (double)job->volume / (double)job->volumes);
        status = finish_work(job, mark, start, status == VH_OK ? job->step->run(job) : status);
        if (status == VH_ERROR_DATA && job->volumes > 1)
            vh_prefix_error(context, "volume %" PRId64, job->volume);
        VH_TRY(status);
    }
    return VH_OK;
}

static bool overlaps_an_input(const vh_execution *execution, const vh_image *output) {
    bool overlaps = vh_images_overlap(output, execution->input);
    for (size_t index = 0; index < execution->step->option_count; index++) {
        const vh_option *option = &execution->step->options[index];
        const vh_image **image = vh_option_image(option, execution->options);
        overlaps |= image && *image && option->info.role != VH_ROLE_GRID_ONLY &&
                    vh_images_overlap(output, *image);
    }
    return overlaps;
}

static int64_t job_count(const attempt *work) {
    return work->plan.joins_volumes ? 1 : work->execution->input->size[3];
}

static bool shares_voxels(const attempt *work) {
    return work->execution->may_share && work->plan.only_moves &&
           vh_change_is_identity(&work->plan.grid, work->execution->input->size);
}

static vh_status create_result(vh_context *context, attempt *work, vh_memory memory) {
    const vh_execution *execution = work->execution;
    if (shares_voxels(work))
        return vh_image_share_voxels(context, work->placed, &work->result);
    const int64_t *size = work->plan.grid.size;
    const vh_image shape = {.type = work->plan.type,
                            .is_packed = execution->may_pack && work->plan.writes_bits,
                            .size = {size[0], size[1], size[2], job_count(work)}};
    vh_image *into = execution->into;
    if (into)
        VH_TRY(vh_image_check_output(context, into, &shape));
    if (!into || !vh_image_is_in(context, into, memory) || overlaps_an_input(execution, into))
        return vh_image_create_like(context, &shape, memory, &work->result);
    work->result = vh_image_retain(into);
    return VH_OK;
}

static vh_status place_input(vh_context *context, attempt *work, vh_memory memory) {
    const vh_image *input = work->execution->input;
    VH_TRY(vh_image_place(context, input, memory, &work->placed));
    if (work->execution->step->info.kind != VH_STEP_TABLE)
        return VH_OK;
    vh_image grid = vh_grid_like(input);
    vh_change_grid(&grid, &work->plan.grid);
    return vh_image_reindex(context, work->placed, &grid, &work->plan.grid.map, 0, memory,
                            &work->measured);
}

static vh_status place_and_run(vh_context *context, const vh_backend *backend, attempt *work) {
    const vh_execution *execution = work->execution;
    const vh_step *step = execution->step;
    const bool makes_image = step->info.kind == VH_STEP_IMAGE;
    /* Allocate the result first if possible, so that a full GPU is detected before any upload. */
    if (makes_image && !work->plan.is_provisional && !shares_voxels(work))
        VH_TRY(create_result(context, work, backend->memory));
    VH_TRY(place_input(context, work, backend->memory));

    vh_any_options options;
    memcpy(&options, execution->options, *(const size_t *)execution->options);
    _Alignas(max_align_t) unsigned char state[VH_STATE_BYTES] = {0};
    vh_job job = {.context = context,
                  .backend = backend,
                  .step = step,
                  .options = &options,
                  .plan = &work->plan,
                  .image = work->measured ? work->measured : work->placed,
                  .given_image = execution->input,
                  .given_options = execution->options,
                  .state = state,
                  .volumes = job_count(work),
                  .gaussian = execution->gaussian,
                  .result_names = &work->result_names,
                  .outputs = execution->outputs};
    job.in = vh_job_volume(&job, job.image);
    if (step->table)
        VH_TRY(vh_report_begin_table(context, step->table));
    const vh_block *mark = context->scratch;
    const double start = working_ms(context);
    vh_status status = vh_place_arguments(&job, &options, work->arguments);
    if (status == VH_OK && step->prepare)
        status = step->prepare(&job, &work->plan);
    if (status != VH_OK || step->prepare)
        VH_TRY(finish_work(&job, mark, start, status));
    if (makes_image && !work->result)
        VH_TRY(create_result(context, work, backend->memory));
    return run_volumes(&job, work->result);
}

static vh_status try_backend(vh_context *context, const vh_backend *backend, void *planned) {
    attempt work = *(const attempt *)planned;
    vh_execution *execution = work.execution;
    context->report.result_count = 0;
    work.result_names = vh_label_names_retain(vh_planned_names(&work.plan, execution->input));
    const vh_status status = place_and_run(context, backend, &work);
    for (size_t index = 0; index < execution->step->option_count; index++)
        vh_image_free(work.arguments[index]);
    vh_image_free(work.measured);
    if (status == VH_OK && work.result)
        vh_label_names_assign(&work.result->label_names, work.result_names);
    vh_label_names_free(work.result_names);
    if (status != VH_OK) {
        vh_image_free(work.placed);
        vh_image_free(work.result);
        return status;
    }
    if (work.result) {
        const vh_image grid =
            vh_result_grid(context, execution->step, execution->options, &work.plan, work.placed);
        vh_image_forget_source(work.result);
        vh_image_forget_path(work.result);
        work.result->content = grid.content;
        work.result->encoding = grid.encoding;
        work.result->holds_components =
            work.plan.numbers_components ||
            (execution->step->changes_grid && work.placed->holds_components &&
             work.plan.content == VH_CONTENT_LABELS && !work.plan.joins_volumes);
        work.result->geometry = grid.geometry;
    }
    vh_image_free(execution->input);
    execution->input = work.placed;
    execution->result = work.result;
    return VH_OK;
}

/* With both images on the host, slabs let the upload, computation and download overlap. */
static bool prefers_slabs(const vh_context *context, const vh_execution *execution,
                          const vh_plan *plan) {
    const vh_image *input = execution->input, *into = execution->into;
    const size_t voxel_bytes = vh_type_size(input->type) + vh_type_size(plan->type);
    return plan->one_pass && input->memory == VH_MEMORY_HOST &&
           (into ? into->memory == VH_MEMORY_HOST : execution->for_host) &&
           vh_voxels_per_volume(input) * voxel_bytes > context->tuning.slab_bytes;
}

static vh_status run_planned(vh_context *context, vh_execution *execution, const vh_plan *plan) {
    vh_memory host = VH_MEMORY_HOST;
    const bool host_only = execution->step->host_only;
    /* The caller's stream may still be filling a host image. */
    if (host_only && execution->memory == VH_MEMORY_CUDA && context->gpu_started)
        VH_TRY(vh_gpu_wait(context));
    const vh_slab_use slabs = {
        prefers_slabs(context, execution, plan),
        plan->needs_whole
            ? (size_t)plan->whole_bytes * vh_image_voxel_count(execution->input) + (1 << 20)
            : 0};
    return vh_route(context, host_only ? &host : &execution->memory, slabs, try_backend,
                    &(attempt){.execution = execution, .plan = *plan});
}

vh_status vh_step_run(vh_context *context, vh_execution *execution) {
    vh_plan plan;
    VH_TRY(vh_step_plan(context, execution->step, execution->options, execution->paths,
                        execution->input, &plan));
    return run_planned(context, execution, &plan);
}

static vh_status call(vh_context *context, const vh_step *step, const vh_image *image,
                      const void *given, vh_image **out) {
    if (!image || (!out && step->info.kind == VH_STEP_IMAGE))
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and `out` must not be NULL");
    VH_TRY(vh_report_begin(context, step->info.name, image->size[3]));
    vh_any_options options;
    vh_plan plan;
    vh_step_defaults(step, &options);
    VH_TRY(vh_merge_options(context, given, &options, *(const size_t *)step->defaults));
    VH_TRY(vh_step_check(context, step, &options));
    VH_TRY(vh_step_plan(context, step, &options, NULL, image, &plan));
    vh_outputs outputs = {0};
    vh_execution execution = {.step = step,
                              .options = &options,
                              .input = (vh_image *)image,
                              .into = out ? *out : NULL,
                              .for_host = true,
                              .outputs = &outputs};
    if (execution.into && overlaps_an_input(&execution, execution.into))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the output overlaps an input; steps do not work in place");

    execution.memory = vh_choose_memory(context, image, &plan);
    vh_image_retain(image);
    vh_status status = run_planned(context, &execution, &plan);
    vh_image_free(execution.input);
    if (status == VH_OK)
        status = vh_outputs_commit(context, &outputs);
    else
        vh_outputs_discard(&outputs);
    if (status == VH_OK && out && !*out)
        status = vh_image_place(context, execution.result, image->memory, out);
    else if (status == VH_OK && out && execution.result != *out)
        status = vh_image_overwrite(context, *out, execution.result);
    vh_image_free(execution.result);
    return status;
}

vh_status vh_step_call(vh_context *context, const vh_step *step, const vh_image *image,
                       const void *options, vh_image **out) {
    const vh_status status = call(context, step, image, options, out);
    if (status != VH_OK)
        vh_prefix_error(context, "%s", step->info.name);
    return status;
}
