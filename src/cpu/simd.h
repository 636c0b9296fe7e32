/* These operations, beside those of kernels/floats.h, differ between instruction sets. In plain C,
 * a vector has one element. */
#ifndef VH_CPU_SIMD_H
#define VH_CPU_SIMD_H

#include "kernels/floats.h"
#include "kernels/scores.h"

#if defined(VH_ISA_AVX2) || defined(VH_ISA_AVX512)

#ifdef VH_ISA_AVX512
typedef __m512i vh_uint8s;
typedef __m512i vh_int16s;
typedef __m512i vh_int32s;
#else
typedef __m256i vh_uint8s;
typedef __m256i vh_int16s;
typedef __m256i vh_int32s;
#endif

/* Without this, the compiler loads the value again for each use. */
#define VH_KEEP_IN_REGISTER(value) __asm__("" : "+v"(value))
#define vh_min8 VH_X86(min_epu8)
#define vh_max8 VH_X86(max_epu8)
#define vh_min16 VH_X86(min_epi16)
#define vh_max16 VH_X86(max_epi16)
#define vh_min32 VH_X86(min_epi32)
#define vh_max32 VH_X86(max_epi32)

#else

typedef uint8_t vh_uint8s;
typedef int16_t vh_int16s;
typedef int32_t vh_int32s;

#define VH_KEEP_IN_REGISTER(value) (void)(value)
#define vh_min8(a, b) ((uint8_t)((a) < (b) ? (a) : (b)))
#define vh_max8(a, b) ((uint8_t)((a) > (b) ? (a) : (b)))
#define vh_min16(a, b) ((int16_t)((a) < (b) ? (a) : (b)))
#define vh_max16(a, b) ((int16_t)((a) > (b) ? (a) : (b)))
#define vh_min32(a, b) ((a) < (b) ? (a) : (b))
#define vh_max32(a, b) ((a) > (b) ? (a) : (b))

#endif

/* Loads the 32-bit values from[index[0]], from[index[1]] and so on, bit for bit. */
VH_INLINE vh_floats vh_gather_floats(const void *from, const int32_t *index) {
#if defined(VH_ISA_AVX512)
    return _mm512_i32gather_ps(_mm512_loadu_si512(index), from, sizeof(float));
#elif defined(VH_ISA_AVX2)
    return _mm256_i32gather_ps(from, _mm256_loadu_si256((const void *)index), sizeof(float));
#else
    float value;
    memcpy(&value, (const float *)from + *index, sizeof value);
    return value;
#endif
}

/* Does the same much faster, for indices within two vectors. It may read both of them. */
VH_INLINE vh_floats vh_permute(const void *from, const int32_t *index) {
#if defined(VH_ISA_AVX512)
    return _mm512_permutex2var_ps(vh_load(from), _mm512_loadu_si512(index),
                                  vh_load((const float *)from + 16));
#elif defined(VH_ISA_AVX2)
    const __m256i indices = _mm256_loadu_si256((const void *)index);
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(vh_load(from), indices),
                            _mm256_permutevar8x32_ps(vh_load((const float *)from + 8), indices),
                            _mm256_castsi256_ps(_mm256_slli_epi32(indices, 28)));
#else
    return vh_gather_floats(from, index);
#endif
}

/* Stores the scores that beat `best` by vh_score_wins, and their label. */
VH_INLINE void vh_keep_winners(vh_floats scores, int32_t label, float *best, int32_t *labels) {
    const vh_floats old = vh_load(best);
#if defined(VH_ISA_AVX512)
    const __mmask16 wins =
        _mm512_mask_cmp_ps_mask(_mm512_cmp_ps_mask(old, old, _CMP_ORD_Q), scores, old, _CMP_NLE_UQ);
    _mm512_mask_storeu_ps(best, wins, scores);
    _mm512_mask_storeu_epi32(labels, wins, _mm512_set1_epi32(label));
#elif defined(VH_ISA_AVX2)
    const __m256 wins =
        _mm256_and_ps(_mm256_cmp_ps(old, old, _CMP_ORD_Q), _mm256_cmp_ps(scores, old, _CMP_NLE_UQ));
    const __m256 own = _mm256_castsi256_ps(_mm256_set1_epi32(label));
    vh_store(best, _mm256_blendv_ps(old, scores, wins));
    vh_store((float *)labels, _mm256_blendv_ps(vh_load((const float *)labels), own, wins));
#else
    if (vh_score_wins(scores, old)) {
        *best = scores;
        *labels = label;
    }
#endif
}

