/* These functions sum squares exactly, in loops that can be vectorised. */
#ifndef VH_CPU_SQUARES_H
#define VH_CPU_SQUARES_H

#include "core/voxel.h"

/* Adding this to a double from 0 to 2^32 rounds it, and leaves the integer in the low bits. */
#define VH_ROUNDING_BIAS 0x1p52

/* This is a sum of squares of 32-bit numbers, in a form that needs only 64-bit lanes. */
typedef struct vh_square_sum {
    uint64_t wrapped, high_halves;
} vh_square_sum;

VH_INLINE void vh_add_square(vh_square_sum *sum, uint32_t number) {
    const uint64_t square = (uint64_t)number * number;
    sum->wrapped += square;
    sum->high_halves += square >> 32;
}

VH_INLINE __int128 vh_square_total(vh_square_sum sum) {
    return ((__int128)sum.high_halves << 32) + (sum.wrapped - (sum.high_halves << 32));
}

#endif
