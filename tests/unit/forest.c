#include "forest.h"

#include "neighbours.h"

enum { MOST_STEPS = 16383 };

typedef struct edge {
    double order[5]; /* higher end, lower end, steps on a plateau, first voxel, axis */
    int64_t ends[2];
} edge;

static int compare_edges(const void *a, const void *b) {
    for (size_t key = 0; key < VH_COUNT(((edge *)0)->order); key++) {
        const double first = ((const edge *)a)->order[key], second = ((const edge *)b)->order[key];
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

static edge *list_edges(const volume *v, const double *heights, int64_t *count) {
    edge *edges = calloc(3 * v->count, sizeof *edges);
    *count = 0;
    for (int64_t index = 0; index < v->count; index++) {
        int64_t at[3];
        position_of(v->size, index, at);
        for (int axis = 0; axis < 3; axis++) {
            const int64_t next = step_from(v->size, at, (int[]){axis == 0, axis == 1, axis == 2});
            if (next >= 0 && !isnan(heights[index]) && !isnan(heights[next]))
                edges[(*count)++] =
                    (edge){{fmax(heights[index], heights[next]),
                            fmin(heights[index], heights[next]), 0, (double)index, axis},
                           {index, next}};
        }
    }
    return edges;
}

static bool is_level(const edge *each) {
    return each->order[0] == each->order[1];
}

/* Each voxel's steps along level edges to a seed, or to a voxel with a lower neighbour. */
static void count_steps(const volume *v, const double *heights, const double *seeds, edge *edges,
                        int64_t count) {
    double *steps = malloc(v->count * sizeof *steps);
    for (int64_t index = 0; index < v->count; index++)
        steps[index] = seeds[index] != 0 ? 0 : MOST_STEPS + 1;
    for (const edge *each = edges; each < edges + count; each++)
        if (!is_level(each))
            steps[each->ends[heights[each->ends[1]] == each->order[0]]] = 0;
    for (bool changed = true, backward = false; changed; backward = !backward) {
        changed = false;
        for (int64_t turn = 0; turn < count; turn++) {
            const edge *each = &edges[backward ? count - 1 - turn : turn];
            for (int end = 0; end < 2 && is_level(each); end++) {
                if (steps[each->ends[end]] > steps[each->ends[!end]] + 1) {
                    steps[each->ends[end]] = steps[each->ends[!end]] + 1;
                    changed = true;
                }
            }
        }
    }
    for (edge *each = edges; each < edges + count; each++)
        each->order[2] = is_level(each) ? steps[each->ends[0]] + steps[each->ends[1]] : 0;
    free(steps);
}

static int64_t *single_trees(int64_t count) {
    int64_t *parents = malloc(count * sizeof *parents);
    for (int64_t index = 0; index < count; index++)
        parents[index] = index;
    return parents;
}

static int64_t root_of(int64_t *parents, int64_t index) {
    while (parents[index] != index)
        index = parents[index] = parents[parents[index]];
    return index;
}

void flood_from_seeds(const volume *v, const double *heights, double *labels) {
    int64_t count, *parents = single_trees(v->count);
    edge *edges = list_edges(v, heights, &count);
    count_steps(v, heights, labels, edges, count);
    qsort(edges, count, sizeof *edges, compare_edges);
    for (const edge *each = edges; each < edges + count; each++) {
        const int64_t a = root_of(parents, each->ends[0]), b = root_of(parents, each->ends[1]);
        if (labels[a] == 0)
            parents[a] = b;
        else if (labels[b] == 0)
            parents[b] = a;
    }
    for (int64_t index = 0; index < v->count; index++)
        labels[index] = isnan(heights[index]) ? 0 : labels[root_of(parents, index)];
    free(edges);
    free(parents);
}

void mark_deep_minima(const volume *v, const double *heights, double depth, double *labels) {
    int64_t count, *parents = single_trees(v->count);
    edge *edges = list_edges(v, heights, &count);
    qsort(edges, count, sizeof *edges, compare_edges);
    for (int64_t index = 0; index < v->count; index++)
        labels[index] = isnan(heights[index]) ? 0 : (double)index + 1;
    for (const edge *each = edges; each < edges + count; each++) {
        const int64_t a = root_of(parents, each->ends[0]), b = root_of(parents, each->ends[1]);
        if (a == b)
            continue;
        const int64_t lower =
            heights[a] < heights[b] || (heights[a] == heights[b] && a < b) ? a : b;
        const int64_t higher = a + b - lower;
        parents[higher] = lower;
        if (each->order[0] == heights[higher] || each->order[0] - heights[higher] < depth)
            labels[higher] = 0;
    }
    free(edges);
    free(parents);
}
