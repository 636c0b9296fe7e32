/* Runs any step: moves its images to where the work is, and walks the volumes. */
#include "core/gpu.h"
#include "core/grid.h"
#include "core/memory.h"
#include "engine/job.h"
#include "engine/route.h"

#include <inttypes.h>

/* A clock that stands still during transfers. */
static double working_ms(const vh_context *context) {
    return vh_now_ms() - context->report.upload_ms - context->report.download_ms;
}

vh_status vh_job_walk(vh_job *job, int64_t volumes, vh_status (*visit)(vh_job *job, void *shared),
                      void *shared) {
    vh_context *context = job->context;
    const vh_block *mark = context->scratch;
    const double start = working_ms(context);
    vh_status status = VH_OK;
    for (job->volume = 0; status == VH_OK && job->volume < volumes; job->volume++) {
        job->in = vh_job_volume(job, job->image);
        status = vh_progress(context, (double)job->volume / (double)volumes);
        if (status == VH_OK)
            status = visit(job, shared);
        /* Also after a failure: queued kernels may still be writing to the caller's memory. */
        const vh_status waited =
            job->backend->memory == VH_MEMORY_CUDA ? vh_gpu_wait(context) : VH_OK;
        status = status == VH_OK ? waited : status;
        vh_scratch_release(context, mark);
        if (status == VH_ERROR_DATA && volumes > 1)
            vh_prefix_error(context, "volume %" PRId64, job->volume);
    }
    context->report.compute_ms += working_ms(context) - start;
    return status;
}

typedef struct stepping {
    const vh_step *step;
    const void *options;
    vh_plan plan;
    bool only_reports; /* there is no result */
    vh_image *input, *into;
    vh_image *placed, *result; /* references, once an attempt has succeeded */
} stepping;

static vh_status run_volume(vh_job *job, void *shared) {
    const stepping *work = shared;
    if (work->result)
        job->out = vh_job_volume(job, work->result);
    return work->step->run(job);
}

/* The result comes first, so that a full GPU shows before anything is uploaded. */
static vh_status place_images(vh_context *context, stepping *work, vh_memory memory,
                              vh_any_options *options, vh_image **aligned) {
    if (work->into && vh_image_is_in(context, work->into, memory))
        work->result = vh_image_retain(work->into);
    else if (!work->only_reports)
        VH_TRY(
            vh_image_create(context, work->plan.type, 4, work->input->size, memory, &work->result));
    VH_TRY(vh_image_place(context, work->input, memory, &work->placed));
    for (size_t index = 0; index < work->step->option_count; index++) {
        const vh_image **argument = vh_option_image(&work->step->options[index], options);
        if (argument && *argument) {
            const vh_image *source = *argument == work->input ? work->placed : *argument;
            VH_TRY(vh_grid_align(context, work->placed, source, memory, &aligned[index]));
            *argument = aligned[index];
        }
    }
    return VH_OK;
}

static vh_status attempt_step(vh_context *context, const vh_backend *backend, void *shared) {
    stepping *work = shared;
    context->report.result_count = 0;
    vh_any_options options;
    memcpy(&options, work->options, *(const size_t *)work->options);
    vh_image *aligned[VH_MAX_OPTIONS] = {NULL};
    vh_status status = place_images(context, work, backend->memory, &options, aligned);
    if (status == VH_OK) {
        vh_job job = {.context = context,
                      .backend = backend,
                      .step = work->step,
                      .options = &options,
                      .plan = &work->plan,
                      .image = work->placed};
        status = vh_job_walk(&job, work->placed->size[3], run_volume, work);
    }
    for (size_t index = 0; index < work->step->option_count; index++)
        vh_image_free(aligned[index]);
    if (status != VH_OK) {
        vh_image_free(work->placed);
        vh_image_free(work->result);
        work->placed = work->result = NULL;
    }
    return status;
}

bool vh_step_streams(const vh_context *context, const vh_image *input, const vh_plan *plan) {
    const size_t voxel_bytes = vh_type_size(input->type) + vh_type_size(plan->type);
    return plan->one_pass && input->memory == VH_MEMORY_HOST &&
           vh_voxels_per_volume(input) * voxel_bytes > context->tuning.slab_bytes;
}

