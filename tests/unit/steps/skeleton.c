#include "neighbours.h"

/* The mask's bounding box, with a layer of background around each axis on which it extends. */
typedef struct box {
    volume v; /* its spacing is in thirds of the finest */
    int64_t size[3], origin[3];
    double steps[3], coarsest;
    double *levels;
    neighbourhood around;
} box;

static int64_t index_at(const box *b, int64_t index, const int offset[3]) {
    const int64_t at[3] = {index % b->size[0], index / b->size[0] % b->size[1],
                           index / b->size[0] / b->size[1]};
    return step_from(b->size, at, offset);
}

static bool is_set_at(const box *b, int64_t index, const int offset[3]) {
    const int64_t other = index_at(b, index, offset);
    return other >= 0 && b->v.values[other] != 0;
}

/* Lists a voxel's set neighbours by their offsets, and returns their number. */
static int list_neighbours(const box *b, int64_t index, const int *found[26]) {
    int count = 0;
    for (int each = 0; each < 26; each++)
        if (is_set_at(b, index, b->around.offsets[each]))
            found[count++] = b->around.offsets[each];
    return count;
}

static int degree(const box *b, int64_t index) {
    const int *found[26];
    return list_neighbours(b, index, found);
}

static int axes_between(const int a[3], const int b[3]) {
    int axes = 0;
    for (int axis = 0; axis < 3; axis++)
        axes += a[axis] == b[axis] ? 0 : abs(a[axis] - b[axis]) == 1 ? 1 : 4;
    return axes;
}

static const int centre[3] = {0, 0, 0};

/* Counts the groups among a voxel's 26 set neighbours, or those among its 18 unset ones that are
 * joined by faces and hold one of its six. */
static int count_groups(const box *b, int64_t index, bool set) {
    const int(*offsets)[3] = b->around.offsets;
    bool is_left[26];
    for (int each = 0; each < 26; each++)
        is_left[each] = is_set_at(b, index, offsets[each]) == set &&
                        (set || axes_between(offsets[each], centre) < 3);
    int groups = 0;
    for (int first = 0; first < 26; first++) {
        if (!is_left[first] || (!set && axes_between(offsets[first], centre) > 1))
            continue;
        groups++;
        is_left[first] = false;
        int stack[26] = {first};
        for (int height = 1; height > 0;) {
            const int *from = offsets[stack[--height]];
            for (int to = 0; to < 26; to++)
                if (is_left[to] && axes_between(from, offsets[to]) <= (set ? 3 : 1)) {
                    is_left[to] = false;
                    stack[height++] = to;
                }
        }
    }
    return groups;
}

static bool is_simple(const box *b, int64_t index) {
    return count_groups(b, index, false) == 1 && count_groups(b, index, true) == 1;
}

/* A walk along a line, and how far it has come. */
typedef struct walk {
    int64_t at, before;
    double offset[3];
} walk;

static void take_step(const box *b, walk *w, const int step[3]) {
    w->before = w->at;
    w->at = index_at(b, w->at, step);
    for (int axis = 0; axis < 3; axis++)
        w->offset[axis] += step[axis];
}

/* Returns the only step that does not lead back, or NULL. */
static const int *next_step(const box *b, const walk *w) {
    const int *found[26];
    if (list_neighbours(b, w->at, found) != (w->before < 0 ? 1 : 2))
        return NULL;
    return index_at(b, w->at, found[0]) == w->before ? found[1] : found[0];
}

static bool keeps_end(const box *b, int64_t end, bool is_first_pass) {
    walk w = {end, -1, {0, 0, 0}};
    for (int count = 1; count <= 64; count++) {
        const int *step = next_step(b, &w);
        if (!step)
            return is_first_pass && degree(b, w.at) == 1;
        take_step(b, &w, step);
        if (count == 1 && !is_first_pass &&
            b->levels[w.at] > b->levels[end] + floor(b->coarsest / 4))
            return false;
        double square = 0;
        for (int axis = 0; axis < 3; axis++)
            square += pow(w.offset[axis] * b->steps[axis], 2);
        if (count >= 3 && square >= pow(1.5 * b->coarsest + b->levels[end] / 2, 2))
            break;
    }
    return true;
}

enum { UNMARKED, MARKED, MARKED_END, KEPT };

static int mark_of(const box *b, int64_t index, int pass) {
    if (!b->v.values[index] || b->levels[index] > pass || !is_simple(b, index))
        return UNMARKED;
    if (degree(b, index) > 1)
        return MARKED;
    if (pass > 3 && b->levels[index] + floor(b->coarsest / 4) > pass)
        return UNMARKED;
    return keeps_end(b, index, pass == 3) ? KEPT : MARKED_END;
}

static int subfield_of(const box *b, int64_t index) {
    const int64_t row = index / b->size[0];
    return (int)(index % b->size[0] % 2 + row % b->size[1] % 2 * 2 + row / b->size[1] % 2 * 4);
}

static void thin(box *b) {
    double deepest = 0;
    b->levels = distances_to(&b->v, false, b->steps);
    for (int64_t index = 0; index < b->v.count; index++) {
        b->levels[index] = ceil(b->levels[index]);
        deepest = fmax(deepest, b->levels[index]);
    }
    int *marks = calloc(b->v.count, sizeof *marks);
    bool has_changed = true;
    for (int pass = 3; has_changed || pass <= deepest + b->coarsest / 4; pass++) {
        has_changed = false;
        for (int64_t index = 0; index < b->v.count; index++)
            marks[index] = marks[index] == KEPT ? KEPT : mark_of(b, index, pass);
        for (int subfield = 0; subfield < 8; subfield++)
            for (int64_t index = 0; index < b->v.count; index++)
                if ((marks[index] == MARKED || marks[index] == MARKED_END) &&
                    subfield_of(b, index) == subfield && is_simple(b, index) &&
                    (marks[index] == MARKED_END || degree(b, index) > 1)) {
                    b->v.values[index] = 0;
                    has_changed = true;
                }
    }
    free(marks);
    free(b->levels);
}

