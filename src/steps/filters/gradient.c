#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/kernel.h"
#include "steps/filters/derivatives.h"
#include "voxhalo/filters.h"

#include <stdlib.h>

static vh_status radius_of(vh_context *context, const vh_gradient_options *options,
                           const vh_image *grid, int axis, int64_t *radius) {
    return vh_derivative_radius(context, grid, axis, "sigma",
                                vh_length_in_voxels(grid, options->sigma, axis), radius);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->cut = VH_CUT_FREELY;
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->one_pass = true;
    plan->cpu_ns = 4;
    VH_TRY(vh_require_lengths(context, grid));
    for (int axis = 0; axis < 3; axis++) {
        int64_t radius;
        VH_TRY(radius_of(context, given, grid, axis, &radius));
        plan->halo[axis] = vh_max(radius, grid->size[axis] > 1);
        plan->cpu_ns += 0.18 * (double)vh_min(radius, grid->size[axis]);
    }
    return VH_OK;
}

/* Returns a tap of the symmetric kernel whose central difference is the Gaussian's derivative. */
static double undifferenced_weight(int64_t offset, double sigma) {
    const int64_t radius = (int64_t)(4 * sigma + 0.5);
    double sum = 0;
    for (int64_t tap = llabs(offset) + 1; tap <= radius; tap += 2)
        sum += (double)tap * vh_gaussian_weight(tap, sigma);
    return radius > 1 ? sum : 1;
}

/* Returns what the sampled derivative makes of a slope of 1. Below half a voxel that would fall
 * quickly to 0, and thick slices would have no gradient across them, so it is taken as 1. */
static double gain_of(double sigma, int64_t radius) {
    if (sigma < 0.5 - FLT_EPSILON)
        return 1;
    double moment = 0, total = 0;
    for (int64_t tap = -radius; tap <= radius; tap++) {
        total += vh_gaussian_weight(tap, sigma);
        moment += (double)(tap * tap) * vh_gaussian_weight(tap, sigma);
    }
    return moment / (total * sigma * sigma);
}

static vh_status run(const vh_job *job) {
    const vh_gradient_options *options = job->options;
    vh_gradient_kernels kernels;
    double m[3][3];
    vh_slopes_per_millimetre(job->image, m);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t length = job->image->size[axis];
        const double sigma = length > 1 ? vh_length_in_voxels(job->image, options->sigma, axis) : 0;
        int64_t radius;
        VH_TRY(radius_of(job->context, options, job->image, axis, &radius));
        VH_TRY(vh_make_kernel(job->context, vh_gaussian_weight, sigma, radius, length,
                              VH_BORDER_REFLECT, &kernels.across[axis]));
        VH_TRY(vh_make_kernel(job->context, undifferenced_weight, sigma, vh_max(radius - 1, 0),
                              length, VH_BORDER_REFLECT, &kernels.along[axis]));
        for (int row = 0; row < 3; row++)
            m[row][axis] *= gain_of(sigma, radius) / 2;
    }
    kernels.matrix = (vh_slope_matrix){(float)m[0][0], (float)m[1][0], (float)m[1][1],
                                       (float)m[2][0], (float)m[2][1], (float)m[2][2]};
    return job->backend->gradient(job->context, &job->in, &kernels, &job->out);
}

static const vh_option option_list[] = {VH_SIGMA_OPTION(vh_gradient_options)};

static const vh_gradient_options defaults = VH_GRADIENT_OPTIONS;

const vh_step vh_step_gradient = {
    .info = {.name = "gradient",
             .summary = "Find edges as the magnitude of the Gaussian gradient",
             .details =
                 "The result is float32, in the image's unit per millimetre, on a sheared grid "
                 "too. The kernels reach 4 sigmas, and at most 1000 voxels. The image is reflected "
                 "at its edge, and NaN spreads as far as the kernels reach. They are those of "
                 "SciPy's gaussian_gradient_magnitude, with which the result agrees to 1e-5 of the "
                 "range of values for a spacing of 1. Such a sampled kernel gives 99% of a slope "
                 "for a sigma of 0.65 voxels, 86% for 0.5, and then quickly less. So along an axis "
                 "where sigma is under half a voxel, as across thick slices, the kernel is instead "
                 "scaled to give the true slope. A sigma of 0 gives central differences.",
             .example = "gradient --sigma 1.5"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_gradient(vh_context *context, const vh_image *image,
                      const vh_gradient_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_gradient, image, options, out);
}
