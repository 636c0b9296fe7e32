#include "draws.h"
#include "stencils.h"
#include "util/elementary.h"
#include "voxhalo/filters.h"

/* Gives SciPy's weights, or with a sigma under a half, those that keep a ramp's slope. */
static double *make_weights(double sigma, int radius, bool is_derivative) {
    double *weights = calloc(2 * radius + 1, sizeof *weights), total = 0, moment = 0;
    for (int tap = -radius; tap <= radius; tap++) {
        const double bell = is_derivative && sigma < 0.125 ? 1
                            : tap                          ? exp(-pow(tap / sigma, 2) / 2)
                                                           : 1;
        weights[tap + radius] = is_derivative ? tap * bell : bell;
        total += bell;
        moment += tap * tap * bell;
    }
    const double divisor = !is_derivative      ? total
                           : sigma < 0.4999999 ? moment
                                               : total * sigma * sigma;
    for (int tap = 0; tap <= 2 * radius; tap++)
        weights[tap] /= divisor;
    return weights;
}

static void filter_axis(const volume *v, double *values, int axis, bool is_derivative) {
    const double sigma = voxels_along(v, ((const vh_gradient_options *)v->options)->sigma, axis);
    int radius[3] = {0};
    radius[axis] = (int)fmax(4 * sigma + 0.5, is_derivative);
    double *weights = make_weights(sigma, radius[axis], is_derivative);
    const padded around = pad_values(v, values, radius);
    for (int64_t index = 0; index < v->count; index++) {
        const double *own = padded_at(v, &around, index);
        values[index] = 0;
        for (int tap = -radius[axis]; tap <= radius[axis]; tap++)
            values[index] += weights[tap + radius[axis]] * own[tap * around.steps[axis]];
    }
    free(around.storage);
    free(weights);
}

static void check_gradient(const volume *v) {
    double scale = 1e-30, *slopes[3], axes[3][3], longest = 0;
    for (int64_t index = 0; index < v->count; index++)
        scale = isfinite(v->values[index]) ? fmax(scale, fabs(v->values[index])) : scale;
    dual_axes(v, axes);
    for (int slope = 0; slope < 3; slope++) {
        slopes[slope] = read_volume(v->each->input, v->number);
        for (int axis = 0; axis < 3; axis++)
            filter_axis(v, slopes[slope], axis, axis == slope);
        longest = fmax(longest, sqrt(vh_dot(axes[slope], axes[slope])));
    }
    for (int64_t index = 0; index < v->count; index++) {
        double gradient[3] = {0};
        for (int slope = 0; slope < 3; slope++)
            for (int row = 0; row < 3; row++)
                gradient[row] += slopes[slope][index] * axes[slope][row];
        const double wanted = sqrt(vh_dot(gradient, gradient));
        /* Values at the end of float32's range may overflow, and infinities may cancel to NaN. */
        if (isfinite(wanted) && (scale < 1e37 || isfinite(v->result[index])))
            expect_near(v, index, wanted, 2e-6 * scale * longest);
    }
    for (int slope = 0; slope < 3; slope++)
        free(slopes[slope]);
}

/* These give every radius of the fused kernel, and longer and shorter ones. */
static void draw_sigmas(step_case *each, const vh_option *option, void *field) {
    vh_length *sigmas = field;
    for (int axis = 0; axis < 3; axis++) {
        const double fused = (1 + draw_below(each, 6)) / 4.0;
        const double values[VARIANTS] = {1,
                                         fused,
                                         fused,
                                         fused * each->input->geometry.spacing[axis],
                                         ONE_OF(each, 0, 0.3, 2.2),
                                         ONE_OF(each, 0.5, 5)};
        sigmas[axis] = (vh_length){values[each->variant],
                                   each->variant == 3 ? VH_LENGTH_MM : VH_LENGTH_VOXELS};
    }
}

static const workload load = {
    .passes = 6, .large_cases = 2, PATTERNS(TISSUE, EXTREMES, PERCOLATION, TISSUE, DENSE)};

STEP_TEST(gradient) = {
    .definition = check_gradient,
    .load = &load,
    .modes = {{.options = "sigma"}, {.options = "sheared"}},
    .draws = {{"sigma", draw_sigmas}},
    .uses_variants = true,
    .is_slow = true,
};
