/* N4 in double precision, with a spline that is not taken apart by axis and is never refined: each
 * level adds a spline of its own to the field. */
#include "definitions.h"
#include "draws.h"

#include <float.h>

enum { BINS = 640, BINS_PER_UNIT = 64, TOP_BIN = 576, WAVES = 1024 };

/* The least denormals count as 0. */
static const double least_signal = 1e-40;

typedef struct model {
    const volume *v;
    bool *mask, *sampled;
    int64_t masked, samples;
    double limit;
    int64_t shrink[3];
    int spans[3];
    double *field; /* its logarithm */
} model;

static int64_t count_between(const volume *v, double lower, double upper) {
    int64_t count = 0;
    for (int64_t index = 0; index < v->count; index++)
        count += is_between(v->values[index], lower, upper);
    return count;
}

static bool is_ct(const volume *v) {
    const int64_t air = count_between(v, -1100, -700), edges = count_between(v, -600, -200);
    return air * 20 >= v->count && air >= 2 * edges &&
           (edges + count_between(v, -200, -20)) * 1000 >= air;
}

/* The percentile is rounded up to one of 256 steps in an octave, which are aligned to `anchor`. */
static double hot_limit(double percentile, double anchor) {
    int twos;
    const double scale = M_SQRT1_2 / 2 / frexp(anchor, &twos);
    const double steps = floor(frexp(percentile * scale, &twos) * 512);
    return 4 * ldexp((steps + 1) / 512, twos) / scale;
}

/* NaN if no voxel is positive. */
static double find_limit(const volume *v, const vh_image *within) {
    int64_t count, positive = 0;
    double *values = finite_values(v, within, &count), limit = NAN;
    qsort(values, count, sizeof *values, compare_doubles);
    while (positive < count && values[count - 1 - positive] > least_signal)
        positive++;
    if (positive > 0) {
        const double percentile =
            values[count - 1 - vh_min(vh_divide_up(positive, 1000), (positive - 1) / 2)];
        limit = hot_limit(percentile, values[count - 1]);
        while (values[count - 1] > limit)
            count--;
        limit = hot_limit(percentile, values[count - 1]);
    }
    free(values);
    return limit;
}

/* Otsu's criterion, at the reported threshold and at every other. The step's histogram rounds the
 * values a little. */
static void check_threshold(const volume *v, double limit, double threshold) {
    double *values = calloc(v->count, sizeof *values), total = 0;
    int64_t count = 0;
    for (int64_t index = 0; index < v->count; index++) {
        const double value =
            is_between(v->values[index], least_signal, FLT_MAX) ? v->values[index] : 0;
        if (value <= limit)
            total += values[count++] = value;
    }
    qsort(values, count, sizeof *values, compare_doubles);
    double sum = 0, best = 0, best_ratio = 1, at_threshold = 0;
    for (int64_t dark = 1; dark < count; dark++) {
        sum += values[dark - 1];
        const double lower = sum / (double)dark, upper = (total - sum) / (double)(count - dark);
        const double score = (double)dark * (double)(count - dark) * pow(upper - lower, 2);
        if (values[dark - 1] <= threshold && values[dark] > threshold)
            at_threshold = score;
        if (score > best) {
            best = score;
            best_ratio = lower / upper;
        }
    }
    EXPECT((threshold == 0 && best_ratio > 0.49) ||
               (at_threshold >= 0.99 * best && best_ratio < 0.51),
           v->each, 0);
    free(values);
}

static void take_samples(model *m, double threshold) {
    const volume *v = m->v;
    const vh_bias_options *options = v->options;
    for (int axis = 0; axis < 3; axis++) /* By default no case is large enough to be shrunk. */
        m->shrink[axis] = vh_max(1, vh_min(options->shrink[axis], v->size[axis]));
    for (int64_t index = 0; index < v->count; index++) {
        const double value = v->values[index];
        m->mask[index] = is_set(v, options->within, index) && value > threshold &&
                         value > m->limit * exp(-8) && value <= m->limit;
        int64_t at[3];
        position_of(v->size, index, at);
        m->sampled[index] = m->mask[index];
        for (int axis = 0; axis < 3; axis++)
            m->sampled[index] &=
                at[axis] % m->shrink[axis] == (v->size[axis] - 1) % m->shrink[axis] / 2;
        m->masked += m->mask[index];
        m->samples += m->sampled[index];
    }
}

static double cubic_b_spline(double distance) {
    const double d = fabs(distance);
    return d < 1 ? (4 - 6 * d * d + 3 * d * d * d) / 6 : (2 - d) * (2 - d) * (2 - d) / 6;
}

