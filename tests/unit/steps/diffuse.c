#include "draws.h"
#include "stencils.h"
#include "voxhalo/filters.h"

static void diffuse_once(const volume *v, double noise) {
    double finest = INFINITY, weights[3], total = 1;
    for (int axis = 0; axis < 3; axis++)
        finest = v->size[axis] > 1 ? fmin(finest, v->spacing[axis]) : finest;
    for (int axis = 0; axis < 3; axis++) {
        weights[axis] = v->size[axis] > 1 ? pow(finest / v->spacing[axis], 2) : 0;
        total += 2 * weights[axis];
    }
    const padded around = pad_values(v, v->values, (const int[]){1, 1, 1});
    for (int64_t index = 0; index < v->count; index++) {
        const double *own = padded_at(v, &around, index);
        v->values[index] = *own;
        for (int face = 0; face < 6; face++) {
            const double d = own[around.steps[face / 2] * (face % 2 ? 1 : -1)] - *own;
            if (isfinite(d) && d != 0)
                v->values[index] += weights[face / 2] / total * d * exp(-pow(d / (2 * noise), 2));
        }
    }
    free(around.storage);
}

static void check_diffuse(const volume *v) {
    const vh_diffuse_options *options = v->options;
    const double noise = noise_of(v, options->noise);
    for (int iteration = 0; iteration < options->iterations; iteration++)
        diffuse_once(v, noise);
    for (int64_t index = 0; index < v->count; index++)
        expect_near(v, index, v->values[index], 1e-4 * noise + 1e-6 * fabs(v->values[index]));
}

static void draw_iterations(step_case *each, const vh_option *option, void *field) {
    *(int32_t *)field = 1 + (int32_t)draw_below(each, 4);
}

static const workload load = {
    .passes = 5, .large_cases = 2, PATTERNS(TISSUE, TISSUE, TISSUE, EXTREMES, PERCOLATION)};

STEP_TEST(diffuse) = {
    .definition = check_diffuse,
    .load = &load,
    .modes = {{.options = "iterations"}, {.options = "noise"}},
    .draws = {{"noise", draw_noise}, {"iterations", draw_iterations}},
    .is_slow = true,
};
