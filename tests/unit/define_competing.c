/* Labels that compete for voxels by the cost of a path. */
#include "definitions.h"

enum { TOP_LEVEL = 4095, SHORTEST_STEP = 8, LONGEST_STEP = 65535 };

/* Replaces the values of open voxels by their levels, and the rest by NaN. */
static void find_levels(const volume *v, const vh_image *within) {
    double least = INFINITY, greatest = -INFINITY;
    for (int64_t index = 0; index < v->count; index++) {
        if (!isfinite(v->values[index]) || !is_set(v, within, index))
            v->values[index] = NAN;
        least = fmin(least, v->values[index]);
        greatest = fmax(greatest, v->values[index]);
    }
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = rint((v->values[index] - least) * TOP_LEVEL /
                                (greatest > least ? greatest - least : 1));
}

static double length_cost(const volume *v, const int offset[3]) {
    double finest = INFINITY, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        finest = v->size[axis] > 1 ? fmin(finest, v->spacing[axis]) : finest;
        square += abs(offset[axis]) * v->spacing[axis] * v->spacing[axis];
    }
    return fmin(LONGEST_STEP, rint(SHORTEST_STEP * sqrt(square) / finest));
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

void check_grow_labels(const volume *v) {
    const vh_grow_labels_options *options = v->options;
    double *labels = read_volume(options->seeds, v->number),
           *costs = calloc(v->count, sizeof *costs);
    find_levels(v, options->within);
    bool are_labels = true;
    for (int64_t index = 0; index < v->count; index++) {
        are_labels &= is_label(labels[index]);
        labels[index] = isnan(v->values[index]) ? 0 : labels[index];
        costs[index] = labels[index] != 0 ? 0 : INFINITY;
    }
    if (!is_refused(v, !are_labels)) {
        relax(v, neighbours_of(options->connectivity, -1), costs, labels);
        expect_voxels(v, VH_INT32, labels);
        double voxels = 0;
        for (int64_t index = 0; index < v->count; index++)
            voxels += labels[index] != 0;
        EXPECT(*reported(v, "voxels", 1) == voxels, v->each, 0);
        EXPECT(v->each->expected->content == VH_CONTENT_LABELS, v->each, 0);
    }
    free(costs);
    free(labels);
}
