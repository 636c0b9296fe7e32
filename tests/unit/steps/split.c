#include "draws.h"
#include "forest.h"
#include "neighbours.h"
#include "voxhalo/watershed.h"

static void check_default_depth(const volume *v, double depth) {
    double squared = 0, finest = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        squared += v->size[axis] > 1 ? v->spacing[axis] * v->spacing[axis] : 0;
        finest = v->size[axis] > 1 ? fmin(finest, v->spacing[axis]) : finest;
    }
    const double wanted = v->count > 1 ? fmax(sqrt(squared) / 2, finest) : 0;
    EXPECT(fabs(depth - wanted) <= 0.005 * wanted, v->each, 0);
}

static void check_split(const volume *v) {
    const vh_split_options *options = v->options;
    const double depth = *reported(v, "depth", 1);
    if (isnan(options->depth))
        check_default_depth(v, depth);
    else
        EXPECT(depth == options->depth, v->each, 0);
    double *heights = distances_to(v, false, v->spacing);
    for (int64_t index = 0; index < v->count; index++)
        heights[index] = heights[index] > 0 ? -heights[index] : NAN;
    mark_deep_minima(v, heights, depth, v->values);
    flood_from_seeds(v, heights, v->values);
    const int64_t components = number_components(v, v->values, neighbours_of(6, -1));
    expect_voxels(v, VH_INT32, v->values);
    EXPECT(*reported(v, "components", 1) == (double)components, v->each, 0);
    free(heights);
}

static void draw_depth(step_case *each, const vh_option *option, void *field) {
    *(double *)field = ONE_OF(each, 0, 0, 0.1, 0.3, 0.5, 1, 2);
}

static const workload load = {
    .passes = 8,
    .large_cases = 2,
    PATTERNS(PINHOLES, BLOBS, DENSE, PERCOLATION, SHELLS, DENSE, SERPENTINE)};

STEP_TEST(split) = {
    .definition = check_split,
    .load = &load,
    .modes = {{.options = ""}, {.options = "depth"}},
    .draws = {{"depth", draw_depth}},
    .is_slow = true,
};
