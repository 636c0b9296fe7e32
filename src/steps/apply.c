/* Runs any step: moves its images to where the work is, and walks the volumes. */
#include "core/gpu.h"
#include "core/grid.h"
#include "core/memory.h"
#include "steps/job.h"

#include <fenv.h>
#include <inttypes.h>

vh_status vh_job_walk(vh_job *job, int64_t volumes, vh_status (*visit)(vh_job *job, void *shared),
                      void *shared) {
    vh_context *context = job->context;
    const vh_block *mark = context->scratch;
    const double start = vh_now_ms();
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
    context->report.compute_ms += vh_now_ms() - start;
    return status;
}

typedef struct stepping {
    const vh_step *step;
    const vh_image *result;
} stepping;

static vh_status run_volume(vh_job *job, void *shared) {
    const stepping *work = shared;
    job->out = vh_job_volume(job, work->result);
    return work->step->run(job);
}

static vh_status run_in(vh_context *context, const vh_step *step, const void *given,
                        vh_memory memory, vh_image **input, vh_image *into, vh_image **out) {
    context->report.device = memory == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU;
    context->report.result_count = 0;
    vh_plan plan;
    VH_TRY(vh_step_plan(context, step, given, *input, &plan));
    vh_image *image;
    VH_TRY(vh_image_place(context, *input, memory, &image));

    vh_any_options options;
    memcpy(&options, given, *(const size_t *)given);
    vh_image *aligned[VH_MAX_OPTIONS] = {NULL};
    vh_status status = VH_OK;
    for (size_t index = 0; status == VH_OK && index < step->option_count; index++) {
        const vh_image **argument = vh_option_image(&step->options[index], &options);
        if (argument && *argument) {
            const vh_image *source = *argument == *input ? image : *argument;
            status = vh_grid_align(context, image, source, memory, &aligned[index]);
            *argument = aligned[index];
        }
    }

    vh_image_free(*input);
    *input = image;

    vh_image *result = into && vh_image_is_in(context, into, memory) ? vh_image_retain(into) : NULL;
    if (status == VH_OK && !result)
        status = vh_image_create(context, plan.type, 4, image->size, memory, &result);
    if (status == VH_OK) {
        vh_job job = {.context = context,
                      .backend = vh_backend_for(context, memory),
                      .options = &options,
                      .plan = &plan,
                      .image = image};
        status = vh_job_walk(&job, image->size[3], run_volume, &(stepping){step, result});
    }
    for (size_t index = 0; index < step->option_count; index++)
        vh_image_free(aligned[index]);
    if (status != VH_OK) {
        vh_image_free(result);
        return status;
    }
    result->content = plan.content;
    result->geometry = image->geometry;
    *out = result;
    return VH_OK;
}

vh_status vh_step_run(vh_context *context, const vh_step *step, const void *options,
                      vh_memory *memory, vh_image **input, vh_image *into, vh_image **result) {
    /* Flushed denormals or other rounding would change the bits. New threads inherit the mode. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    vh_status status = run_in(context, step, options, *memory, input, into, result);
    if (vh_cpu_takes_over(context, status, *memory)) {
        *memory = VH_MEMORY_HOST;
        status = run_in(context, step, options, *memory, input, into, result);
    }
    fesetenv(&callers);
    return status;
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

static vh_status call(vh_context *context, const vh_step *step, const vh_image *image,
                      const void *given, vh_image **out) {
    if (!image || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and `out` must not be NULL");
    VH_TRY(vh_report_begin(context, step->info.name, image->size[3]));
    vh_any_options options;
    vh_step_defaults(step, &options);
    VH_TRY(vh_merge_options(context, given, &options, *(const size_t *)step->defaults));
    VH_TRY(vh_step_check(context, step, &options));
    vh_plan plan;
    VH_TRY(vh_step_plan(context, step, &options, image, &plan));
    if (*out)
        VH_TRY(check_output(context, step, &options, image, &plan, *out));

    vh_memory memory = vh_choose_memory(context, image, &plan);
    vh_image *input = vh_image_retain(image);
    vh_image *result = NULL;
    vh_status status = vh_step_run(context, step, &options, &memory, &input, *out, &result);
    vh_image_free(input);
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
