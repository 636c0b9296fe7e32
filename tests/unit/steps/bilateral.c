#include "draws.h"
#include "stencils.h"
#include "voxhalo/filters.h"

static double square(double value) {
    return value * value;
}

static void check_bilateral(const volume *v) {
    const vh_bilateral_options *options = v->options;
    const double noise = noise_of(v, options->noise), reach = 3.001;
    double per_sigma[3];
    int radius[3];
    for (int axis = 0; axis < 3; axis++) {
        const double sigma = voxels_along(v, options->sigma, axis);
        radius[axis] = noise > 0 ? (int)(reach * sigma) : 0;
        per_sigma[axis] = sigma > 0 ? 1 / sigma : 0;
    }
    const padded around = pad_values(v, v->values, radius);
    for (int64_t index = 0; index < v->count; index++) {
        const double *own = padded_at(v, &around, index);
        double sum = 0, total = 0;
        FOR_OFFSETS(radius, x, y, z) {
            const double far =
                square(x * per_sigma[0]) + square(y * per_sigma[1]) + square(z * per_sigma[2]);
            const double d = own[offset_in(&around, x, y, z)] - *own;
            if (far > square(reach) || !isfinite(d))
                continue;
            const double weight = exp(-(far + (d == 0 ? 0 : square(d / (2.5 * noise)))) / 2);
            sum += weight * d;
            total += weight;
        }
        expect_near(v, index, isfinite(*own) ? *own + sum / total : *own,
                    1e-4 * noise + 2e-7 * fabs(*own));
    }
    free(around.storage);
}

/* The last variant does not fit a GPU's shared memory, so only small images get it. */
static void draw_sigmas(step_case *each, const vh_option *option, void *field) {
    vh_length *sigmas = field;
    const bool is_small = each->key.voxels < 1200;
    for (int axis = 0; axis < 3; axis++) {
        const double values[VARIANTS] = {
            each->key.voxels < 10000 ? 1 : 0.7, 0.5,
            ONE_OF(each, 0, 0.4, 0.8),          each->input->geometry.spacing[axis] * 0.6,
            axis == each->turn % 3 ? 2.2 : 0,   is_small ? (axis == 1 ? 1.7 : 3.1) : 0.4};
        sigmas[axis] = (vh_length){values[each->variant],
                                   each->variant == 3 ? VH_LENGTH_MM : VH_LENGTH_VOXELS};
    }
}

static const workload load = {.passes = 6,
                              .large_cases = 1,
                              .skips_blocks = true,
                              PATTERNS(TISSUE, TISSUE, TISSUE, TISSUE, EXTREMES)};

STEP_TEST(bilateral) = {
    .definition = check_bilateral,
    .load = &load,
    .modes = {{.options = "sigma"}, {.options = "noise"}},
    .draws = {{"noise", draw_noise}, {"sigma", draw_sigmas}},
    .is_slow = true,
};
