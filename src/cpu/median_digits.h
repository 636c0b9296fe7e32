/* These functions select by rank from histograms of four-bit digits, each held in one vector. */
#ifndef VH_CPU_MEDIAN_DIGITS_H
#define VH_CPU_MEDIAN_DIGITS_H

#include "cpu/simd.h"

enum { DIGITS = 16, BATCH = 16 };

/* This holds a count for each digit. No window has more than INT16_MAX voxels. */
typedef int16_t counts __attribute__((vector_size(DIGITS * sizeof(int16_t))));

#if defined(VH_ISA_AVX2) || defined(VH_ISA_AVX512)

/* Three rounds of this transpose the 8 by 8 counts in each half of the vectors. */
VH_INLINE void interleave(__m256i rows[8]) {
    __m256i mixed[8];
    for (int row = 0; row < 4; row++) {
        mixed[2 * row] = _mm256_unpacklo_epi16(rows[row], rows[row + 4]);
        mixed[2 * row + 1] = _mm256_unpackhi_epi16(rows[row], rows[row + 4]);
    }
    for (int row = 0; row < 8; row++)
        rows[row] = mixed[row];
}

/* For each of BATCH histograms, finds the digit of the voxel whose rank is places[i]. That rank is
 * then replaced by its rank among the voxels with the same digit. */
VH_INLINE void find_digits(const counts *histograms, uint16_t *places, uint16_t *digits) {
    __m256i left = _mm256_loadu_si256((const void *)places), place = left;
    __m256i digit = _mm256_set1_epi16(DIGITS);
    for (int half = 0; half < 2; half++) {
        __m256i rows[8];
        for (int row = 0; row < 8; row++)
            rows[row] = _mm256_loadu2_m128i((const __m128i *)&histograms[row + 8] + half,
                                            (const __m128i *)&histograms[row] + half);
        for (int round = 0; round < 3; round++)
            interleave(rows);
        /* From the wanted digit on, what is left is negative, or huge if taken as unsigned. */
        for (int row = 0; row < 8; row++) {
            left = _mm256_sub_epi16(left, rows[row]);
            place = _mm256_min_epu16(place, left);
            digit = _mm256_add_epi16(digit, _mm256_srai_epi16(left, 15));
        }
    }
    _mm256_storeu_si256((void *)places, place);
    _mm256_storeu_si256((void *)digits, digit);
}

#else

VH_INLINE void find_digits(const counts *histograms, uint16_t *places, uint16_t *digits) {
    for (int at = 0; at < BATCH; at++) {
        int digit = 0, place = places[at];
        for (; digit < DIGITS - 1 && place >= histograms[at][digit]; digit++)
            place -= histograms[at][digit];
        places[at] = (uint16_t)place;
        digits[at] = (uint16_t)digit;
    }
}

#endif
#endif
