#include "util/elementary.h"

#include <math.h>

/* ln 2 in two parts, the first so short that its product with any exponent is exact. */
#define LN2_HEAD 0x1.62e42feep-1
#define LN2_TAIL 0x1.a39ef35793c76p-33

/* Enough for the next term to fall below 2^-56. */
enum { EXP_TERMS = 13, LOG_TERMS = 10 };

double vh_exp(double x) {
    if (x < -746)
        return 0;
    const double twos = round(x / M_LN2), rest = x - twos * LN2_HEAD - twos * LN2_TAIL;
    double sum = 1;
    for (int term = EXP_TERMS; term > 0; term--)
        sum = 1 + sum * (rest / term);
    return ldexp(sum, (int)twos);
}

/* The logarithm of m near 1 is 2 atanh((m - 1) / (m + 1)). */
double vh_log(double x) {
    int twos;
    frexp(x * M_SQRT1_2, &twos);
    const double near_1 = ldexp(x, -twos), ratio = (near_1 - 1) / (near_1 + 1);
    double sum = 0;
    for (int term = LOG_TERMS; term >= 0; term--)
        sum = 1.0 / (2 * term + 1) + sum * ratio * ratio;
    return twos * LN2_HEAD + (twos * LN2_TAIL + 2 * ratio * sum);
}

/* Scaling by a power of two changes no digit, and keeps the squares in range. */
double vh_norm(double x, double y, double z) {
    int twos;
    frexp(fmax(fabs(x), fmax(fabs(y), fabs(z))), &twos);
    x = ldexp(x, -twos);
    y = ldexp(y, -twos);
    z = ldexp(z, -twos);
    return ldexp(sqrt(x * x + y * y + z * z), twos);
}
