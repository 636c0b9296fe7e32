#include "definitions.h"
#include "draws.h"

static vh_type rescaled_type(vh_type type, double slope, double offset) {
    if (type == VH_FLOAT32 || !is_whole(slope) || !is_whole(offset))
        return VH_FLOAT32;
    if (type == VH_INT32)
        return fabs(slope) <= 1 ? VH_INT32 : VH_FLOAT32;
    const double a = slope * type_least(type) + offset, b = slope * type_greatest(type) + offset;
    return smallest_type(VH_UINT8, fmin(a, b), fmax(a, b));
}

static void check_rescale(const volume *v) {
    const vh_rescale_options *options = v->options;
    const vh_type type = rescaled_type(v->type, options->slope, options->offset);
    bool overflows = false;
    for (int64_t index = 0; index < v->count; index++) {
        const double value = options->slope * v->values[index] + options->offset;
        overflows |= type == VH_INT32 && !is_between(value, INT32_MIN, INT32_MAX);
        v->values[index] = type == VH_FLOAT32 ? as_float(value) : value;
    }
    if (!is_refused(v, overflows))
        expect_voxels(v, type, v->values);
}

static void draw_slope(step_case *each, const vh_option *option, void *field) {
    *(double *)field = ONE_OF(each, -1, -1, 0, 2, -3, 128, 257, 40000, 0.5, -0.1, 1e10);
}

static void draw_offset(step_case *each, const vh_option *option, void *field) {
    *(double *)field =
        ONE_OF(each, 1, 255, -1024, -32768, 32768, 65535, 2147483000, 0.25, -1e-3, 1e12);
}

STEP_TEST(rescale) = {
    .definition = check_rescale,
    .modes = {{.options = "slope", .seed = 8},
              {.options = "offset", .seed = 9},
              {.options = "slope offset", .seed = 10}},
    .draws = {{"slope", draw_slope}, {"offset", draw_offset}},
    .may_refuse = true,
};
