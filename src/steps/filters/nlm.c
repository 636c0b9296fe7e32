#include "core/geometry.h"
#include "steps/filters/noise.h"
#include "voxhalo/filters.h"

enum { MAX_SEARCH = 99, MAX_SEARCH_VOXELS = 10000 };

static vh_status check(vh_context *context, const void *given) {
    const vh_nlm_options *options = given;
    VH_TRY(vh_check_odd_widths(context, "patch", options->patch));
    VH_TRY(vh_check_odd_widths(context, "search", options->search));
    return vh_check_reserved(context, options->reserved);
}

/* Gives the radii in memory order, and returns the number of voxels in the box. An axis of one
 * voxel would only repeat that voxel. */
static int box_of(const vh_image *grid, const int32_t widths[3], int radius[3]) {
    int voxels = 1;
    for (int axis = 0; axis < 3; axis++) {
        radius[axis] = grid->size[axis] > 1 ? widths[vh_index_axis(&grid->geometry, axis)] / 2 : 0;
        voxels *= 2 * radius[axis] + 1;
    }
    return voxels;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_nlm_options *options = given;
    int patch[3], search[3];
    box_of(grid, options->patch, patch);
    const int offsets = box_of(grid, options->search, search);
    if (offsets > MAX_SEARCH_VOXELS)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--search gives a window of %d voxels, and the limit is %d (21 in 3D, 99 in "
                       "2D)",
                       offsets, MAX_SEARCH_VOXELS);
    for (int axis = 0; axis < 3; axis++)
        plan->halo[axis] = patch[axis] + search[axis];
    vh_plan_denoising(plan, options->noise,
                      2 + offsets * (0.45 + 0.045 * (patch[0] + patch[1] + patch[2])));
    plan->one_pass = true;
    if (options->rician && plan->cut == VH_CUT_FREELY)
        plan->cut = VH_CUT_VOXELS;
    return VH_OK;
}

/* Averaging squares would turn air in a CT bright. Resampling may leave a magnitude a little below
 * 0. */
static vh_status require_magnitude(const vh_job *job, double noise) {
    vh_value_range range;
    vh_bits negative;
    VH_TRY(vh_job_select(job, (vh_interval){-INFINITY, -3 * noise}, NULL, &negative));
    VH_TRY(job->backend->value_range(job->context, &job->in, &negative, &range));
    const double least = range.finite_count ? vh_key_value(job->in.type, range.least) : 0;
    if (least >= -10 * noise && (int64_t)range.finite_count * 100 <= vh_voxel_count(&job->in))
        return VH_OK;
    return vh_fail(job->context, VH_ERROR_DATA,
                   "--rician is for a magnitude MRI, but the values go down to %.7g; leave it out, "
                   "or put `clip --lower 0` first if these are artefacts",
                   least);
}

static vh_status run(const vh_job *job) {
    const vh_nlm_options *options = job->options;
    double noise;
    VH_TRY(vh_job_noise(job, options->noise, &noise));
    if (noise == 0)
        return VH_OK;
    if (options->rician)
        VH_TRY(require_magnitude(job, noise));
    vh_stencil stencil = {.kind = VH_STENCIL_nlm};
    vh_patch_weights *weights = &stencil.how.nlm;
    const int patch_voxels = box_of(job->image, options->patch, weights->patch);
    stencil.cost = (int64_t)patch_voxels * box_of(job->image, options->search, weights->search);
    for (int axis = 0; axis < 3; axis++)
        stencil.radius[axis] = (int)job->plan->halo[axis];
    weights->scale = (float)(1 / noise);
    weights->slope = (float)(M_LOG2E / patch_voxels);
    weights->offset = (float)(M_LOG2E * 2); /* what the noise alone puts between two patches */
    /* The distance between large patches varies little by chance, so the closest count for more.
     * The plain weight remains for a voxel that has no close match. */
    weights->peak = patch_voxels > VH_SMALL_PATCH ? (float)patch_voxels / 16 : 0;
    weights->is_rician = options->rician;
    if (stencil.cost == patch_voxels)
        vh_note_step(job->context, "the search window is one voxel, so nothing is averaged");
    return job->backend->stencil(job->context, &job->in, &stencil, &job->out);
}

static const vh_option option_list[] = {
    VH_NOISE_OPTION(vh_nlm_options),
    VH_WIDTHS_OPTION(vh_nlm_options, patch, "Odd width of the patches in voxels", "3",
                     VH_MAX_PATCH),
    VH_WIDTHS_OPTION(vh_nlm_options, search, "Odd width of the search window in voxels", "5",
                     MAX_SEARCH),
    {{.name = "rician",
      .kind = VH_OPTION_FLAG,
      .summary = "Remove the bias that noise gives the dark parts of a magnitude MRI"},
     .offset = offsetof(vh_nlm_options, rician)},
};

static const vh_nlm_options defaults = VH_NLM_OPTIONS;

const vh_step vh_step_nlm = {
    .info =
        {.name = "nlm",
         .summary = "Remove noise and keep fine detail with non-local means",
         .details =
             "The result is float32. Each voxel becomes a weighted mean of those in its search "
             "window. Its own weight is 1. That of another is u = exp(2 - D / S^2), but at most 1, "
             "where D is the mean squared difference between the patches around the two, and S is "
             "the noise. For a patch of n > 27 voxels, it is u + u^5 n / 16. With --rician, the "
             "squares are averaged, and the result is the root of what exceeds 2 S^2. An image is "
             "then refused as no magnitude if any value is below -10 S, or 1% are below -3 S. A "
             "patch is up to 11 voxels wide, and a window holds up to 10000. The image is "
             "reflected at its edge. A voxel whose patch holds NaN or infinity is not averaged "
             "with any other. Without --noise, it reports the estimated `noise`.",
         .example = "nlm --search 7"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_nlm(vh_context *context, const vh_image *image, const vh_nlm_options *options,
                 vh_image **out) {
    return vh_step_call(context, &vh_step_nlm, image, options, out);
}
