#include "core/geometry.h"
#include "core/memory.h"
#include "engine/space.h"
#include "steps/filters/noise.h"
#include "util/elementary.h"
#include "voxhalo/filters.h"

enum { MAX_RADIUS = 100, MAX_WINDOW = 32768 };

/* The sigma of the weights in value, in standard deviations of the noise. */
static const double value_sigma = 2.5;
/* The window's radius in sigmas. The margin takes in 3 sigmas whatever the spacing's rounding. */
static const double reach = 3.001;

/* Counts the voxels of an ellipsoid, roughly. */
static double window_voxels(const int64_t radius[3]) {
    double voxels = 1;
    int axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        voxels *= radius[axis] ? 2 * (double)radius[axis] + 0.5 : 1;
        axes += radius[axis] > 0;
    }
    return voxels * (axes == 3 ? M_PI / 6 : axes == 2 ? M_PI / 4 : 1);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_bilateral_options *options = given;
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = vh_length_in_voxels(grid, options->sigma, axis);
        const double radius = grid->size[axis] > 1 ? floor(reach * sigma) : 0;
        if (!(radius <= MAX_RADIUS))
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "the window would reach %.10g voxels along %c, and the limit is %d; "
                           "check --sigma and the image's spacing",
                           radius, "ijk"[vh_index_axis(&grid->geometry, axis)], MAX_RADIUS);
        plan->halo[axis] = (int64_t)radius;
    }
    const double voxels = window_voxels(plan->halo);
    if (voxels > MAX_WINDOW)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the window would hold about %.0f voxels, and the limit is %d; give a "
                       "smaller --sigma, or use `diffuse` with more --iterations",
                       voxels, MAX_WINDOW);
    vh_plan_denoising(plan, options->noise, 1 + 0.19 * voxels);
    plan->one_pass = true;
    return VH_OK;
}

/* Lists the window's offsets that follow its centre in memory. */
static vh_status list_pairs(const vh_job *job, const int radius[3], vh_bilateral_weights *weights) {
    const vh_bilateral_options *options = job->options;
    const size_t most = (size_t)(2 * radius[0] + 1) * (2 * radius[1] + 1) * (radius[2] + 1);
    vh_tap_pair *pairs;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, most * sizeof *pairs, &pairs));
    weights->pairs = pairs;
    double per_sigma[3];
    for (int axis = 0; axis < 3; axis++)
        per_sigma[axis] =
            radius[axis] ? 1 / vh_length_in_voxels(job->image, options->sigma, axis) : 0;
    VH_FOR_HALF_BOX(radius, x, y, z) {
        const double sigmas[3] = {x * per_sigma[0], y * per_sigma[1], z * per_sigma[2]};
        const double square = vh_dot(sigmas, sigmas);
        if (square <= reach * reach)
            pairs[weights->pair_count++] = (vh_tap_pair){x, y, z, (float)vh_exp(-square / 2)};
    }
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_bilateral_options *options = job->options;
    double noise;
    VH_TRY(vh_job_noise(job, options->noise, &noise));
    if (noise == 0)
        return VH_OK;
    const int64_t *halo = job->plan->halo;
    vh_stencil stencil = {.kind = VH_STENCIL_bilateral,
                          .radius = {(int)halo[0], (int)halo[1], (int)halo[2]}};
    vh_bilateral_weights *weights = &stencil.how.bilateral;
    weights->scale = (float)(sqrt(M_LOG2E / 2) / (value_sigma * noise));
    VH_TRY(list_pairs(job, stencil.radius, weights));
    stencil.cost = 2 * weights->pair_count + 1;
    if (stencil.cost == 1)
        vh_note_step(job->context, "--sigma is under a third of a voxel, so the values are "
                                   "unchanged; try --sigma 1vox");
    return job->backend->stencil(job->context, &job->in, &stencil, &job->out);
}

static const vh_option option_list[] = {
    VH_SIGMA_OPTION(vh_bilateral_options),
    VH_NOISE_OPTION(vh_bilateral_options),
};

static const vh_bilateral_options defaults = VH_BILATERAL_OPTIONS;

const vh_step vh_step_bilateral = {
    .info =
        {.name = "bilateral",
         .summary = "Remove noise and keep edges with a bilateral filter",
         .details =
             "The result is float32. Each voxel becomes a weighted mean of those within 3 "
             "sigmas of it. A weight is the product of a Gaussian of the distance, with the "
             "given sigma, and a Gaussian of the difference in value, whose sigma is 2.5 times the "
             "noise. The window reaches up to 100 voxels along an axis, and holds up to 32768. "
             "The image is reflected at its edge. NaN and infinite voxels stay, and do not "
             "spread. Without --noise, it reports the estimated `noise`.",
         .example = "bilateral --sigma 1vox"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_bilateral(vh_context *context, const vh_image *image,
                       const vh_bilateral_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_bilateral, image, options, out);
}
