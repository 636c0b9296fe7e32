#include "definitions.h"
#include "draws.h"

static void check_mask(const volume *v) {
    const vh_mask_options *options = v->options;
    const double outside = options->outside;
    const vh_type type = type_that_also_holds(v->type, outside);
    double *inside = read_volume(options->mask, v->number);
    bool is_fit = make_mask(inside, v->count, true);
    for (int64_t index = 0; index < v->count; index++) {
        const double value = inside[index] != 0 ? v->values[index] : outside;
        is_fit &=
            type == v->type || type != VH_FLOAT32 || inside[index] == 0 || fabs(value) <= 0x1p24;
        v->values[index] = type == VH_FLOAT32 ? as_float(value) : value;
    }
    free(inside);
    if (!is_refused(v, !is_fit))
        expect_voxels(v, type, v->values);
}

static const workload disturbed = {
    .passes = 20, .large_cases = 2, .skips_blocks = true, PATTERNS(PERCOLATION, BLOBS, DENSE)};

STEP_TEST(mask) = {
    .definition = check_mask,
    .modes = {{.options = "", .seed = 13},
              {.options = "outside", .seed = 14},
              {.options = "disturbed", .load = &disturbed, .seed = 64},
              {.options = "outside shifted"}},
    .draws = {{"outside", draw_fill_value}},
    .may_refuse = true,
};
