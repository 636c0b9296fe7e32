#include "draws.h"
#include "neighbours.h"

static void blur_axis(const volume *v, int axis, double sigma, int64_t radius, vh_border border) {
    const int64_t n = v->size[axis];
    const int64_t step = axis == 0 ? 1 : axis == 1 ? v->size[0] : v->size[0] * v->size[1];
    int64_t *sources = extend_axis(n, radius, border);
    double *weights = calloc(2 * radius + 1, sizeof *weights);
    double *blurred = calloc(v->count, sizeof *blurred);
    double total = 0;
    for (int64_t tap = 0; tap <= 2 * radius; tap++)
        total += weights[tap] = exp(-pow((double)(tap - radius) / sigma, 2) / 2);
    for (int64_t index = 0; index < v->count; index++) {
        const int64_t at = index / step % n;
        for (int64_t tap = 0; tap <= 2 * radius; tap++)
            if (sources[at + tap] >= 0)
                blurred[index] += weights[tap] * v->values[index + (sources[at + tap] - at) * step];
    }
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = blurred[index] / total;
    free(blurred);
    free(weights);
    free(sources);
}

static void check_gaussian(const volume *v) {
    const vh_gaussian_options *options = v->options;
    double scale = 1e-37;
    for (int64_t index = 0; index < v->count; index++)
        scale = isfinite(v->values[index]) ? fmax(scale, fabs(v->values[index])) : scale;
    for (int axis = 0; axis < (v->size[2] > 1 ? 3 : 2); axis++) {
        const vh_length length = options->sigma[axis];
        const double sigma = length.value / (length.unit == VH_LENGTH_MM ? v->spacing[axis] : 1);
        if (sigma > 0)
            blur_axis(v, axis, sigma, (int64_t)(options->truncate * sigma + 0.5), options->border);
    }
    for (int64_t index = 0; index < v->count; index++) {
        const double want = v->values[index], got = v->result[index];
        EXPECT(isnan(want) ? isnan(got) : got == want || fabs(got - want) <= 5e-6 * scale, v->each,
               index);
    }
}

/* With 4 sigmas, these give every radius of the fused kernel, mixed passes and long kernels. */
static void draw_sigmas(step_case *each, const vh_option *option, void *field) {
    vh_length *sigmas = field;
    for (int axis = 0; axis < 3; axis++) {
        const double small = draw_below(each, 9) / 4.0;
        const double mixed = ONE_OF(each, small, 3.3), lengthy = ONE_OF(each, 0, 17);
        const double mm = small * fmin(each->input->geometry.spacing[axis] * 1.4, 1);
        const double values[VARIANTS] = {1, 2, small, mm, mixed, lengthy};
        sigmas[axis] = (vh_length){values[each->variant],
                                   each->variant == 3 ? VH_LENGTH_MM : VH_LENGTH_VOXELS};
    }
}

static void draw_truncate(step_case *each, const vh_option *option, void *field) {
    *(double *)field = 1 + draw_below(each, 40) / 10.0;
}

static const workload load = {
    .passes = 30,
    .large_cases = 4,
    .skips_blocks = true,
    PATTERNS(TISSUE, EXTREMES, PERCOLATION, SERPENTINE, CHECKERBOARD, DENSE)};

STEP_TEST(gaussian) = {
    .definition = check_gaussian,
    .load = &load,
    .modes = {{.options = "border=reflect", .seed = 30},
              {.options = "border=nearest", .seed = 1},
              {.options = "border=mirror", .seed = 2},
              {.options = "border=constant", .seed = 3}},
    .draws = {{"sigma", draw_sigmas}, {"truncate", draw_truncate}},
    .uses_variants = true,
};
