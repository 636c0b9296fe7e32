#include "definitions.h"
#include "draws.h"

static void check_nan(const volume *v) {
    const vh_nan_options *options = v->options;
    double replaced = 0;
    for (int64_t index = 0; index < v->count; index++) {
        if (isnan(v->values[index])) {
            v->values[index] = as_float(options->to);
            replaced++;
        }
    }
    expect_voxels(v, v->type, v->values);
    EXPECT(*reported(v, "replaced", 1) == replaced, v->each, 0);
}

static const workload load = {.passes = 10, .skips_blocks = true, PATTERNS(EXTREMES)};

STEP_TEST(nan) = {
    .definition = check_nan,
    .load = &load,
    .modes = {{.options = "", .seed = 12}},
    .draws = {{"to", draw_fill_value}},
    .changes_only_floats = true,
};
