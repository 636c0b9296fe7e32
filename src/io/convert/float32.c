/* Converts stored values that no integer type holds to float32, if that keeps their meaning. */
#include "core/unrounded.h"
#include "io/convert/parts.h"

#include <string.h>

/* Each type holds every whole number up to here. */
#define EXACT_IN_FLOAT 0x1p24F
#define EXACT_IN_DOUBLE 0x1p53

/* A flag is set if any value is of its kind. store_floats finds the first four, and classify the
 * rest. */
enum {
    LARGE = 1 << 0,  /* from EXACT_IN_FLOAT on */
    NORMAL = 1 << 1, /* neither 0 nor subnormal */
    TINY = 1 << 2,   /* rounded to a subnormal */
    LOST_DIGITS = 1 << 3,
    FRACTION = 1 << 4,
    NEARLY_WHOLE = 1 << 5,
    CHANGED_WHOLE = 1 << 6,
    BEYOND_INT32 = 1 << 7,
    BEYOND_FLOAT32 = 1 << 8,
    NOT_A_NUMBER = 1 << 9
};

/* Tells whether any value lies between 0 and FLT_MIN. Magnitudes order as their bits do, and so the
 * loop is vectorised. */
static bool has_tiny_value(const double *values, int count) {
    const uint64_t least_normal = (uint64_t)(DBL_MAX_EXP - 2 + FLT_MIN_EXP) << (DBL_MANT_DIG - 1);
    uint64_t signs = 0;
    for (int at = 0; at < count; at++) {
        uint64_t bits;
        memcpy(&bits, &values[at], sizeof bits);
        bits &= INT64_MAX;
        signs |= (bits - least_normal) & -bits;
    }
    return signs >> 63;
}

