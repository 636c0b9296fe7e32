#include "neighbours.h"

static void check_distance(const volume *v) {
    const vh_distance_options *options = v->options;
    double *inside = distances_to(v, false, v->spacing);
    if (options->is_signed) {
        double *outside = distances_to(v, true, v->spacing);
        for (int64_t index = 0; index < v->count; index++)
            inside[index] -= outside[index];
        free(outside);
    }
    expect_voxels(v, VH_FLOAT32, inside);
    free(inside);
}

static const workload load = {
    .passes = 8,
    .large_cases = 2,
    PATTERNS(PINHOLES, BLOBS, SPECKS, DENSE, PERCOLATION, SERPENTINE, EXTREMES)};

STEP_TEST(distance) = {
    .definition = check_distance,
    .load = &load,
    .modes = {{.options = "", .seed = 56}, {.options = "signed", .seed = 57}},
    .is_slow = true,
};
