/* Plain C against the definitions, written the slow and obvious way. */
#include "cases.h"
#include "patterns.h"

#include <stdlib.h>

/* Check records every assertion that passes, which is too slow for one on each voxel. */
#define EXPECT(condition, each, index)                                                  \
    do {                                                                                \
        if (!(condition))                                                               \
            ck_abort_msg("%s: voxel %ld: %s", (each)->name, (long)(index), #condition); \
    } while (0)

/* One volume of a case. */
typedef struct volume {
    const step_case *each;
    const int64_t *size;
    int64_t count, first;
    double *values;
    double *result;
    bool is_last;
} volume;

static double *read_volume(const volume *v, const vh_image *image) {
    double *values = calloc(v->count, sizeof *values);
    for (int64_t index = 0; index < v->count; index++)
        values[index] = voxel_at(image, v->first + index);
    return values;
}

static bool is_set(const volume *v, const vh_image *mask, int64_t index) {
    return !mask || voxel_at(mask, v->first + index) != 0;
}

static bool is_between(double value, double lower, double upper) {
    return !isnan(value) && !(value < lower) && !(value > upper);
}

/* For each position from -radius on, the voxel that stands there, found by bouncing off the ends.
 */
static int64_t *extend_axis(int64_t n, int64_t radius, vh_border border) {
    int64_t *sources = calloc(n + 2 * radius, sizeof *sources);
    for (int64_t position = -radius; position < n + radius; position++) {
        int64_t at = position;
        while ((at < 0 || at >= n) && border != VH_BORDER_CONSTANT) {
            if (border == VH_BORDER_NEAREST || n == 1)
                at = at < 0 ? 0 : n - 1;
            else if (border == VH_BORDER_REFLECT)
                at = at < 0 ? -1 - at : 2 * n - 1 - at;
            else
                at = at < 0 ? -at : 2 * n - 2 - at;
        }
        sources[position + radius] = at < 0 || at >= n ? -1 : at;
    }
    return sources;
}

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
    const vh_gaussian_options *options = (const void *)&v->each->options;
    double scale = 1e-37;
    for (int64_t index = 0; index < v->count; index++)
        scale = isfinite(v->values[index]) ? fmax(scale, fabs(v->values[index])) : scale;
    for (int axis = 0; axis < (v->size[2] > 1 ? 3 : 2); axis++) {
        const vh_length length = options->sigma[axis];
        const double sigma =
            length.value / (length.unit == VH_UNIT_MM ? v->each->input->geometry.spacing[axis] : 1);
        if (sigma > 0)
            blur_axis(v, axis, sigma, (int64_t)(options->truncate * sigma + 0.5), options->border);
    }
    for (int64_t index = 0; index < v->count; index++) {
        const double want = v->values[index], got = v->result[index];
        EXPECT(isnan(want) ? isnan(got) : got == want || fabs(got - want) <= 5e-6 * scale, v->each,
               index);
    }
}

static bool sorts_before(double a, double b) {
    return a < b || (isnan(b) && !isnan(a));
}

