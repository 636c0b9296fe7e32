/* Each voxel takes the label of the seed with the cheapest path to it. */
#include "core/geometry.h"
#include "draws.h"
#include "neighbours.h"
#include "outliers.h"

enum { INLIER_LEVELS = 4095, OUTER_LEVELS = 30719, SHORTEST_STEP = 8, LONGEST_STEP = 65535 };

/* Whether every seed of that one's label is at least as far out. */
static bool is_innermost(const volume *v, const double *labels, int64_t seed, double sign) {
    for (int64_t index = 0; index < v->count; index++)
        if (labels[index] == labels[seed] && sign * v->values[index] < sign * v->values[seed])
            return false;
    return true;
}

/* Where the levels end on the side of that sign. `start` is the last inlier, `end` the last value.
 */
static double last_level(const volume *v, const double *labels, double sign, double start,
                         double end, double unit) {
    start *= sign;
    end *= sign;
    const double clip = start + fmin(ceil((end - start) / unit), OUTER_LEVELS) * unit;
    double first = INFINITY, farthest = -INFINITY, label = 0;
    bool several = false;
    for (int64_t index = 0; index < v->count; index++) {
        const double value = sign * v->values[index];
        if (!(value > clip))
            continue;
        first = fmin(first, value);
        if (labels[index] != 0 && is_innermost(v, labels, index, sign)) {
            farthest = fmax(farthest, value);
            several |= label != 0 && label != labels[index];
            label = labels[index];
        }
    }
    const bool widens = several || (label != 0 && first - start < farthest - first);
    return sign * (widens ? fmin(farthest + (farthest - start), end) : clip);
}

/* Two more bits for the labels halve the levels. */
static double most_levels(const volume *v, const double *labels) {
    double most = 65535, room = 1 << 23;
    for (int64_t index = 0; index < v->count; index++) {
        while (labels[index] >= room) {
            room *= 4;
            most = (most - 1) / 2;
        }
    }
    return fmin(most, 65534);
}

/* Replaces the values of open voxels by their levels, and the rest by NaN. */
static void find_levels(const volume *v, const vh_image *within, const double *labels) {
    for (int64_t index = 0; index < v->count; index++)
        if (!isfinite(v->values[index]) || !is_set(v, within, index))
            v->values[index] = NAN;
    int64_t count;
    double *sorted = sorted_values(v, NULL, &count), lower = 0, upper = 1, top = 0;
    if (count > 0 && sorted[0] < sorted[count - 1]) {
        double inliers[2];
        find_inliers(sorted, count, inliers);
        const double unit = (inliers[1] - inliers[0]) / INLIER_LEVELS;
        lower = last_level(v, labels, -1, inliers[0], sorted[0], unit);
        upper = last_level(v, labels, 1, inliers[1], sorted[count - 1], unit);
        top = fmin(rint((upper - lower) / unit), most_levels(v, labels));
    }
    for (int64_t index = 0; index < v->count; index++)
        if (!isnan(v->values[index]))
            v->values[index] =
                fmin(fmax(rint((v->values[index] - lower) * top / (upper - lower)), 0), top);
    free(sorted);
}

static double length_cost(const volume *v, const int offset[3]) {
    double finest = INFINITY, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        finest = v->size[axis] > 1 ? fmin(finest, v->spacing[axis]) : finest;
        for (int other = 0; other < 3; other++)
            square += offset[axis] * offset[other] * v->spacing[axis] * v->spacing[other] *
                      (axis == other ? 1 : vh_axis_cosine(&v->each->input->geometry, axis, other));
    }
    return fmin(LONGEST_STEP, fmax(1, rint(SHORTEST_STEP * sqrt(square) / finest)));
}

/* Voxels offer their paths to their neighbours until none is bettered. */
static void relax(const volume *v, neighbourhood around, double *costs, double *labels) {
    double lengths[26];
    for (int neighbour = 0; neighbour < around.count; neighbour++)
        lengths[neighbour] = length_cost(v, around.offsets[neighbour]);
    bool *has_offered = calloc(v->count, sizeof *has_offered);
    for (bool changed = true, backward = false; changed; backward = !backward) {
        changed = false;
        for (int64_t turn = 0; turn < v->count; turn++) {
            const int64_t from = backward ? v->count - 1 - turn : turn;
            if (has_offered[from] || labels[from] == 0)
                continue;
            has_offered[from] = changed = true;
            int64_t at[3];
            position_of(v->size, from, at);
            for (int neighbour = 0; neighbour < around.count; neighbour++) {
                const int64_t to = step_from(v->size, at, around.offsets[neighbour]);
                const double rise = to < 0 ? NAN : v->values[to] - v->values[from];
                const double cost = costs[from] + lengths[neighbour] + rise * rise;
                if (isnan(cost) || cost > costs[to] ||
                    (cost == costs[to] && labels[from] >= labels[to]))
                    continue;
                costs[to] = cost;
                labels[to] = labels[from];
                has_offered[to] = false;
            }
        }
    }
    free(has_offered);
}

static void check_grow_labels(const volume *v) {
    const vh_grow_labels_options *options = v->options;
    double *labels = read_volume(options->seeds, v->number),
           *costs = calloc(v->count, sizeof *costs);
    bool are_labels = true;
    for (int64_t index = 0; index < v->count; index++)
        are_labels &= is_label(labels[index]);
    if (!is_refused(v, !are_labels)) {
        find_levels(v, options->within, labels);
        for (int64_t index = 0; index < v->count; index++) {
            labels[index] = isnan(v->values[index]) ? 0 : labels[index];
            costs[index] = labels[index] != 0 ? 0 : INFINITY;
        }
        relax(v, neighbours_of(options->connectivity, -1), costs, labels);
        expect_int32_labels(v, labels);
    }
    free(costs);
    free(labels);
}

static const workload load = {.passes = 10,
                              .large_cases = 2,
                              PATTERNS(TISSUE, BLOBS, EXTREMES, SERPENTINE, PINHOLES, PERCOLATION)};

static const workload brief = {.passes = 2, .skips_blocks = true, PATTERNS(TISSUE)};

STEP_TEST(grow_labels) = {
    .definition = check_grow_labels,
    .load = &load,
    .modes = {{.options = "", .seed = 38}, {.options = "shifted", .load = &brief}},
    .draws = {{"seeds", draw_seed_labels}},
    .may_refuse = true,
    .is_slow = true,
};
