#include "definitions.h"

static void check_binarize(const volume *v) {
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = v->values[index] < 0 || v->values[index] > 0;
    expect_mask(v, v->values);
}

static const workload load = {
    .passes = 5, .large_cases = 2, .skips_blocks = true, PATTERNS(EXTREMES, PERCOLATION, PARCELS)};

STEP_TEST(binarize) = {
    .definition = check_binarize,
    .load = &load,
    .modes = {{.options = "", .seed = 62}},
    .takes_any_values = true,
};
