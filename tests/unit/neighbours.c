#include "neighbours.h"

neighbourhood neighbours_of(int connectivity, int still_axis) {
    const int most_axes = connectivity == 26 ? 3 : connectivity == 18 || connectivity == 8 ? 2 : 1;
    neighbourhood around = {0};
    for (int cell = 0; cell < 27; cell++) {
        const int offset[3] = {cell % 3 - 1, cell / 3 % 3 - 1, cell / 9 - 1};
        const int axes = abs(offset[0]) + abs(offset[1]) + abs(offset[2]);
        if (axes > 0 && axes <= most_axes && (still_axis < 0 || offset[still_axis] == 0))
            memcpy(around.offsets[around.count++], offset, sizeof offset);
    }
    return around;
}

int64_t step_from(const int64_t size[3], const int64_t at[3], const int offset[3]) {
    const int64_t x = at[0] + offset[0], y = at[1] + offset[1], z = at[2] + offset[2];
    if (x < 0 || x >= size[0] || y < 0 || y >= size[1] || z < 0 || z >= size[2])
        return -1;
    return (z * size[1] + y) * size[0] + x;
}

/* Turns the voxels marked -1 that can be reached from `start` into `label`. */
static void flood(const volume *v, double *voxels, const neighbourhood *around, int64_t start,
                  double label, int64_t *stack) {
    const double unvisited = voxels[start];
    int64_t depth = 0, at[3];
    voxels[stack[depth++] = start] = label;
    while (depth > 0) {
        position_of(v->size, stack[--depth], at);
        for (int neighbour = 0; neighbour < around->count; neighbour++) {
            const int64_t to = step_from(v->size, at, around->offsets[neighbour]);
            if (to >= 0 && voxels[to] == unvisited)
                voxels[stack[depth++] = to] = label;
        }
    }
}

/* Floods from each unvisited voxel that is marked, or from every one if there are no marks. */
static int64_t flood_all(const volume *v, double *voxels, const double *marks,
                         const neighbourhood *around) {
    for (int64_t index = 0; index < v->count; index++)
        voxels[index] = 0 - voxels[index];
    int64_t *stack = calloc(v->count, sizeof *stack), components = 0;
    for (int64_t index = 0; index < v->count; index++)
        if (voxels[index] < 0 && (!marks || marks[index] != 0))
            flood(v, voxels, around, index, (double)++components, stack);
    free(stack);
    return components;
}

int64_t number_components(const volume *v, double *voxels, neighbourhood around) {
    return flood_all(v, voxels, NULL, &around);
}

int64_t keep_marked(const volume *v, double *voxels, const double *marks, neighbourhood around) {
    flood_all(v, voxels, marks, &around);
    int64_t kept = 0;
    for (int64_t index = 0; index < v->count; index++) {
        voxels[index] = voxels[index] > 0;
        kept += voxels[index] > 0;
    }
    return kept;
}

int axis_along(const volume *v, int direction) {
    const double *row = v->each->input->geometry.affine[direction];
    int best = 0;
    for (int axis = 1; axis < 3; axis++)
        if (fabs(row[axis]) / v->spacing[axis] > fabs(row[best]) / v->spacing[best])
            best = axis;
    return best;
}

faces faces_of(const volume *v, int32_t sides) {
    static const vh_side axes[3] = {VH_SIDES_I, VH_SIDES_J, VH_SIDES_K};
    static const vh_side ends[3][2] = {{VH_SIDE_LEFT, VH_SIDE_RIGHT},
                                       {VH_SIDE_POSTERIOR, VH_SIDE_ANTERIOR},
                                       {VH_SIDE_INFERIOR, VH_SIDE_SUPERIOR}};
    faces meant = {0};
    for (int direction = 0; direction < 3; direction++) {
        const int axis = axis_along(v, direction);
        const bool reversed = v->each->input->geometry.affine[direction][axis] < 0;
        for (int end = 0; end < 2; end++)
            meant.ends[axis][end] = axis != flat_axis(v->size) &&
                                    sides & (axes[axis] | ends[direction][end != reversed]);
    }
    return meant;
}

bool touches(const volume *v, const faces *meant, int64_t index) {
    int64_t at[3];
    position_of(v->size, index, at);
    for (int axis = 0; axis < 3; axis++)
        if ((meant->ends[axis][0] && at[axis] == 0) ||
            (meant->ends[axis][1] && at[axis] == v->size[axis] - 1))
            return true;
    return false;
}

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

/* The square is a sum over the axes, so its least can be found one axis after another. */
double millimetres_along(const volume *v, const double offset[3]) {
    double square = 0;
    for (int row = 0; row < 3; row++) {
        const double *a = v->each->input->geometry.affine[row];
        const double along = a[0] * offset[0] + a[1] * offset[1] + a[2] * offset[2];
        square += along * along;
    }
    return sqrt(square);
}

double *distances_to(const volume *v, bool set, const double units[3]) {
    double *distances = calloc(v->count, sizeof *distances);
    for (int64_t index = 0; index < v->count; index++)
        distances[index] = (v->values[index] != 0) == set ? 0 : INFINITY;
    for (int axis = 0; axis < 3; axis++)
        search_lines(v, axis, units[axis], distances);
    for (int64_t index = 0; index < v->count; index++)
        distances[index] = (float)sqrt(distances[index]);
    return distances;
}

int64_t *extend_axis(int64_t n, int64_t radius, vh_border border) {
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
