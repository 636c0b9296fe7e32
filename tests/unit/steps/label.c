#include "neighbours.h"

static void check_label(const volume *v) {
    const vh_label_options *options = v->options;
    const int64_t components =
        number_components(v, v->values, neighbours_of(options->connectivity, -1));
    expect_voxels(v, VH_INT32, v->values);
    EXPECT(*reported(v, "components", 1) == (double)components, v->each, 0);
}

static const workload label_maps = {
    .passes = 10, .large_cases = 2, PATTERNS(PERCOLATION, PARCELS, SHELLS)};
static const workload load = {
    .passes = 20,
    .large_cases = 6,
    PATTERNS(PERCOLATION, SERPENTINE, CHECKERBOARD, BLOBS, CRUMBS, EXTREMES)};

STEP_TEST(label) = {
    .definition = check_label,
    .load = &load,
    .modes = {{.options = "", .seed = 39}, {.options = "per-label", .load = &label_maps}},
};
