#include "interpolation.h"

static int64_t reflect(int64_t index, int64_t n, bool repeats_edge) {
    while (n > 1 && (index < 0 || index >= n))
        index = index < 0 ? -index - repeats_edge : 2 * (n - 1) + repeats_edge - index;
    return n > 1 ? index : 0;
}

static double neighbour(const double *values, const int64_t size[3], int64_t index, int axis,
                        int64_t offset, bool repeats_edge) {
    const int64_t stride = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
    const int64_t at = index / stride % size[axis];
    return values[index + (reflect(at + offset, size[axis], repeats_edge) - at) * stride];
}

static double *copy_of(const double *values, int64_t count) {
    return memcpy(malloc(count * sizeof *values), values, count * sizeof *values);
}

void blur_along(double *values, const int64_t size[3], int axis, double sigma) {
    const int64_t count = size[0] * size[1] * size[2], radius = (int64_t)(4 * sigma + 0.5);
    double *before = copy_of(values, count);
    for (int64_t index = 0; radius > 0 && index < count; index++) {
        double sum = 0, total = 0;
        for (int64_t offset = -radius; offset <= radius; offset++) {
            const double weight = exp(-(double)(offset * offset) / (2 * sigma * sigma));
            sum += weight * neighbour(before, size, index, axis, offset, false);
            total += weight;
        }
        values[index] = sum / total;
    }
    free(before);
}

/* The spline must pass through each voxel. A round of Gauss-Seidel at least halves the error. */
void solve_spline_along(double *values, const int64_t size[3], int axis) {
    const int64_t count = size[0] * size[1] * size[2];
    double *wanted = copy_of(values, count);
    for (int round = 0; size[axis] > 1 && round < 26; round++)
        for (int64_t index = 0; index < count; index++)
            values[index] = (6 * wanted[index] - neighbour(values, size, index, axis, -1, true) -
                             neighbour(values, size, index, axis, 1, true)) /
                            4;
    free(wanted);
}

static double tent(double distance) {
    return fmax(0, 1 - distance);
}

static double cubic_b_spline(double distance) {
    const double far = fmax(0, 2 - distance), near = fmax(0, 1 - distance);
    return (far * far * far - 4 * near * near * near) / 6;
}

typedef struct tap {
    double value, weight;
} tap;

/* Lists the voxels within `width` / 2 of the position that have a weight. */
static int list_taps(const double *values, const int64_t size[3], const double position[3],
                     int width, tap *taps) {
    int count = 0;
    for (int number = 0; number < width * width * width; number++) {
        int64_t at[3];
        double weight = 1;
        position_of((int64_t[]){width, width, width}, number, at);
        for (int axis = 0; axis < 3; axis++) {
            at[axis] += (int64_t)floor(position[axis]) + 1 - width / 2;
            weight *= (width == 2 ? tent : cubic_b_spline)(fabs((double)at[axis] - position[axis]));
            at[axis] = reflect(at[axis], size[axis], true);
        }
        if (weight > 0)
            taps[count++] = (tap){values[index_of(size, at)], weight};
    }
    return count;
}

static double weighted_sum(const double *values, const int64_t size[3], const double position[3],
                           int width) {
    tap taps[64];
    double sum = 0;
    for (int count = list_taps(values, size, position, width, taps); count-- > 0;)
        sum += taps[count].weight * taps[count].value;
    return sum;
}

double nearest_at(const double *values, const int64_t size[3], const double position[3]) {
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (int64_t)floor(position[axis] + 0.5);
    return values[index_of(size, at)];
}

double linear_at(const double *values, const int64_t size[3], const double position[3]) {
    return weighted_sum(values, size, position, 2);
}

double spline_at(const double *coefficients, const int64_t size[3], const double position[3]) {
    return weighted_sum(coefficients, size, position, 4);
}

bool label_at(const double *values, const int64_t size[3], const double position[3],
              double *label) {
    tap taps[8];
    double sums[8] = {0}, greatest = 0;
    const int count = list_taps(values, size, position, 2, taps);
    for (int one = 0; one < count; one++) {
        for (int other = 0; other < count; other++)
            sums[one] += is_same(taps[one].value, taps[other].value) ? taps[other].weight : 0;
        greatest = fmax(greatest, sums[one]);
    }
    const double nearest = nearest_at(values, size, position);
    bool is_clear = true, nearest_wins = false;
    *label = NAN;
    for (int one = 0; one < count; one++) {
        const bool is_tied = greatest - sums[one] < 1e-9;
        is_clear &= is_tied || greatest - sums[one] > 1e-5;
        nearest_wins |= is_tied && is_same(taps[one].value, nearest);
        *label = is_tied ? fmin(*label, taps[one].value) : *label;
    }
    *label = nearest_wins ? nearest : *label;
    return is_clear;
}