/* A value is the median if at most half the window is on either side of it. */
static void check_median(const volume *v) {
    const vh_median_options *options = (const void *)&v->each->options;
    const int64_t nx = v->size[0], ny = v->size[1];
    const int width[3] = {options->size[0], options->size[1],
                          v->size[2] > 1 ? options->size[2] : 1};
    int64_t *sources[3];
    for (int axis = 0; axis < 3; axis++)
        sources[axis] = extend_axis(v->size[axis], width[axis] / 2, options->border);
    for (int64_t index = 0; index < v->count; index++) {
        const int64_t *xs = sources[0] + index % nx, *ys = sources[1] + index / nx % ny;
        const int64_t *zs = sources[2] + index / nx / ny;
        int below = 0, above = 0;
        for (int k = 0; k < width[2]; k++) {
            for (int j = 0; j < width[1]; j++) {
                for (int i = 0; i < width[0]; i++) {
                    const bool outside = xs[i] < 0 || ys[j] < 0 || zs[k] < 0;
                    const double value = outside ? 0 : v->values[(zs[k] * ny + ys[j]) * nx + xs[i]];
                    below += sorts_before(value, v->result[index]);
                    above += sorts_before(v->result[index], value);
                }
            }
        }
        const int half = width[0] * width[1] * width[2] / 2;
        EXPECT(below <= half && above <= half, v->each, index);
    }
    for (int axis = 0; axis < 3; axis++)
        free(sources[axis]);
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* No split of the sorted values may separate the classes better than the reported one. */
static void check_otsu(const volume *v, const vh_image *within, double threshold) {
    double *sorted = calloc(v->count, sizeof *sorted);
    int64_t count = 0;
    for (int64_t index = 0; index < v->count; index++)
        if (isfinite(v->values[index]) && is_set(v, within, index))
            sorted[count++] = v->values[index];
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    const double least = sorted[0], range = sorted[count - 1] - least;
    const bool binned = v->each->input->type == VH_FLOAT32 && range > 0;
    const double chosen = binned ? floor((threshold - least) / range * 256) : threshold;
    long double total = 0, sum = 0, best = 0, reported = 0;
    for (int64_t index = 0; index < count; index++) {
        if (binned) {
            const double bin = fmin(floor((sorted[index] - least) / range * 256), 255);
            sorted[index] = sorted[index] < least + bin * range / 256 ? bin - 1 : bin;
        }
        total += sorted[index];
    }
    for (int64_t low = 1; low < count; low++) {
        sum += sorted[low - 1];
        const long double gap = sum / low - (total - sum) / (count - low);
        const long double variance = gap * gap * low * (count - low);
        best = sorted[low] > sorted[low - 1] ? fmaxl(best, variance) : best;
        reported = sorted[low - 1] == chosen ? variance : reported;
    }
    /* Floats on a bin's edge may fall either way, since the edges themselves are float32. */
    EXPECT(reported >= best * (binned ? 1 - 1e-3 : 1 - 1e-12), v->each, 0);
    EXPECT(range > 0 || threshold == least, v->each, 0);
    free(sorted);
}

static void check_threshold(const volume *v) {
    const vh_threshold_options *options = (const void *)&v->each->options;
    const bool otsu = options->method == VH_THRESHOLD_OTSU;
    if (otsu && !v->is_last)
        return;
    if (otsu)
        check_otsu(v, options->within, v->each->results[0]);
    double voxels = 0;
    for (int64_t index = 0; index < v->count; index++) {
        const bool wanted = otsu ? v->values[index] > v->each->results[0]
                                 : is_between(v->values[index], options->lower, options->upper);
        EXPECT(v->result[index] == (wanted && is_set(v, options->within, index)), v->each, index);
        voxels += v->result[index];
    }
    EXPECT(!v->is_last || voxels == v->each->results[otsu], v->each, 0);
}

/* Turns the voxels marked -1 that can be reached from `start` into `label`. */
static void flood(const volume *v, int64_t start, int connectivity, double label, int64_t *stack) {
    const int axes = connectivity == 26 ? 3 : connectivity == 18 || connectivity == 8 ? 2 : 1;
    const int64_t nx = v->size[0], ny = v->size[1], nz = v->size[2];
    int64_t depth = 0;
    v->values[stack[depth++] = start] = label;
    while (depth > 0) {
        const int64_t from = stack[--depth];
        for (int neighbour = 0; neighbour < 27; neighbour++) {
            const int dx = neighbour % 3 - 1, dy = neighbour / 3 % 3 - 1, dz = neighbour / 9 - 1;
            const int64_t x = from % nx + dx, y = from / nx % ny + dy, z = from / nx / ny + dz;
            const int64_t to = (z * ny + y) * nx + x;
            if (abs(dx) + abs(dy) + abs(dz) <= axes && x >= 0 && x < nx && y >= 0 && y < ny &&
                z >= 0 && z < nz && v->values[to] == -1)
                v->values[stack[depth++] = to] = label;
        }
    }
}

static int64_t index_of(const volume *v, const vh_point *point) {
    const double *at = point->position;
    return ((int64_t)at[2] * v->size[1] + (int64_t)at[1]) * v->size[0] + (int64_t)at[0];
}

static void check_grow(const volume *v) {
    const vh_grow_options *options = (const void *)&v->each->options;
    double lower = options->lower, upper = options->upper, voxels = 0;
    if (!isnan(options->tolerance)) {
        lower = v->values[index_of(v, options->seed)] - options->tolerance;
        upper = v->values[index_of(v, options->seed)] + options->tolerance;
    }
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] =
            is_between(v->values[index], lower, upper) && is_set(v, options->within, index) ? -1
                                                                                            : 0;
    int64_t *stack = calloc(v->count, sizeof *stack);
    for (size_t seed = 0; seed < options->seed_count; seed++)
        flood(v, index_of(v, &options->seed[seed]), options->connectivity, 1, stack);
    for (int64_t index = 0; options->seeds && index < v->count; index++)
        if (v->values[index] == -1 && is_set(v, options->seeds, index))
            flood(v, index, options->connectivity, 1, stack);
    free(stack);
    for (int64_t index = 0; index < v->count; index++) {
        EXPECT(v->result[index] == (v->values[index] == 1), v->each, index);
        voxels += v->result[index];
    }
    EXPECT(!v->is_last || voxels == v->each->results[0], v->each, 0);
}

static void check_label(const volume *v) {
    const vh_label_options *options = (const void *)&v->each->options;
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = v->values[index] != 0 ? -1 : 0;
    int64_t *stack = calloc(v->count, sizeof *stack);
    int labels = 0;
    for (int64_t index = 0; index < v->count; index++) {
        if (v->values[index] == -1)
            flood(v, index, options->connectivity, ++labels, stack);
        EXPECT(v->result[index] == v->values[index], v->each, index);
    }
    free(stack);
    EXPECT(!v->is_last || labels == v->each->results[0], v->each, 0);
}

static const struct {
    const vh_step *step;
    void (*check)(const volume *v);
} definitions[] = {{&vh_step_gaussian, check_gaussian},
                   {&vh_step_median, check_median},
                   {&vh_step_threshold, check_threshold},
                   {&vh_step_grow, check_grow},
                   {&vh_step_label, check_label}};

static void check_case(step_case *each) {
    size_t found = 0;
    while (found < VH_COUNT(definitions) - 1 && definitions[found].step != each->step)
        found++;
    ck_assert_msg(definitions[found].step == each->step, "%s has no definition here", each->name);
    volume v = {
        .each = each, .size = each->input->size, .count = vh_image_volume_count(each->input)};
    for (; v.first < vh_image_count(each->input); v.first += v.count) {
        v.is_last = v.first + v.count == vh_image_count(each->input);
        v.values = read_volume(&v, each->input);
        v.result = read_volume(&v, each->expected);
        definitions[found].check(&v);
        free(v.values);
        free(v.result);
    }
}

START_TEST(plain_c_meets_the_definition) {
    for_cases(_i, check_case);
}
END_TEST

int main(void) {
    TCase *tests = new_case("brute force");
    tcase_add_loop_test(tests, plain_c_meets_the_definition, 0, case_rounds());
    return run_case(tests);
}
