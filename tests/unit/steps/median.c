#include "draws.h"
#include "neighbours.h"

static bool sorts_before(double a, double b) {
    return a < b || (isnan(b) && !isnan(a));
}

/* A value is the median if at most half the window is on either side of it. */
static void check_median(const volume *v) {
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

/* Specialised windows, then odd ones, then one that outruns a small image's axis, or that has rows
 * around each number for which the GPU keeps registers. */
static void draw_widths(step_case *each, const vh_option *option, void *field) {
    int32_t *widths = field;
    static const int32_t special[][3] = {{3, 3, 3}, {5, 5, 5}, {3, 3, 1}, {5, 5, 1},
                                         {3, 1, 3}, {5, 5, 3}, {1, 3, 3}, {7, 7, 1}};
    static const int32_t wide[][3] = {{9, 9, 1},  {13, 13, 1}, {17, 17, 1}, {19, 17, 1}, {7, 7, 7},
                                      {35, 7, 3}, {3, 9, 9},   {1, 11, 11}, {1, 13, 11}};
    const int32_t *given = NULL;
    if (each->variant < 4)
        given = special[each->variant + 4 * (draw_below(each, 3) == 0)];
    else if (each->variant == 5 && draw_below(each, 2))
        given = wide[draw_below(each, VH_COUNT(wide))];
    for (int axis = 0; axis < 3; axis++)
        widths[axis] =
            given ? given[axis] : 1 + 2 * (int32_t)draw_below(each, each->variant == 4 ? 4 : 1);
    if (each->variant == 5 && !given)
        widths[draw_below(each, 3)] = vh_image_voxel_count(each->input) < 50 ? 1601 : 17;
}

static const workload load = {
    .passes = 30,
    .large_cases = 4,
    .skips_blocks = true,
    PATTERNS(TISSUE, EXTREMES, PERCOLATION, SERPENTINE, CHECKERBOARD, DENSE)};

STEP_TEST(median) = {
    .definition = check_median,
    .load = &load,
    .modes = {{.options = "size border=reflect", .seed = 4},
              {.options = "size border=nearest", .seed = 5},
              {.options = "size border=mirror", .seed = 6},
              {.options = "size border=constant", .seed = 7}},
    .draws = {{"size", draw_widths}},
    .uses_variants = true,
};