vh_status vh_step_run(vh_context *context, const vh_step *step, const void *options,
                      vh_memory *memory, vh_image **input, vh_image *into, vh_image **result) {
    stepping work = {.step = step, .options = options, .input = *input, .into = into};
    VH_TRY(vh_step_plan(context, step, options, *input, &work.plan));
    const bool streams =
        into && into->memory == VH_MEMORY_HOST && vh_step_streams(context, *input, &work.plan);
    VH_TRY(vh_route(context, memory, streams, attempt_step, &work));
    vh_image_free(*input);
    *input = work.placed;
    vh_image_forget_source(work.result);
    work.result->content = work.plan.content;
    work.result->holds_components = work.plan.numbers_components;
    work.result->geometry = work.placed->geometry;
    *result = work.result;
    return VH_OK;
}

static vh_status check_output(vh_context *context, const vh_step *step, const void *options,
                              const vh_image *image, const vh_plan *plan, const vh_image *output) {
    bool overlaps = vh_images_overlap(output, image);
    for (size_t index = 0; index < step->option_count; index++) {
        const vh_image **argument = vh_option_image(&step->options[index], options);
        overlaps |= argument && *argument && vh_images_overlap(output, *argument);
    }
    if (overlaps)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the output overlaps an input; steps do not work in place");
    return vh_image_check_output(context, output, plan->type, image);
}

static vh_status begin_call(vh_context *context, const vh_step *step, const vh_image *image,
                            const void *given, vh_any_options *options, vh_plan *plan) {
    VH_TRY(vh_report_begin(context, step->info.name, image->size[3]));
    vh_step_defaults(step, options);
    VH_TRY(vh_merge_options(context, given, options, *(const size_t *)step->defaults));
    VH_TRY(vh_step_check(context, step, options));
    return vh_step_plan(context, step, options, image, plan);
}

static vh_status call(vh_context *context, const vh_step *step, const vh_image *image,
                      const void *given, vh_image **out) {
    if (!image || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and `out` must not be NULL");
    vh_any_options options;
    vh_plan plan;
    VH_TRY(begin_call(context, step, image, given, &options, &plan));
    if (*out)
        VH_TRY(check_output(context, step, &options, image, &plan, *out));

    vh_memory memory = vh_choose_memory(context, image, &plan);
    vh_image *fresh = NULL;
    if (!*out && vh_step_streams(context, image, &plan))
        VH_TRY(vh_image_create(context, plan.type, 4, image->size, VH_MEMORY_HOST, &fresh));
    vh_image *input = vh_image_retain(image);
    vh_image *result = NULL;
    vh_status status =
        vh_step_run(context, step, &options, &memory, &input, fresh ? fresh : *out, &result);
    vh_image_free(input);
    vh_image_free(fresh);
    if (status == VH_OK && !*out)
        status = vh_image_place(context, result, image->memory, out);
    else if (status == VH_OK && result != *out)
        status = vh_image_overwrite(context, *out, result);
    vh_image_free(result);
    return status;
}

vh_status vh_step_call(vh_context *context, const vh_step *step, const vh_image *image,
                       const void *options, vh_image **out) {
    const vh_status status = call(context, step, image, options, out);
    if (status != VH_OK)
        vh_prefix_error(context, "%s", step->info.name);
    return status;
}

static vh_status ask(vh_context *context, const vh_step *step, const vh_image *image,
                     const void *given) {
    if (!image)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image must not be NULL");
    vh_any_options options;
    stepping work = {.step = step, .options = &options, .only_reports = true};
    VH_TRY(begin_call(context, step, image, given, &options, &work.plan));
    vh_memory memory = vh_choose_memory(context, image, &work.plan);
    work.input = vh_image_retain(image);
    const vh_status status = vh_route(context, &memory, false, attempt_step, &work);
    vh_image_free(work.input);
    vh_image_free(work.placed);
    return status;
}

vh_status vh_step_ask(vh_context *context, const vh_step *step, const vh_image *image,
                      const void *options) {
    const vh_status status = ask(context, step, image, options);
    if (status != VH_OK)
        vh_prefix_error(context, "%s", step->info.name);
    return status;
}
