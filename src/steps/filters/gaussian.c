#include "core/geometry.h"
#include "engine/options.h"
#include "steps/common/kernel.h"

enum { MAX_RADIUS = 1000000 };

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_gaussian_options *options = given;
    if (isnan(options->truncate))
        return vh_fail(context, VH_ERROR_ARGUMENT, "--truncate must be a number");
    plan->cut = VH_CUT_FREELY;
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->one_pass = true;
    plan->cpu_ns = 0.5;
    for (int axis = 0; axis < 3; axis++) {
        const double radius = vh_gaussian_radius(options, grid, axis);
        if (!(radius <= MAX_RADIUS))
            return vh_fail(
                context, VH_ERROR_ARGUMENT,
                "the kernel would reach %.10g voxels along %c, and the limit is %d; check "
                "--sigma and the image's spacing",
                radius, "ijk"[vh_index_axis(&grid->geometry, axis)], MAX_RADIUS);
        plan->halo[axis] = (int64_t)radius;
        plan->cpu_ns += 0.062 * fmin(radius, (double)grid->size[axis]);
    }
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_gaussian_options *options = job->options;
    vh_kernel kernels[3];
    VH_TRY(vh_gaussian_kernels(job->context, options, job->image, kernels));
    return job->backend->convolve(job->context, &job->in, kernels, options->border, &job->out);
}

static const vh_option option_list[] = {
    VH_SIGMA_OPTION(vh_gaussian_options),
    {{.name = "truncate",
      .kind = VH_OPTION_NUMBER,
      .placeholder = "T",
      .summary = "The kernel's radius in sigmas",
      .default_text = "4",
      .max = 1000},
     .offset = offsetof(vh_gaussian_options, truncate)},
    VH_BORDER_OPTION(vh_gaussian_options),
};

static const vh_gaussian_options defaults = VH_GAUSSIAN_OPTIONS;

const vh_step vh_step_gaussian = {
    .info = {.name = "gaussian",
             .summary = "Blur with a Gaussian",
             .details = "The result is float32. The kernel is sampled at the voxels, up to a "
                        "radius of int(truncate * sigma + 0.5) voxels (at most a million), and "
                        "normalised to a sum of 1. A sigma of 0 skips that axis. NaN spreads as "
                        "far as the kernel reaches. The result agrees with SciPy's gaussian_filter "
                        "in float64 to 1e-5 of the range of values.",
             .example = "gaussian --sigma 1.5"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_gaussian(vh_context *context, const vh_image *image,
                      const vh_gaussian_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_gaussian, image, options, out);
}
