#include "neighbours.h"

static void check_hysteresis(const volume *v) {
    const vh_hysteresis_options *options = v->options;
    double *strong = calloc(v->count, sizeof *strong);
    for (int64_t index = 0; index < v->count; index++) {
        strong[index] = v->values[index] > as_bound(v, options->high);
        v->values[index] =
            v->values[index] > as_bound(v, options->low) && is_set(v, options->within, index);
    }
    keep_marked(v, v->values, strong, neighbours_of(options->connectivity, -1));
    expect_mask(v, v->values);
    free(strong);
}

static const workload load = {
    .passes = 5,
    .large_cases = 1,
    PATTERNS(TISSUE, PERCOLATION, EXTREMES, SERPENTINE, TISSUE, CHECKERBOARD, DENSE)};

STEP_TEST(hysteresis) = {
    .definition = check_hysteresis,
    .load = &load,
    .modes = {{.options = "", .seed = 23}},
};
