#include "definitions.h"

static int64_t count_set(const vh_image *mask) {
    int64_t count = 0;
    for (int64_t index = 0; index < vh_image_voxel_count(mask); index++)
        count += voxel_at(mask, index) != 0;
    return count;
}

static void check_logic(const volume *v) {
    const vh_step *step = v->each->step;
    const vh_image *other = step->option_count ? *vh_option_image(step->options, v->options) : NULL;
    const bool loses_voxels =
        step == &vh_step_or && count_set(other) < count_set(v->each->arguments[0]);
    if (is_refused(v, !make_mask(v->values, v->count, false) || loses_voxels))
        return;
    for (int64_t index = 0; index < v->count; index++) {
        const bool a = v->values[index] != 0, b = is_set(v, other, index);
        v->values[index] = step == &vh_step_and        ? a && b
                           : step == &vh_step_or       ? a || b
                           : step == &vh_step_subtract ? a && !b
                                                       : !a;
    }
    expect_mask(v, v->values);
}

static const workload load = {
    .passes = 2, .large_cases = 1, .skips_blocks = true, PATTERNS(PERCOLATION, EXTREMES, BLOBS)};
static const workload disturbed = {
    .passes = 20, .large_cases = 2, .skips_blocks = true, PATTERNS(PERCOLATION, BLOBS, DENSE)};

STEP_TEST(and) = {
    .definition = check_logic,
    .load = &load,
    .modes = {{.options = "", .seed = 58}, {.options = "shifted"}},
};

STEP_TEST(or) = {
    .definition = check_logic,
    .load = &load,
    .modes = {{.options = "", .seed = 59}, {.options = "shifted"}},
    .may_refuse = true,
};

STEP_TEST(subtract) = {
    .definition = check_logic,
    .load = &load,
    .modes = {{.options = "", .seed = 60}},
};

STEP_TEST(invert) = {
    .definition = check_logic,
    .load = &load,
    .modes = {{.options = "", .seed = 61},
              {.options = "disturbed", .load = &disturbed, .seed = 63}},
    .may_refuse = true,
};