/* Lists the 64 control points of a voxel, and their weights. */
static void find_controls(const model *m, int64_t index, int controls[64], double weights[64]) {
    int64_t at[3];
    position_of(m->v->size, index, at);
    int count = 1;
    controls[0] = 0;
    weights[0] = 1;
    for (int axis = 0; axis < 3; axis++, count *= 4) {
        const double place = ((double)at[axis] + 0.5) * m->spans[axis] / (double)m->v->size[axis];
        for (int tap = 4 * count - 1; tap >= 0; tap--) {
            const int control = (int)place + tap / count;
            controls[tap] = controls[tap % count] * (m->spans[axis] + 3) + control;
            weights[tap] = weights[tap % count] * cubic_b_spline(place - (control - 1));
        }
    }
}

static double bin_of(const model *m, int64_t index) {
    const double logarithm = log(m->v->values[index] / m->limit) - m->field[index];
    return fmax(0, fmin(TOP_BIN + BINS_PER_UNIT * logarithm, BINS - 1.000001));
}

/* Gives what the Gaussian and the Wiener filter weigh a bin at that distance. */
static void find_filters(double blur[BINS], double wiener[BINS]) {
    const double sigma = 0.15 * BINS_PER_UNIT / sqrt(8 * log(2));
    for (int distance = 0; distance < BINS; distance++) {
        blur[distance] = distance <= 24 ? exp(-pow(distance / sigma, 2) / 2) : 0;
        wiener[distance] = 0;
        for (int wave = -WAVES / 2; wave < WAVES / 2 && distance <= 64; wave++) {
            const double frequency = 2 * M_PI * wave / WAVES;
            const double gain = exp(-pow(frequency * sigma, 2) / 2);
            wiener[distance] += cos(frequency * distance) * gain / (gain * gain + 0.01);
        }
    }
}

/* Gives the true bin that is expected of a sample in each bin. */
static void find_expectations(const model *m, double expected[BINS]) {
    static double blur[BINS], wiener[BINS];
    if (blur[0] == 0)
        find_filters(blur, wiener);
    double counts[BINS] = {0}, sharp[BINS] = {0};
    for (int64_t index = 0; index < m->v->count; index++) {
        if (!m->sampled[index])
            continue;
        const double bin = bin_of(m, index);
        counts[(int)bin] += 1 - (bin - floor(bin));
        counts[(int)bin + 1] += bin - floor(bin);
    }
    for (int from = 0; from < BINS; from++)
        for (int bin = 0; bin < BINS && counts[from] > 0; bin++)
            sharp[bin] += wiener[abs(bin - from)] * counts[from];
    for (int bin = 0; bin < BINS; bin++) {
        double sum = 0, total = 0;
        for (int from = (int)vh_max(0, bin - 24); from < vh_min(BINS, bin + 25); from++) {
            const double weight = blur[abs(bin - from)] * fmax(sharp[from], 0);
            sum += weight * from;
            total += weight;
        }
        expected[bin] = total > 0 ? sum / total : bin;
    }
}

/* Returns the standard deviation of the change at the samples. */
static double iterate(const model *m) {
    const int count = (m->spans[0] + 3) * (m->spans[1] + 3) * (m->spans[2] + 3);
    double *pulls = calloc(count, sizeof *pulls), *coverage = calloc(count, sizeof *coverage);
    double expected[BINS], weights[64], sum = 0, squares = 0;
    int controls[64];
    find_expectations(m, expected);
    for (int64_t index = 0; index < m->v->count; index++) {
        if (!m->sampled[index])
            continue;
        const double bin = bin_of(m, index), part = bin - floor(bin);
        const double residual =
            bin - (1 - part) * expected[(int)bin] - part * expected[(int)bin + 1];
        find_controls(m, index, controls, weights);
        double norm = 0;
        for (int tap = 0; tap < 64; tap++)
            norm += weights[tap] * weights[tap];
        for (int tap = 0; tap < 64; tap++) {
            const double say = weights[tap] * weights[tap];
            pulls[controls[tap]] += say * weights[tap] * residual / BINS_PER_UNIT / norm;
            coverage[controls[tap]] += say;
        }
    }
    for (int64_t index = 0; index < m->v->count; index++) {
        find_controls(m, index, controls, weights);
        double change = 0;
        for (int tap = 0; tap < 64; tap++)
            if (coverage[controls[tap]] > 0)
                change += weights[tap] * pulls[controls[tap]] / coverage[controls[tap]];
        m->field[index] += change;
        sum += m->sampled[index] ? change : 0;
        squares += m->sampled[index] ? change * change : 0;
    }
    free(pulls);
    free(coverage);
    return sqrt(fmax(squares / (double)m->samples - pow(sum / (double)m->samples, 2), 0));
}

static bool is_constant(const model *m) {
    double least = INFINITY, greatest = 0;
    for (int64_t index = 0; index < m->v->count; index++) {
        least = m->sampled[index] ? fmin(least, m->v->values[index]) : least;
        greatest = m->sampled[index] ? fmax(greatest, m->v->values[index]) : greatest;
    }
    return least == greatest;
}

