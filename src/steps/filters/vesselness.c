#include "core/geometry.h"
#include "core/memory.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/estimates.h"
#include "steps/common/kernel.h"
#include "steps/filters/derivatives.h"
#include "steps/filters/sampling.h"
#include "voxhalo/filters.h"

enum { MOST_SITES = 1 << 14 };

static vh_status check(vh_context *context, const void *given) {
    const vh_vesselness_options *options = given;
    if (options->sigmas.count == 0)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--sigmas is required, such as --sigmas 1,2,4");
    for (size_t scale = 0; scale < options->sigmas.count; scale++)
        if (options->sigmas.values[scale] == 0)
            return vh_fail(context, VH_ERROR_ARGUMENT, "--sigmas must be above 0");
    if (options->contrast < VH_LEAST_STRENGTH)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--contrast must be above 0; leave it out to have it estimated");
    return vh_check_reserved(context, options->reserved);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_vesselness_options *options = given;
    const bool estimates = isnan(options->contrast);
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->cut = estimates ? VH_CUT_NEVER : VH_CUT_FREELY;
    plan->estimates = estimates ? "contrast" : NULL;
    VH_TRY(vh_require_lengths(context, grid));
    for (size_t scale = 0; scale < options->sigmas.count; scale++) {
        plan->cpu_ns += estimates ? 5.5 : 5;
        for (int axis = 0; axis < (grid->size[2] > 1 ? 3 : 2); axis++) {
            const double sigma = options->sigmas.values[scale] / grid->geometry.spacing[axis];
            int64_t radius;
            VH_TRY(vh_derivative_radius(context, grid, axis, "sigmas", sigma, &radius));
            VH_RAISE_TO(plan->halo[axis], radius + VH_HESSIAN_RADIUS);
            plan->cpu_ns += (estimates ? 0.124 : 0.062) * (double)vh_min(radius, grid->size[axis]);
        }
    }
    return VH_OK;
}

static vh_status smooth(const vh_job *job, double millimetres, const vh_volume *out) {
    const vh_image *grid = job->image;
    const vh_block *mark = job->context->scratch;
    vh_kernel kernels[3];
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = millimetres / grid->geometry.spacing[axis];
        int64_t radius;
        VH_TRY(vh_derivative_radius(job->context, grid, axis, "sigmas", sigma, &radius));
        VH_TRY(vh_make_kernel(job->context, vh_gaussian_weight, sigma, radius, grid->size[axis],
                              VH_BORDER_REFLECT, &kernels[axis]));
    }
    VH_TRY(job->backend->convolve(job->context, &job->in, kernels, VH_BORDER_REFLECT, out));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