/* Gives the shift to a voxel's averaged position. The weights fall to 0 at `reach` mm. */
static void find_shift(const box *b, int64_t index, double reach, double shift[3]) {
    const int *steps[26];
    const int count = list_neighbours(b, index, steps);
    double total = count > 2 ? 1 : reach;
    shift[0] = shift[1] = shift[2] = 0;
    for (int each = 0; count > 2 && each < count; each++)
        if (degree(b, index_at(b, index, steps[each])) > 2) {
            total++;
            for (int axis = 0; axis < 3; axis++)
                shift[axis] += steps[each][axis];
        }
    walk sides[2] = {{.at = index}, {.at = index}};
    for (int taken = 0; count == 2 && taken < 16 && steps[0] && steps[1]; taken++) {
        for (int side = 0; side < 2; side++) {
            const int *step = steps[side];
            reach -= millimetres_along(&b->v, (double[]){step[0], step[1], step[2]}) / 2;
            take_step(b, &sides[side], step);
            steps[side] = next_step(b, &sides[side]);
        }
        total += 2 * fmax(reach, 0);
        for (int axis = 0; axis < 3; axis++)
            shift[axis] += fmax(reach, 0) * (sides[0].offset[axis] + sides[1].offset[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        shift[axis] /= total;
}

static void check_figures(const volume *v, const box *b) {
    double *lines = calloc(b->v.count, sizeof *lines), length = 0, ends = 0, reach = 0;
    for (int axis = 0; axis < 3; axis++)
        reach = b->size[axis] > 1 ? fmax(reach, 2.75 * v->spacing[axis]) : reach;
    for (int64_t index = 0; index < b->v.count; index++) {
        const int *steps[26];
        const int count = b->v.values[index] ? list_neighbours(b, index, steps) : 0;
        lines[index] = count == 1 || count == 2;
        ends += count == 1;
        for (int each = 0; lines[index] && each < count; each++) {
            const int64_t other = index_at(b, index, steps[each]);
            double from[3], to[3];
            find_shift(b, index, reach, from);
            find_shift(b, other, reach, to);
            for (int axis = 0; axis < 3; axis++)
                to[axis] += steps[each][axis] - from[axis];
            length += millimetres_along(v, to) / (degree(b, other) > 2 ? 1 : 2);
        }
    }
    EXPECT(fabs(*reported(v, "length_mm", 1) - length) <= 1e-5 * length, v->each, 0);
    EXPECT(*reported(v, "ends", 1) == ends, v->each, 0);
    EXPECT(*reported(v, "branches", 1) == (double)number_components(&b->v, lines, b->around),
           v->each, 0);
    free(lines);
}

static void find_box(const volume *v, box *b) {
    double finest = INFINITY;
    for (int64_t axis = 0, stride = 1; axis < 3; stride *= v->size[axis++]) {
        int64_t first = v->size[axis] - 1, last = 0;
        for (int64_t index = 0; index < v->count; index++)
            if (v->values[index]) {
                first = vh_min(first, index / stride % v->size[axis]);
                last = vh_max(last, index / stride % v->size[axis]);
            }
        b->size[axis] = last > first ? last - first + 3 : 1;
        b->origin[axis] = first - (last > first);
        finest = last > first ? fmin(finest, v->spacing[axis]) : finest;
    }
    for (int axis = 0; axis < 3; axis++) {
        b->steps[axis] =
            b->size[axis] > 1 ? round(12 * fmin(v->spacing[axis] / finest, 64)) / 4 : 3;
        b->coarsest = fmax(b->coarsest, b->steps[axis]);
    }
    b->v = *v;
    b->v.size = b->size;
    b->v.count = b->size[0] * b->size[1] * b->size[2];
    b->v.values = calloc(b->v.count, sizeof *b->v.values);
}

/* The index in the image of one of the box's voxels, or -1. */
static int64_t source_of(const volume *v, const box *b, int64_t index) {
    const int64_t row = index / b->size[0];
    const int offset[3] = {(int)(index % b->size[0]), (int)(row % b->size[1]),
                           (int)(row / b->size[1])};
    return step_from(v->size, b->origin, offset);
}

static void check_skeleton(const volume *v) {
    box b = {.around = neighbours_of(26, -1)};
    find_box(v, &b);
    for (int64_t index = 0; index < b.v.count; index++)
        b.v.values[index] = source_of(v, &b, index) >= 0 && v->values[source_of(v, &b, index)];
    if (b.v.count > 1)
        thin(&b);
    for (int64_t index = 0; index < b.v.count; index++)
        if (source_of(v, &b, index) >= 0)
            v->values[source_of(v, &b, index)] = b.v.values[index];
    expect_mask(v, v->values);
    check_figures(v, &b);
    free(b.v.values);
}

static const workload load = {
    .passes = 3,
    .large_cases = 1,
    PATTERNS(BLOBS, PERCOLATION, SHELLS, CRUMBS, BLOBS, PINHOLES, SERPENTINE, DENSE, SPECKS)};

STEP_TEST(skeleton) = {
    .definition = check_skeleton,
    .load = &load,
    .modes = {{.options = ""}, {.options = "sheared"}},
    .is_slow = true,
};
