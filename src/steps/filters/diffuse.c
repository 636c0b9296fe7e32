#include "core/gpu.h"
#include "core/memory.h"
#include "engine/space.h"
#include "steps/filters/noise.h"
#include "voxhalo/filters.h"

/* This is Perona and Malik's K, in standard deviations of the noise. */
static const double edge_height = 2;

/* So many voxels are queued on a GPU before the next chance to cancel. */
static const int64_t queued_voxels = INT64_C(1) << 30;

static vh_status check(vh_context *context, const void *given) {
    return vh_check_reserved(context, ((const vh_diffuse_options *)given)->reserved);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_diffuse_options *options = given;
    vh_plan_denoising(plan, options->noise, 1.3 * options->iterations);
    for (int axis = 0; axis < (grid->size[2] > 1 ? 3 : 2); axis++)
        plan->halo[axis] = options->iterations;
    return vh_require_lengths(context, grid);
}

/* The rates add up to less than a half, so each voxel stays within the range of its neighbours. */
static vh_stencil diffusion_for(const vh_image *grid, double noise) {
    const double finest = vh_finest_spacing(grid);
    double weights[3], total = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double ratio = grid->size[axis] > 1 ? finest / grid->geometry.spacing[axis] : 0;
        weights[axis] = ratio * ratio;
        total += 2 * weights[axis];
    }
    const float scale = (float)(sqrt(M_LOG2E) / (edge_height * noise));
    vh_stencil stencil = {
        VH_STENCIL_diffuse, {1, 1, grid->size[2] > 1}, 7, {.diffuse.scale = scale}};
    for (int axis = 0; axis < 3; axis++)
        stencil.how.diffuse.rates[axis] = (float)(weights[axis] / total / scale);
    return stencil;
}

static vh_status run(const vh_job *job) {
    const vh_diffuse_options *options = job->options;
    vh_context *context = job->context;
    const int iterations = options->iterations;
    double noise;
    VH_TRY(vh_job_noise(job, options->noise, &noise));
    if (noise == 0)
        return VH_OK;
    const vh_stencil stencil = diffusion_for(job->image, noise);
    vh_volume buffers[2] = {job->out};
    if (iterations > 1)
        VH_TRY(vh_scratch_volume(context, job->backend->memory, &job->in, VH_FLOAT32, &buffers[1]));
    const int64_t queued = vh_max(1, queued_voxels / vh_voxel_count(&job->in));
    const vh_volume *from = &job->in;
    for (int done = 0; done < iterations; done++) {
        const vh_block *mark = context->scratch;
        const vh_volume *to = &buffers[(iterations - 1 - done) % 2];
        vh_progress_part(context, done, iterations);
        if (job->backend->memory == VH_MEMORY_CUDA && (done + 1) % queued == 0)
            VH_TRY(vh_gpu_wait(context));
        VH_TRY(vh_progress(context, 0));
        VH_TRY(job->backend->stencil(context, from, &stencil, to));
        vh_scratch_release(context, mark);
        from = to;
    }
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "iterations",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "Number of time steps; more smooth further",
      .default_text = "5",
      .min = 1,
      .max = 1000},
     .offset = offsetof(vh_diffuse_options, iterations)},
    VH_NOISE_OPTION(vh_diffuse_options),
};

static const vh_diffuse_options defaults = VH_DIFFUSE_OPTIONS;

const vh_step vh_step_diffuse = {
    .info = {.name = "diffuse",
             .summary = "Remove noise and keep edges with Perona-Malik diffusion",
             .details =
                 "The result is float32. In each iteration, the amount w * d * exp(-(d / K)^2) / "
                 "(1 + 2 W) flows across each face, where d is the difference between its two "
                 "voxels and K is twice the noise. w is the square of the finest spacing over "
                 "that of the face's axis, and W is its sum over the axes, which makes the step "
                 "stable. Nothing flows over the image's edge, so the mean stays. NaN and infinite "
                 "voxels stay, and do not spread. Without --noise, it reports the estimated "
                 "`noise`.",
             .example = "diffuse --iterations 10"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_diffuse(vh_context *context, const vh_image *image, const vh_diffuse_options *options,
                     vh_image **out) {
    return vh_step_call(context, &vh_step_diffuse, image, options, out);
}