enum { VH_SQUARE_BYTES = 16 };

/* Transposes a square of voxels of `size` bytes, whose rows are VH_SQUARE_BYTES long. The
 * pitches are in bytes. */
VH_INLINE void vh_transpose_square(size_t size, const char *from, size_t from_pitch, char *to,
                                   size_t to_pitch) {
    const size_t side = VH_SQUARE_BYTES / size;
#if defined(VH_ISA_AVX2) || defined(VH_ISA_AVX512)
    __m128i rows[VH_SQUARE_BYTES], mixed[VH_SQUARE_BYTES];
    for (size_t row = 0; row < side; row++)
        rows[row] = _mm_loadu_si128((const void *)(from + row * from_pitch));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzl(side); round++) {
        for (size_t row = 0; row < side / 2; row++) {
            const __m128i a = rows[row], b = rows[row + side / 2];
            mixed[2 * row] = size == 1   ? _mm_unpacklo_epi8(a, b)
                             : size == 2 ? _mm_unpacklo_epi16(a, b)
                                         : _mm_unpacklo_epi32(a, b);
            mixed[2 * row + 1] = size == 1   ? _mm_unpackhi_epi8(a, b)
                                 : size == 2 ? _mm_unpackhi_epi16(a, b)
                                             : _mm_unpackhi_epi32(a, b);
        }
        for (size_t row = 0; row < side; row++)
            rows[row] = mixed[row];
    }
    for (size_t row = 0; row < side; row++)
        _mm_storeu_si128((void *)(to + row * to_pitch), rows[row]);
#else
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            memcpy(to + row * to_pitch + column * size, from + column * from_pitch + row * size,
                   size);
#endif
}

/* Prefetches memory that will be read soon. The address need not be valid. */
VH_INLINE void vh_prefetch(const void *start, size_t bytes) {
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)start + at);
}

/* Packs 64 bytes, each 0 or 1, into bits. */
VH_INLINE uint64_t vh_pack_bits(const uint8_t *flags) {
#if defined(VH_ISA_AVX512)
    const __m512i bytes = _mm512_loadu_si512(flags);
    return _mm512_test_epi8_mask(bytes, bytes);
#elif defined(VH_ISA_AVX2)
    const __m256i low = _mm256_slli_epi16(_mm256_loadu_si256((const void *)flags), 7);
    const __m256i high = _mm256_slli_epi16(_mm256_loadu_si256((const void *)(flags + 32)), 7);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
#else
    uint64_t word = 0;
    for (int bit = 0; bit < 64; bit++)
        word |= (uint64_t)flags[bit] << bit;
    return word;
#endif
}

VH_INLINE void vh_unpack_bits(uint64_t word, uint8_t *flags) {
#if defined(VH_ISA_AVX512)
    _mm512_storeu_si512(flags, _mm512_maskz_set1_epi8(word, 1));
#elif defined(VH_ISA_AVX2)
    const int64_t each_byte = 0x0101010101010101;
    const __m256i source_byte = _mm256_setr_epi64x(0, each_byte, 2 * each_byte, 3 * each_byte);
    const __m256i own_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    for (int first = 0; first < 64; first += 32) {
        const __m256i bytes =
            _mm256_shuffle_epi8(_mm256_set1_epi32((int)(word >> first)), source_byte);
        _mm256_storeu_si256((void *)(flags + first),
                            _mm256_min_epu8(_mm256_and_si256(bytes, own_bit), _mm256_set1_epi8(1)));
    }
#else
    for (int bit = 0; bit < 64; bit++)
        flags[bit] = word >> bit & 1;
#endif
}

#endif
