#include "voxhalo/watershed.h"
#include "draws.h"
#include "forest.h"

static void check_watershed(const volume *v) {
    const vh_watershed_options *options = v->options;
    double *labels = read_volume(options->seeds, v->number);
    bool are_labels = true, has_seed = false;
    for (int64_t index = 0; index < v->count; index++) {
        v->values[index] = is_set(v, options->within, index) ? v->values[index] : NAN;
        are_labels &= is_label(labels[index]);
        has_seed |= labels[index] != 0 && !isnan(v->values[index]);
    }
    if (!is_refused(v, !are_labels || !has_seed)) {
        flood_from_seeds(v, v->values, labels);
        expect_int32_labels(v, labels);
    }
    free(labels);
}

static const workload load = {
    .passes = 15,
    .large_cases = 3,
    PATTERNS(TISSUE, BLOBS, EXTREMES, SERPENTINE, PINHOLES, PERCOLATION, PARCELS, CHECKERBOARD)};

static const workload brief = {.passes = 2, .skips_blocks = true, PATTERNS(TISSUE)};

STEP_TEST(watershed) = {
    .definition = check_watershed,
    .load = &load,
    .modes = {{.options = ""}, {.options = "shifted", .load = &brief}},
    .draws = {{"seeds", draw_seed_labels}},
    .may_refuse = true,
};
