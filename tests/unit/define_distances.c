/* Distances, and the steps with a ball. */
#include "definitions.h"

#include <float.h>

/* Lets every voxel try every other on its line along the axis. */
static void search_lines(const volume *v, int axis, double unit, double *squares) {
    const int64_t n = v->size[axis];
    const int64_t step = axis == 0 ? 1 : axis == 1 ? v->size[0] : v->size[0] * v->size[1];
    double *line = calloc(n, sizeof *line), *gaps = calloc(n, sizeof *gaps);
    for (int64_t gap = 1; gap < n; gap++)
        gaps[gap] = ((double)gap * unit) * ((double)gap * unit);
    for (int64_t number = 0; number < v->count / n; number++) {
        double *first = squares + number / step * step * n + number % step;
        for (int64_t at = 0; at < n; at++)
            line[at] = first[at * step];
        for (int64_t at = 0; at < n; at++) {
            double best = line[at];
            for (int64_t gap = 1; gap < n && gaps[gap] < best; gap++) {
                if (at >= gap && line[at - gap] + gaps[gap] < best)
                    best = line[at - gap] + gaps[gap];
                if (at + gap < n && line[at + gap] + gaps[gap] < best)
                    best = line[at + gap] + gaps[gap];
            }
            first[at * step] = best;
        }
    }
    free(gaps);
    free(line);
}

/* To the nearest set or unset voxel, with a step along each axis as long as its unit. The square
 * is a sum over the axes, so its least can be found one axis after another. */
static double *distances_to(const volume *v, bool set, const double units[3]) {
    double *distances = calloc(v->count, sizeof *distances);
    for (int64_t index = 0; index < v->count; index++)
        distances[index] = (v->values[index] != 0) == set ? 0 : INFINITY;
    for (int axis = 0; axis < 3; axis++)
        search_lines(v, axis, units[axis], distances);
    for (int64_t index = 0; index < v->count; index++)
        distances[index] = (float)sqrt(distances[index]);
    return distances;
}

void check_distance(const volume *v) {
    const vh_distance_options *options = v->options;
    double *inside = distances_to(v, false, v->spacing);
    if (options->is_signed) {
        double *outside = distances_to(v, true, v->spacing);
        for (int64_t index = 0; index < v->count; index++)
            inside[index] -= outside[index];
        free(outside);
    }
    expect_voxels(v, VH_FLOAT32, inside);
    free(inside);
}

/* Spreads the set voxels over a ball, or else the unset ones. */
static void spread(const volume *v, bool set) {
    const vh_length *radius = ((const vh_ball_options *)v->options)->radius;
    double radii_per_step[3];
    for (int axis = 0; axis < 3; axis++)
        radii_per_step[axis] =
            (radius[axis].unit == VH_LENGTH_MM ? v->spacing[axis] : 1) / radius[axis].value;
    double *distances = distances_to(v, set, radii_per_step);
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = (distances[index] <= 1 + FLT_EPSILON) == set;
    free(distances);
}

void check_ball(const volume *v) {
    const vh_step *step = v->each->step;
    const bool dilates_first = step == &vh_step_dilate || step == &vh_step_close;
    spread(v, dilates_first);
    if (step == &vh_step_open || step == &vh_step_close)
        spread(v, !dilates_first);
    expect_mask(v, v->values);
}
