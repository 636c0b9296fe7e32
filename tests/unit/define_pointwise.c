/* The steps in which a voxel depends on no other. */
#include "definitions.h"

static bool is_whole(double value) {
    return value == floor(value);
}

/* The first type from `first` on that holds both numbers. */
static vh_type smallest_type(vh_type first, double least, double greatest) {
    vh_type type = first;
    while (type < VH_FLOAT32 && !(least >= type_least(type) && greatest <= type_greatest(type)))
        type++;
    return type;
}

/* Rounds to float32, whose infinities begin half a step above its greatest value. */
static double as_float(double value) {
    if (fabs(value) >= 0x1.ffffffp127)
        return copysign(INFINITY, value);
    return fabs(value) > type_greatest(VH_FLOAT32) ? copysign(type_greatest(VH_FLOAT32), value)
                                                   : (float)value;
}

static vh_type rescaled_type(vh_type type, double slope, double offset) {
    if (type == VH_FLOAT32 || !is_whole(slope) || !is_whole(offset))
        return VH_FLOAT32;
    if (type == VH_INT32)
        return fabs(slope) <= 1 ? VH_INT32 : VH_FLOAT32;
    const double a = slope * type_least(type) + offset, b = slope * type_greatest(type) + offset;
    return smallest_type(VH_UINT8, fmin(a, b), fmax(a, b));
}

void check_rescale(const volume *v) {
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

void check_window(const volume *v) {
    const vh_window_options *options = v->options;
    for (int64_t index = 0; index < v->count; index++) {
        const double level =
            rint((v->values[index] - options->lower) * 255 / (options->upper - options->lower));
        v->values[index] = isnan(level) ? 0 : fmin(fmax(level, 0), 255);
    }
    expect_voxels(v, VH_UINT8, v->values);
}

void check_nan(const volume *v) {
    const vh_nan_options *options = v->options;
    double replaced = 0;
    for (int64_t index = 0; index < v->count; index++) {
        if (isnan(v->values[index])) {
            v->values[index] = as_float(options->to);
            replaced++;
        }
    }
    expect_voxels(v, v->type, v->values);
    EXPECT(*reported(v, "replaced", 1) == replaced, v->each, 0);
}

void check_mask(const volume *v) {
    const vh_mask_options *options = v->options;
    const double outside = options->outside;
    const vh_type type = is_whole(outside)
                             ? smallest_type(v->type, fmin(type_least(v->type), outside),
                                             fmax(type_greatest(v->type), outside))
                             : VH_FLOAT32;
    for (int64_t index = 0; index < v->count; index++) {
        const double value = is_set(v, options->mask, index) ? v->values[index] : outside;
        v->values[index] = type == VH_FLOAT32 ? as_float(value) : value;
    }
    expect_voxels(v, type, v->values);
}

void check_logic(const volume *v) {
    const vh_step *step = v->each->step;
    const vh_image *other = v->each->arguments[0];
    for (int64_t index = 0; index < v->count; index++) {
        const bool a = v->values[index] != 0, b = is_set(v, other, index);
        v->values[index] = step == &vh_step_and        ? a && b
                           : step == &vh_step_or       ? a || b
                           : step == &vh_step_subtract ? a && !b
                                                       : !a;
    }
    expect_mask(v, v->values);
}
