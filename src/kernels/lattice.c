#include "kernels/lattice.h"

#include "core/volume.h"

#include <float.h>

/* Neighbouring columns are searched together in vectors. That is slower if there are too few
 * columns, or if they are so far apart that their distances differ widely. */
enum { LEAST_WIDTH = 8, MAX_ASPECT = 16 };

static double common_unit(double a, double b) {
    while (b > 0) {
        const double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return a;
}

static double odd_part(double number) {
    int exponent;
    const uint64_t digits = (uint64_t)ldexp(frexp(number, &exponent), DBL_MANT_DIG);
    return (double)(digits >> VH_LOWEST_BIT(digits));
}

bool vh_find_lattice(const int64_t size[3], const double step[3], vh_lattice *lattice) {
    double unit = 0, diagonal = 0, longest = 0;
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > 1)
            unit = common_unit(unit, step[axis]);
    if (size[0] < LEAST_WIDTH || unit < FLT_MIN || unit > FLT_MAX)
        return false;
    for (int axis = 0; axis < 3; axis++) {
        const double multiple = size[axis] > 1 ? step[axis] / unit : 0;
        const double length = (double)size[axis] * multiple;
        diagonal += length * length;
        longest = fmax(longest, (double)size[axis]);
        if (diagonal >= VH_LATTICE_FAR || (size[axis] > 1 && step[0] > MAX_ASPECT * step[axis]))
            return false;
        lattice->weights[axis] = (int32_t)(multiple * multiple);
    }
    lattice->unit = unit;
    /* The envelope's largest numbers are a square times a count of voxels. */
    return diagonal * longest * odd_part(unit) * odd_part(unit) < 0x1p53;
}
