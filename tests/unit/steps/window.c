#include "definitions.h"

static void check_window(const volume *v) {
    const vh_window_options *options = v->options;
    for (int64_t index = 0; index < v->count; index++) {
        const double level =
            rint((v->values[index] - options->lower) * 255 / (options->upper - options->lower));
        v->values[index] = isnan(level) ? 0 : fmin(fmax(level, 0), 255);
    }
    expect_voxels(v, VH_UINT8, v->values);
}

STEP_TEST(window) = {
    .definition = check_window,
    .modes = {{.options = "", .seed = 11}},
};
