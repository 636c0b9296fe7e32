/* Exact sums of squares, in loops that are vectorised. */
#ifndef VH_CPU_SQUARES_H
#define VH_CPU_SQUARES_H

#include "core/voxel.h"

/* Added to a number from 0 to 2^32, this rounds it to a whole one, which shows in the low bits. */
#define VH_ROUNDING_BIAS 0x1p52

/* A sum of squares of 32-bit numbers, in a form that vectors can keep. */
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
