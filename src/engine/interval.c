#include "engine/interval.h"

vh_interval vh_interval_of(double lower, double upper) {
    return (vh_interval){isnan(lower) ? -INFINITY : lower, isnan(upper) ? INFINITY : upper};
}

/* A bound outside float32's range is kept, since rounding it to 0 or infinity would select voxels
 * with those values. */
static double round_bound(double bound) {
    return fabs(bound) > FLT_MAX || (float)bound == 0 ? bound : (float)bound;
}

vh_interval vh_round_interval(vh_type type, vh_interval interval) {
    if (type != VH_FLOAT32)
        return interval;
    return (vh_interval){round_bound(interval.lower), round_bound(interval.upper)};
}

vh_interval vh_interval_above(double bound) {
    return (vh_interval){nextafter(bound, INFINITY), bound < INFINITY ? INFINITY : 0};
}

vh_interval vh_type_range(vh_type type) {
    static const vh_interval ranges[] = {[VH_UINT8] = {0, UINT8_MAX},
                                         [VH_INT16] = {INT16_MIN, INT16_MAX},
                                         [VH_UINT16] = {0, UINT16_MAX},
                                         [VH_INT32] = {INT32_MIN, INT32_MAX},
                                         [VH_FLOAT32] = {-FLT_MAX, FLT_MAX}};
    return ranges[type];
}

vh_type vh_type_holding(vh_interval range) {
    vh_type type = VH_UINT8;
    while (type < VH_FLOAT32 &&
           (range.lower < vh_type_range(type).lower || range.upper > vh_type_range(type).upper))
        type++;
    return type;
}

/* The least float that is not below `bound`, taking -0 for zero. */
static float float_at_least(double bound) {
    if (isinf(bound))
        return (float)bound;
    float value = (float)fmin(fmax(bound, -FLT_MAX), FLT_MAX);
    if (value < bound)
        value = nextafterf(value, INFINITY);
    return value == 0 ? -0.0F : value;
}

vh_selection vh_selection_of(vh_type type, vh_interval interval) {
    if (type == VH_FLOAT32)
        return (vh_selection){vh_float_key(float_at_least(interval.lower)),
                              vh_float_key(-float_at_least(-interval.upper)), false};
    const double least = fmax(ceil(interval.lower), vh_type_range(type).lower);
    const double greatest = fmin(floor(interval.upper), vh_type_range(type).upper);
    if (least > greatest)
        return (vh_selection){1, 0, false};
    return (vh_selection){(int32_t)least, (int32_t)greatest, false};
}
