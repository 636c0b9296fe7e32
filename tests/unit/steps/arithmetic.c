#include "definitions.h"
#include "draws.h"

static vh_type result_type(const vh_step *step, vh_type a, vh_type b) {
    if (step == &vh_step_divide || a == VH_INT32 || b == VH_INT32 || a == VH_FLOAT32 ||
        b == VH_FLOAT32)
        return VH_FLOAT32;
    if (a == VH_UINT8 && b == VH_UINT8)
        return step == &vh_step_times ? VH_UINT16 : VH_INT16;
    return step == &vh_step_times && a == VH_UINT16 && b == VH_UINT16 ? VH_FLOAT32 : VH_INT32;
}

static void check_arithmetic(const volume *v) {
    const vh_step *step = v->each->step;
    const vh_image *other = *vh_option_image(step->options, v->options);
    const vh_type type = result_type(step, v->type, other->type);
    double *others = read_volume(other, v->number), zeros = 0;
    for (int64_t index = 0; index < v->count; index++) {
        const double a = v->values[index], b = others[index];
        const double result = step == &vh_step_plus    ? a + b
                              : step == &vh_step_minus ? a - b
                              : step == &vh_step_times ? a * b
                              : b == 0                 ? 0
                                                       : a / b;
        v->values[index] = type == VH_FLOAT32 ? as_float(result) : result;
        zeros += b == 0;
    }
    free(others);
    expect_voxels(v, type, v->values);
    if (step == &vh_step_divide)
        EXPECT(*reported(v, "divided_by_zero", 1) == zeros, v->each, 0);
}

static pattern pattern_for_values(step_case *each) {
    return (pattern)ONE_OF(each, TISSUE, EXTREMES, EXTREMES, PERCOLATION);
}

static void draw_other(step_case *each, const vh_option *option, void *field) {
    *(vh_image **)field = draw_image(each, pattern_for_values);
}

/* Ten passes meet nearly every pair of types. */
static const workload load = {
    .passes = 10, .large_cases = 1, .skips_blocks = true, PATTERNS(TISSUE, EXTREMES)};

#define ARITHMETIC_TEST                                                                       \
    {                                                                                         \
        .definition = check_arithmetic, .load = &load, .modes = {{.options = ""}}, .draws = { \
            {"other", draw_other}                                                             \
        }                                                                                     \
    }

STEP_TEST(plus) = ARITHMETIC_TEST;
STEP_TEST(minus) = ARITHMETIC_TEST;
STEP_TEST(times) = ARITHMETIC_TEST;
STEP_TEST(divide) = ARITHMETIC_TEST;