/* Returns the number of iterations. */
static int fit(model *m) {
    const volume *v = m->v;
    const vh_bias_options *options = v->options;
    double longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = fmax(longest, v->size[axis] > 1 ? (double)v->size[axis] * v->spacing[axis] : 0);
    int done = 0;
    for (int level = 0; level < options->levels && !is_constant(m); level++) {
        for (int axis = 0; axis < 3; axis++) {
            const double voxels = (double)v->size[axis] / m->spans[axis];
            if (voxels * v->spacing[axis] > M_SQRT2 * ldexp(longest, -level) &&
                voxels / 2 >= fmax(2, (double)m->shrink[axis]))
                m->spans[axis] *= 2;
        }
        for (int iteration = 0; iteration < options->iterations; iteration++) {
            done++;
            if (iterate(m) < options->convergence)
                break;
        }
    }
    return done;
}

static bool is_close(double found, double wanted) {
    return is_same(found, as_float(wanted)) ||
           fabs(found - wanted) <= 1e-4 * fabs(wanted) + FLT_TRUE_MIN;
}

static void check_result(const model *m) {
    const volume *v = m->v;
    double before = 0, after = 0, least = INFINITY, greatest = 0;
    for (int64_t index = 0; index < v->count; index++) {
        if (!m->mask[index])
            continue;
        before += v->values[index];
        after += v->values[index] / exp(m->field[index]);
        least = fmin(least, exp(m->field[index]));
        greatest = fmax(greatest, exp(m->field[index]));
    }
    const double gain = after / before;
    const bool gives_field = ((const vh_bias_options *)v->options)->field;
    for (int64_t index = 0; index < v->count; index++) {
        const double field = gain * exp(m->field[index]);
        EXPECT(is_close(v->result[index], gives_field ? field : v->values[index] / field), v->each,
               index);
    }
    EXPECT(v->each->expected->type == VH_FLOAT32, v->each, 0);
    EXPECT(is_close(*reported(v, "field_min", 1), gain * least), v->each, 0);
    EXPECT(is_close(*reported(v, "field_max", 1), gain * greatest), v->each, 0);
    EXPECT(*reported(v, "mask_voxels", 1) == (double)m->masked, v->each, 0);
}

static void check_bias(const volume *v) {
    const vh_bias_options *options = v->options;
    model m = {.v = v, .limit = find_limit(v, options->within), .spans = {1, 1, 1}};
    /* A refusal reports no threshold, so it is unknown how large Otsu's mask was. */
    const bool may_lack_samples = !v->result && !options->within &&
                                  (options->shrink[0] > 0 || strstr(v->each->refusal, "under 1%"));
    const bool is_unfit = isnan(m.limit) || is_ct(v) || may_lack_samples;
    if (is_unfit && is_refused(v, true))
        return;
    const bool has_threshold = v->result && !options->within;
    const double threshold = has_threshold ? *reported(v, "threshold", 1) : 0;
    if (has_threshold)
        check_threshold(v, m.limit, threshold);
    m.mask = calloc(v->count, sizeof *m.mask);
    m.sampled = calloc(v->count, sizeof *m.sampled);
    m.field = calloc(v->count, sizeof *m.field);
    take_samples(&m, threshold);
    if (!is_refused(v, m.samples < vh_min(m.masked, 64))) {
        EXPECT(*reported(v, "iterations", 1) == fit(&m), v->each, 0);
        check_result(&m);
    }
    free(m.mask);
    free(m.sampled);
    free(m.field);
}

static void draw_shrink(step_case *each, const vh_option *option, void *field) {
    for (int axis = 0; axis < 3; axis++)
        ((int32_t *)field)[axis] = (int32_t)ONE_OF(each, 1, 1, 2, 3, 5);
}

static void draw_levels(step_case *each, const vh_option *option, void *field) {
    *(int32_t *)field = (int32_t)ONE_OF(each, 1, 2, 3, 5);
}

/* A GPU is first waited for after ten. */
static void draw_iterations(step_case *each, const vh_option *option, void *field) {
    const bool is_small = vh_voxels_per_volume(each->input) < 2000;
    *(int32_t *)field = (int32_t)ONE_OF(each, 1, 2, 3, is_small ? 12 : 2);
}

static void draw_convergence(step_case *each, const vh_option *option, void *field) {
    *(double *)field = ONE_OF(each, 0, 0, 0, 0.0004, 0.003);
}

static const workload load = {
    .passes = 5, .large_cases = 2, PATTERNS(TISSUE, TISSUE, TISSUE, EXTREMES, BLOBS)};

STEP_TEST(bias) = {
    .definition = check_bias,
    .load = &load,
    .modes = {{.options = "levels iterations convergence"},
              {.options = "levels iterations convergence within"},
              {.options = "levels iterations convergence shrink"},
              {.options = "levels iterations convergence shrink within"}},
    .draws = {{"shrink", draw_shrink},
              {"levels", draw_levels},
              {"iterations", draw_iterations},
              {"convergence", draw_convergence}},
    .may_refuse = true,
    .is_slow = true,
};
