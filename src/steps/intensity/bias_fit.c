#include "steps/intensity/bias_fit.h"

#include "core/memory.h"
#include "kernels/bias_arithmetic.h"
#include "util/elementary.h"

/* These are the paper's values: the width at half maximum of the Gaussian by which the field is
 * taken to blur the histogram, and the noise term of the Wiener filter. */
static const double blur_width = 0.15, wiener_noise = 0.01;

/* A finer spline would follow the anatomy. */
enum { LEAST_SPAN_VOXELS = 2 };
/* Even with no test of convergence, a GPU is waited for so often, so that it can be cancelled. */
enum { WAIT_EVERY = 10 };

/* The Wiener filter is the inverse Fourier transform of G / (G² + noise). Its cosines come from
 * roots and Chebyshev's recurrence, which every machine rounds alike. */
static vh_bias_filters make_filters(void) {
    enum { PERIOD = 512 };
    const double width = blur_width * VH_BIAS_BINS_PER_UNIT, variance = width * width / (8 * M_LN2);
    double cosines[PERIOD] = {1, -1}, wiener[VH_BIAS_WIENER_RADIUS + 1] = {0};
    for (int parts = 2; parts < PERIOD; parts *= 2)
        cosines[1] = sqrt((1 + cosines[1]) / 2);
    for (int at = 2; at < PERIOD; at++)
        cosines[at] = 2 * cosines[1] * cosines[at - 1] - cosines[at - 2];
    for (int wave = 0; wave < PERIOD / 2; wave++) {
        const double frequency = 2 * M_PI * wave / PERIOD;
        const double gaussian = vh_exp(-variance * frequency * frequency / 2);
        const double gain = (wave ? 2 : 1) * gaussian / (gaussian * gaussian + wiener_noise);
        for (int tap = 0; tap <= VH_BIAS_WIENER_RADIUS; tap++)
            wiener[tap] += gain * cosines[wave * tap % PERIOD];
    }
    vh_bias_filters filters;
    for (int tap = 0; tap <= VH_BIAS_WIENER_RADIUS; tap++)
        filters.wiener[tap] = (float)(wiener[tap] / PERIOD);
    for (int tap = 0; tap <= VH_BIAS_BLUR_RADIUS; tap++)
        filters.blur[tap] = (float)vh_exp(-tap * tap / (2 * variance));
    return filters;
}

/* The longest axis has 2^level spans. Another has the power of two that brings their length closest
 * to those, if it has the voxels and samples for them. */
static vh_status refine(const vh_job *job, const vh_spline_points *points, int level,
                        vh_control_grid *field) {
    double extents[3];
    const double span = vh_bias_extents(job->image, extents) / (1 << level);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t most =
            job->image->size[axis] / vh_max(LEAST_SPAN_VOXELS, points->steps[axis]);
        if (2 * field->spans[axis] <= most && extents[axis] > M_SQRT2 * span * field->spans[axis])
            VH_TRY(vh_refine_control_grid(job->context, axis, field));
    }
    return VH_OK;
}

/* Returns the standard deviation of the change in the field's logarithm. */
static double deviation_of(vh_bias_change change, uint64_t count) {
    const double mean = (double)change.sum / (double)count;
    const double variance = (double)change.squares / (double)count - mean * mean;
    return sqrt(fmax(variance, 0)) / (VH_BIAS_BINS_PER_UNIT * VH_BIAS_WHOLE);
}

/* `call` counts those of one level, from 0 for its start. */
static vh_status advance(const vh_job *job, int level, int call, vh_bias_fit *fit) {
    const vh_bias_options *options = job->options;
    const int64_t calls = (int64_t)options->iterations + 1;
    vh_progress_part(job->context, level * calls + call, options->levels * calls);
    fit->starts_level = call == 0;
    fit->wants_change = call > 0 && (options->convergence > 0 || call % WAIT_EVERY == 0);
    const vh_block *mark = job->context->scratch;
    VH_TRY(job->backend->fit_bias(job->context, fit));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status fit_level(const vh_job *job, const vh_bias_samples *samples, int level,
                           vh_bias_fit *fit, const vh_control_grid *field, int *iterations) {
    const vh_bias_options *options = job->options;
    vh_context *context = job->context;
    const vh_memory memory = job->backend->memory;
    const vh_spline_points *points = &samples->points;
    const size_t control_bytes = vh_control_count(field) * sizeof(float);
    const int64_t plane = points->counts[0] * (field->spans[1] + 3);
    VH_TRY(vh_make_spline(job, field, points, &fit->spline));
    VH_TRY(vh_scratch(context, memory, control_bytes, &fit->coverage));
    VH_TRY(vh_scratch(context, memory, plane * points->counts[2] * sizeof(float), &fit->planes));
    VH_TRY(vh_make_spline_axes(job, field, points, VH_SPLINE_COVERAGE, fit->sum_axes));
    VH_TRY(advance(job, level, 0, fit));
    VH_TRY(vh_make_spline_axes(job, field, points, VH_SPLINE_PULL, fit->sum_axes));
    for (int call = 1; call <= options->iterations; call++) {
        VH_TRY(advance(job, level, call, fit));
        ++*iterations;
        if (fit->wants_change &&
            deviation_of(fit->change, samples->range.finite_count) < options->convergence)
            break;
    }
    return vh_memory_copy(context, field->values, VH_MEMORY_HOST, fit->spline.controls, memory,
                          control_bytes);
}

vh_status vh_fit_bias_field(const vh_job *job, const vh_bias_samples *samples,
                            vh_control_grid *field, int *iterations) {
    const vh_bias_options *options = job->options;
    vh_context *context = job->context;
    const vh_memory memory = job->backend->memory;
    *iterations = 0;
    VH_TRY(vh_start_control_grid(context, field));
    if (samples->range.least == samples->range.greatest)
        return VH_OK;
    vh_bias_fit fit = {.samples = samples->logarithms.data};
    const vh_bias_state state = {.filters = make_filters()};
    VH_TRY(vh_scratch(context, memory, vh_volume_bytes(&samples->logarithms), &fit.positions));
    VH_TRY(vh_scratch(context, memory, sizeof state, &fit.state));
    VH_TRY(vh_memory_copy(context, fit.state, memory, &state, VH_MEMORY_HOST, sizeof state));
    for (int level = 0; level < options->levels; level++) {
        VH_TRY(refine(job, &samples->points, level, field));
        const vh_block *mark = context->scratch;
        VH_TRY(fit_level(job, samples, level, &fit, field, iterations));
        vh_scratch_release(context, mark);
    }
    return VH_OK;
}
