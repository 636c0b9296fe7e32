#include "draws.h"
#include "stencils.h"
#include "voxhalo/filters.h"

/* `gaussian` has a definition of its own. */
static double *blurred(const volume *v, double sigma) {
    vh_gaussian_options options = VH_GAUSSIAN_OPTIONS;
    for (int axis = 0; axis < 3; axis++)
        options.sigma[axis].value = v->size[axis] > 1 ? sigma : 0;
    vh_image *image = NULL;
    ck_assert_int_eq(vh_gaussian(v->each->plain, v->each->input, &options, &image), VH_OK);
    double *values = read_volume(image, v->number);
    vh_image_free(image);
    return values;
}

static double second_derivative(const double *own, int64_t a, int64_t b, bool is_mixed) {
    double sums[3];
    for (int64_t n = 1; n <= 2; n++)
        sums[n] =
            is_mixed
                ? ((own[n * (a + b)] - own[n * (a - b)]) + (own[-n * (a + b)] - own[n * (b - a)])) /
                      4
                : (own[n * a] - *own) + (own[-n * a] - *own);
    return (16 * sums[1] - sums[2]) / 12;
}

/* Jacobi's rotations leave the eigenvalues on the diagonal. */
static void diagonalise(double m[3][3]) {
    for (int turn = 0; turn < 15; turn++) {
        const int p = turn % 3, q = (p + 1) % 3, r = (p + 2) % 3;
        if (m[p][q] == 0)
            continue;
        const double theta = (m[q][q] - m[p][p]) / (2 * m[p][q]);
        const double t = copysign(1, theta) / (fabs(theta) + sqrt(theta * theta + 1));
        const double c = 1 / sqrt(t * t + 1), rp = m[r][p], rq = m[r][q];
        m[p][p] -= t * m[p][q];
        m[q][q] += t * m[p][q];
        m[p][q] = m[q][p] = 0;
        m[r][p] = m[p][r] = c * (rp - t * rq);
        m[r][q] = m[q][r] = c * (rq + t * rp);
    }
}

static int by_magnitude(const void *a, const void *b) {
    return compare_doubles(&(double){fabs(*(const double *)a)},
                           &(double){fabs(*(const double *)b)});
}

/* The measure jumps where two eigenvalues of opposite signs change places, so it gives a range. */
static void frangi(double h[3][3], bool is_flat, double contrast, double range[2]) {
    diagonalise(h);
    double l[3] = {h[0][0], h[1][1], h[2][2]};
    qsort(l, 3, sizeof *l, by_magnitude);
    const double squares = l[0] * l[0] + l[1] * l[1] + l[2] * l[2];
    double score = 1 - exp(-squares / (2 * contrast * contrast));
    if (squares > 0 && is_flat)
        score *= exp(-2 * pow(l[1] / l[2], 2));
    else if (squares > 0)
        score *= l[1] == 0 ? 0
                           : (1 - exp(-2 * pow(l[1] / l[2], 2))) *
                                 exp(-2 * l[0] * l[0] / fabs(l[1] * l[2]));
    const double near = 1e-3 * fabs(l[2]);
    const bool may_jump = fabs(l[1] + l[2]) < near || (!is_flat && fabs(l[0] + l[1]) < near);
    const bool is_bright = l[2] < 0 && (is_flat || l[1] < 0);
    range[0] = fmax(range[0], is_bright && !may_jump ? score : 0);
    range[1] = fmax(range[1], is_bright || may_jump ? score : 0);
}

static void add_scale(const volume *v, double sigma, double contrast, double (*ranges)[2]) {
    const double sign = ((const vh_vesselness_options *)v->options)->dark ? -1 : 1;
    double axes[3][3], *values = blurred(v, sigma);
    dual_axes(v, axes);
    const padded around = pad_values(v, values, (const int[]){2, 2, 2});
    for (int64_t index = 0; index < v->count; index++) {
        double h[3][3] = {{0}}, size = 0;
        for (int pair = 0; pair < 9; pair++) {
            const int a = pair / 3, b = pair % 3;
            const double entry = second_derivative(padded_at(v, &around, index), around.steps[a],
                                                   around.steps[b], a != b);
            size += fabs(entry);
            for (int to = 0; to < 9; to++)
                h[to / 3][to % 3] +=
                    sign * sigma * sigma * entry * axes[a][to / 3] * axes[b][to % 3];
        }
        if (size < 1e35)
            frangi(h, flat_axis(v->size) >= 0, contrast, ranges[index]);
        else /* float32 may overflow */
            ranges[index][1] = isfinite(size) ? fmax(ranges[index][1], 2) : INFINITY;
    }
    free(around.storage);
    free(values);
}

static void check_vesselness(const volume *v) {
    const vh_vesselness_options *options = v->options;
    const double contrast = given_or_reported(v, options->contrast, "contrast");
    double(*ranges)[2] = calloc(v->count, sizeof *ranges);
    for (size_t scale = 0; scale < options->sigmas.count; scale++)
        add_scale(v, options->sigmas.values[scale], contrast, ranges);
    for (int64_t index = 0; index < v->count; index++) {
        const double *range = ranges[index], got = v->result[index];
        EXPECT(isnan(got) ? range[1] > 1 : got >= 0 && got <= 1 && isfinite(range[1]), v->each,
               index);
        if (!isnan(got))
            expect_near(v, index, (range[0] + range[1]) / 2, (range[1] - range[0]) / 2 + 1e-3);
    }
    free(ranges);
}

static void draw_sigmas(step_case *each, const vh_option *option, void *field) {
    vh_numbers *sigmas = field;
    sigmas->count = 1 + draw_below(each, each->key.voxels < 5000 ? 3 : 2);
    for (size_t scale = 0; scale < sigmas->count; scale++)
        sigmas->values[scale] = ONE_OF(each, 0.3, 0.7, 1, 1.6) * each->input->geometry.spacing[0];
}

static const workload load = {.passes = 5,
                              .large_cases = 1,
                              PATTERNS(TISSUE, SERPENTINE, TISSUE, PERCOLATION, BLOBS, EXTREMES)};

STEP_TEST(vesselness) = {
    .definition = check_vesselness,
    .load = &load,
    .modes = {{.options = "sigmas"}, {.options = "contrast sheared"}},
    .draws = {{"sigmas", draw_sigmas}, {"contrast", draw_noise}},
    .is_slow = true,
};
