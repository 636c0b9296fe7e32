/* The Gaussian and the median. */
#include "definitions.h"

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

void check_gaussian(const volume *v) {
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

static bool sorts_before(double a, double b) {
    return a < b || (isnan(b) && !isnan(a));
}

/* A value is the median if at most half the window is on either side of it. */
void check_median(const volume *v) {
    const vh_median_options *options = v->options;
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
