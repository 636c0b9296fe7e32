/* NIfTI's float128 is whatever its writer's long double was: IEEE binary128, or the 80 bits of x87
 * and 48 of padding, which may hold anything. The layout can only be told from all the values
 * together. */
#include "io/convert/parts.h"

#include <math.h>
#include <string.h>

/* Both layouts have a sign and 15 bits of exponent above their fraction. */
enum { X87_BITS = 64, IEEE_BITS = 112, BIAS = 16383, NOT_FINITE = 0x7fff };
enum { LEAST_EXPONENT = BIAS - 1074, GREATEST_EXPONENT = BIAS + 1023 };

/* Returns false if, in that layout, the bits are not a number within a double's range. */
static bool decode(const void *values, int64_t at, int fraction_bits, double *value) {
    __uint128_t bits;
    memcpy(&bits, (const char *)values + at * sizeof bits, sizeof bits);
    const int exponent = (int)(bits >> fraction_bits & NOT_FINITE);
    const __uint128_t fraction = bits & (((__uint128_t)1 << fraction_bits) - 1);
    /* x87 stores the leading 1. */
    const int point = fraction_bits == X87_BITS ? X87_BITS - 1 : IEEE_BITS;
    const __uint128_t one = (__uint128_t)1 << point;
    if (exponent == 0)
        *value = 0;
    else if (exponent == NOT_FINITE)
        *value = fraction & ~one ? NAN : INFINITY;
    else
        *value = ldexp((double)(fraction | one), exponent - BIAS - point);
    if (bits >> (fraction_bits + 15) & 1)
        *value = -*value;

    if (exponent == 0)
        return fraction == 0;
    return (fraction_bits == IEEE_BITS || fraction & one) &&
           (exponent == NOT_FINITE ||
            (exponent >= LEAST_EXPONENT && exponent <= GREATEST_EXPONENT));
}

/* Returns -1 unless all the values suit the layout. */
static int64_t count_non_zero(const void *values, int64_t count, int fraction_bits) {
    int64_t non_zero = 0;
    for (int64_t at = 0; at < count; at++) {
        double value;
        if (!decode(values, at, fraction_bits, &value))
            return -1;
        non_zero += value != 0;
    }
    return non_zero;
}

bool vh_float128_to_doubles(void *values, int64_t count) {
    const int64_t as_x87 = count_non_zero(values, count, X87_BITS);
    const int64_t as_ieee = count_non_zero(values, count, IEEE_BITS);
    if (as_x87 < 0 && as_ieee < 0)
        return false;
    /* Short binary128 numbers, whole ones among them, all look like zeros to x87. */
    const int fraction_bits = as_x87 > 0 || as_ieee < 0 ? X87_BITS : IEEE_BITS;
    for (int64_t at = 0; at < count; at++)
        decode(values, at, fraction_bits, (double *)values + at);
    return true;
}