/* If m takes slopes to perpendicular axes, m H m' takes the Hessian there. */
static vh_hessian_scales scales_for(const vh_job *job, double sigma, double contrast) {
    static const int pairs[VH_SYMMETRIC][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const vh_vesselness_options *options = job->options;
    const double factor = options->dark ? -sigma * sigma : sigma * sigma;
    const int64_t *size = job->image->size;
    vh_hessian_scales scales = {.per_contrast = (float)(1 / contrast),
                                .is_sheared = vh_grid_is_sheared(job->image),
                                .is_flat = size[0] == 1 || size[1] == 1 || size[2] == 1};
    double m[3][3];
    vh_slopes_per_millimetre(job->image, m);
    for (int row = 0; row < VH_SYMMETRIC; row++) {
        const double *first = m[pairs[row][0]], *second = m[pairs[row][1]];
        for (int column = 0; column < VH_SYMMETRIC; column++) {
            const int a = pairs[column][0], b = pairs[column][1];
            const double both = first[a] * second[b] + first[b] * second[a];
            scales.matrix[row][column] = (float)(factor * both / (a == b ? 24 : 48));
        }
    }
    return scales;
}

/* Finds the greatest norm over the scales at each site. It leaves the last scale in `smoothed`. */
static vh_status sample_norms(const vh_job *job, const vh_volume *smoothed, int64_t count,
                              float **norms) {
    const vh_numbers *sigmas = &((const vh_vesselness_options *)job->options)->sigmas;
    vh_hessian_samples work = {.sites = vh_job_sites(job, smoothed)};
    VH_TRY(vh_scratch(job->context, job->backend->memory, count * sizeof **norms, &work.norms));
    for (size_t scale = 0; scale < sigmas->count; scale++) {
        vh_progress_part(job->context, (int64_t)scale, 3 * (int64_t)sigmas->count);
        VH_TRY(smooth(job, sigmas->values[scale], smoothed));
        work.scales = scales_for(job, sigmas->values[scale], 1);
        work.is_first = scale == 0;
        vh_progress_hold(job->context);
        VH_TRY(VH_FOR_ITEMS(job, sample_hessian, &work, count));
    }
    return vh_job_fetch_samples(job, work.norms, count * sizeof **norms, norms);
}

/* Moves the finite values above a bound to the front, and counts them. */
static int64_t keep_above(float *values, int64_t count, float bound) {
    int64_t kept = 0;
    for (int64_t index = 0; index < count; index++) {
        values[kept] = values[index];
        kept += (values[index] > bound) & (values[index] < INFINITY);
    }
    return kept;
}

/* Frangi's c is half of the greatest norm, but one metal part would then dim every vessel, so a
 * high percentile stands in for it. Where structures are rarer than that, a multiple of a low
 * percentile keeps the noise dark. */
static vh_status estimate_contrast(const vh_job *job, const vh_volume *smoothed, double *contrast) {
    int64_t count = vh_min(MOST_SITES, 2 * vh_voxel_count(&job->in));
    float *norms;
    VH_TRY(sample_norms(job, smoothed, count, &norms));
    count = keep_above(norms, count, 0);
    *contrast = 0;
    if (count > 0) {
        /* The far tails of a smooth, noise-free object are as flat as a constant. */
        count = keep_above(norms, count, 1e-5F * vh_quantile(norms, count, 0.98));
        *contrast =
            fmax(vh_quantile(norms, count, 0.98) / 2.0, 7.0 * vh_quantile(norms, count, 0.1));
    }
    if (*contrast == 0) { /* Any structure is so small that no site met it. */
        vh_value_range range;
        VH_TRY(job->backend->value_range(job->context, &job->in, NULL, &range));
        const vh_type type = job->in.type;
        if (range.finite_count)
            *contrast = (vh_key_value(type, range.greatest) - vh_key_value(type, range.least)) / 8;
    }
    const double usable = fmin(fmax(*contrast, VH_LEAST_STRENGTH), VH_GREATEST_STRENGTH);
    *contrast = *contrast > 0 ? vh_three_digits(usable) : 1;
    return VH_OK;
}

/* The scales go backwards, so that the estimate's last blur serves again. */
static vh_status run(const vh_job *job) {
    const vh_vesselness_options *options = job->options;
    vh_context *context = job->context;
    const int64_t count = (int64_t)options->sigmas.count;
    const bool estimates = isnan(options->contrast);
    double contrast = options->contrast;
    vh_volume smoothed, scores[2] = {job->out};
    VH_TRY(vh_scratch_volume(context, job->backend->memory, &job->in, VH_FLOAT32, &smoothed));
    if (estimates) {
        VH_TRY(estimate_contrast(job, &smoothed, &contrast));
        vh_report_add(context, "contrast", contrast);
    }
    if (count > 1)
        VH_TRY(vh_scratch_volume(context, job->backend->memory, &job->in, VH_FLOAT32, &scores[1]));
    vh_stencil stencil = {
        .kind = VH_STENCIL_vesselness,
        .radius = {VH_HESSIAN_RADIUS, VH_HESSIAN_RADIUS, job->in.nz > 1 ? VH_HESSIAN_RADIUS : 0},
        .cost = 37};
    for (int64_t done = 0; done < count; done++) {
        const vh_block *mark = context->scratch;
        const double sigma = options->sigmas.values[count - 1 - done];
        const int64_t parts = (2 + estimates) * count, part = estimates * count + 2 * done;
        vh_progress_part(context, part, parts);
        if (done > 0 || !estimates)
            VH_TRY(smooth(job, sigma, &smoothed));
        stencil.how.vesselness = scales_for(job, sigma, contrast);
        vh_progress_part(context, part + 1, parts);
        VH_TRY(job->backend->stencil(context, &smoothed, &stencil, &scores[done > 0]));
        vh_progress_hold(context);
        if (done > 0)
            VH_TRY(job->backend->map(context, scores, &(vh_mapping){.kind = VH_MAP_MAXIMUM}, NULL,
                                     &job->out));
        vh_scratch_release(context, mark);
    }
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "sigmas",
      .kind = VH_OPTION_NUMBERS,
      .placeholder = "S,...",
      .summary = "Scales in mm; each suits tubes whose radius is about 1.4 times it",
      .required = true,
      .max = 1e9},
     .offset = offsetof(vh_vesselness_options, sigmas),
     .is_in_mm = true},
    {{.name = "dark",
      .kind = VH_OPTION_FLAG,
      .summary = "Find tubes that are darker than their surroundings, such as airways"},
     .offset = offsetof(vh_vesselness_options, dark)},
    VH_NUMBER_OPTION(vh_vesselness_options, contrast, "C",
                     "Frangi's c, estimated if left out; less brings out fainter tubes",
                     .max = VH_GREATEST_STRENGTH),
};

static const vh_vesselness_options defaults = VH_VESSELNESS_OPTIONS;

const vh_step vh_step_vesselness = {
    .info =
        {.name = "vesselness",
         .summary = "Score vessels and other tubes from 0 to 1",
         .details =
             "The result is float32: the greatest of Frangi's measure over the scales, with alpha "
             "and beta of 0.5, so a perfect tube scores 0.86 in 3D and 1 in 2D. At each scale the "
             "image is blurred as by `gaussian`, and its Hessian is taken in millimetres by "
             "central differences of the fourth order, and multiplied by sigma squared. A kernel "
             "reaches at most 1000 voxels, and NaN spreads that far. On a sheared grid the Hessian "
             "is corrected but the blur is not, so a tilt of 20 degrees lowers a tube's score by "
             "up to a quarter. Without --contrast, c comes from the Hessian's norm in a sample of "
             "the voxels that are not flat: it is half of the 98th percentile, or 7 times the 10th "
             "if that is more. So the scale of the values does not matter, a little metal does not "
             "dim the rest, and noise stays dark. It is reported as `contrast`. Give one "
             "--contrast to all scans whose scores you compare.",
         .example = "vesselness --sigmas 2,4"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_vesselness(vh_context *context, const vh_image *image,
                        const vh_vesselness_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_vesselness, image, options, out);
}