/* Tells whether any value has more bits than a float. This is a quick test before the exact one. */
static bool has_long_value(const double *values, int count) {
    uint64_t all = 0;
    for (int at = 0; at < count; at++) {
        uint64_t bits;
        memcpy(&bits, &values[at], sizeof bits);
        all |= bits;
    }
    return all & ((UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1);
}

static unsigned store_floats(const vh_value_pass *job, int64_t first, const double *values,
                             int count) {
    float *to = (float *)job->image->data + first;
    int large = 0, small = 0;
    for (int at = 0; at < count; at++) {
        to[at] = (float)values[at];
        large += fabsf(to[at]) >= EXACT_IN_FLOAT;
        small += fabsf(to[at]) < FLT_MIN;
    }
    unsigned found = large ? LARGE : 0;
    for (int at = 0; !((job->found | found) & NORMAL) && small < count && at < count; at++)
        found |= fabsf(to[at]) >= FLT_MIN ? NORMAL : 0;
    const bool has_tiny = small && has_tiny_value(values, count);
    for (int at = 0; has_tiny && at < count; at++) {
        if (fabsf(to[at]) < FLT_MIN && to[at] != values[at]) {
            to[at] = vh_round_to_float(values[at]);
            found |= TINY;
        }
    }
    if (!(job->found & LOST_DIGITS) && (has_tiny || has_long_value(values, count)) &&
        vh_stored_loses_digits(job->stored, values, count))
        found |= LOST_DIGITS;
    return found;
}

static unsigned flags_of(double value, double exact_up_to) {
    if (!isfinite(value))
        return isnan(value) ? NOT_A_NUMBER : BEYOND_INT32;
    const double whole = rint(value);
    if (whole != value && fabs(value - whole) > VH_WHOLE_TOLERANCE)
        return FRACTION;
    return (whole != value ? NEARLY_WHOLE : 0) |
           ((float)whole != whole || fabs(whole) >= exact_up_to ? CHANGED_WHOLE : 0) |
           (whole < INT32_MIN || whole > INT32_MAX ? BEYOND_INT32 : 0) |
           (isinf((float)whole) ? BEYOND_FLOAT32 : 0);
}

static unsigned classify(const vh_value_pass *job, int64_t first, const double *values, int count) {
    /* A 64-bit integer may have been changed already, on its way into a double. */
    const double exact_up_to =
        vh_stored_is_integer(job->stored) ? EXACT_IN_DOUBLE * fabs(job->stored->slope) : INFINITY;
    unsigned found = 0;
    for (int at = 0; at < count; at++)
        found |= flags_of(values[at], exact_up_to);
    return found;
}

static unsigned store_labels(const vh_value_pass *job, int64_t first, const double *values,
                             int count) {
    int32_t *to = (int32_t *)job->image->data + first;
    for (int at = 0; at < count; at++)
        to[at] = (int32_t)vh_round_to_label(values[at]);
    return 0;
}

/* Tells whether the values are whole numbers that float32 would change. Every float32 slope from
 * 2^23 on is whole, so whole products prove nothing. */
static bool must_stay_whole(const vh_stored_voxels *stored, unsigned found) {
    const bool fits_int32 = !(found & BEYOND_INT32) && (stored->labels || !(found & NOT_A_NUMBER));
    if (found & FRACTION || (found & NEARLY_WHOLE && !(stored->labels && fits_int32)))
        return false;
    if (!fits_int32 && !(found & LOST_DIGITS) && fabs(stored->slope) >= EXACT_IN_FLOAT / 2)
        return false;
    return found & CHANGED_WHOLE || stored->too_narrow >> VH_FLOAT32 & 1;
}

static vh_status keep_whole(vh_context *context, const char *path, vh_stored_voxels *stored,
                            vh_value_pass *job) {
    if (job->found & BEYOND_INT32)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: its %s values are whole numbers that float32 would change and int32 "
                       "cannot hold; number labels from 1, or save other values as float32",
                       path, stored->type->name);
    if (job->found & NOT_A_NUMBER && !stored->labels)
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: its %s values are whole numbers that float32 would change, beside NaN, "
                       "which int32 cannot hold; save labels with 0 for NaN, or other values as "
                       "float32",
                       path, stored->type->name);
    stored->too_narrow |= 1U << VH_FLOAT32;
    job->image->type = VH_INT32;
    VH_TRY(vh_visit_values(context, job, store_labels));
    return job->found & (NEARLY_WHOLE | NOT_A_NUMBER)
               ? vh_image_keep_unrounded(context, job->image, job->stored, true)
               : VH_OK;
}

vh_status vh_convert_to_float32(vh_context *context, const char *path, vh_stored_voxels *stored,
                                const vh_stored_values *values, vh_image *image) {
    vh_value_pass job = {.stored = values, .image = image};
    VH_TRY(vh_image_allocate(context, image, VH_MEMORY_HOST));
    VH_TRY(vh_visit_values(context, &job, store_floats));
    if (job.found & LARGE || stored->too_narrow >> VH_FLOAT32 & 1)
        VH_TRY(vh_visit_values(context, &job, classify));
    const unsigned found = job.found;
    if (found & BEYOND_FLOAT32 || (found & TINY && !(found & NORMAL)))
        return vh_fail(context, VH_ERROR_DATA,
                       "%s: its %s values are too %s for float32, in which steps work; save them "
                       "in another unit, with the largest between 1e-38 and 3e38",
                       path, stored->type->name, found & BEYOND_FLOAT32 ? "large" : "small");
    if (must_stay_whole(stored, found))
        return keep_whole(context, path, stored, &job);
    if (found & LOST_DIGITS)
        vh_note(context,
                "%s: %s values lose digits as float32, which keeps about 7; only `compare`, `cast` "
                "and a "
                "plain conversion use them all",
                path, stored->type->name);
    return found & LOST_DIGITS || vh_stored_is_scaled(values)
               ? vh_image_keep_unrounded(context, image, values, found & LOST_DIGITS)
               : VH_OK;
}
