/* vh_floats is a vector of floats for AVX2 and AVX-512, and one float for plain C and CUDA. Code
 * that uses it with C's arithmetic operators and these functions gives the same bits on all. */
#ifndef VH_KERNELS_FLOATS_H
#define VH_KERNELS_FLOATS_H

#include "core/voxel.h"

#if defined(VH_ISA_AVX2) || defined(VH_ISA_AVX512)
#include <immintrin.h>

#ifdef VH_ISA_AVX512
#define VH_X86(operation) _mm512_##operation
typedef __m512 vh_floats;
#else
#define VH_X86(operation) _mm256_##operation
typedef __m256 vh_floats;
#endif

#define VH_LANES(element) ((int)(sizeof(vh_floats) / sizeof(element)))
#define vh_load VH_X86(loadu_ps)
#define vh_store VH_X86(storeu_ps)
#define vh_broadcast VH_X86(set1_ps)
#define vh_multiply VH_X86(mul_ps)
#define vh_fma VH_X86(fmadd_ps)
#define vh_minus_product VH_X86(fnmadd_ps)
#define vh_sqrt VH_X86(sqrt_ps)
#define vh_abs(values) VH_X86(andnot_ps)(vh_broadcast(-0.0F), values)

#else

typedef float vh_floats;

#define VH_LANES(element) 1
#define vh_load(from) (*(from))
#define vh_store(to, value) (*(to) = (value))
#define vh_broadcast(value) (value)
#define vh_multiply(a, b) ((a) * (b))
#define vh_fma fmaf
#define vh_minus_product(a, b, from) fmaf(-(a), b, from)
#define vh_sqrt sqrtf
#define vh_abs fabsf

#endif

/* Returns a < b ? then : otherwise. */
VH_INLINE vh_floats vh_if_less(vh_floats a, vh_floats b, vh_floats then, vh_floats otherwise) {
#if defined(VH_ISA_AVX512)
    return _mm512_mask_mov_ps(otherwise, _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), then);
#elif defined(VH_ISA_AVX2)
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
#else
    return a < b ? then : otherwise;
#endif
}

/* These two give the bound for NaN. The bound must not be NaN. If both are zeros, the sign of the
 * result differs between back ends. */
VH_INLINE vh_floats vh_at_least(vh_floats values, vh_floats bound) {
#if defined(VH_X86)
    return VH_X86(max_ps)(values, bound);
#elif defined(__CUDA_ARCH__)
    return fmaxf(values, bound);
#else
    return values > bound ? values : bound;
#endif
}

VH_INLINE vh_floats vh_at_most(vh_floats values, vh_floats bound) {
#if defined(VH_X86)
    return VH_X86(min_ps)(values, bound);
#elif defined(__CUDA_ARCH__)
    return fminf(values, bound);
#else
    return values < bound ? values : bound;
#endif
}

/* Gives every NaN the same bits. */
VH_INLINE vh_floats vh_canonical_nan(vh_floats values) {
    const vh_floats nan = vh_broadcast(vh_key_float(VH_NAN_BITS));
#if defined(VH_ISA_AVX512)
    return _mm512_mask_mov_ps(values, _mm512_cmp_ps_mask(values, values, _CMP_UNORD_Q), nan);
#elif defined(VH_ISA_AVX2)
    return _mm256_blendv_ps(values, nan, _mm256_cmp_ps(values, values, _CMP_UNORD_Q));
#else
    return isnan(values) ? nan : values;
#endif
}

/* Returns the floats whose exponent fields are the low bits of these. */
VH_INLINE vh_floats vh_as_exponent(vh_floats values) {
#if defined(VH_ISA_AVX512)
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(values), 23));
#elif defined(VH_ISA_AVX2)
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(values), 23));
#else
    uint32_t bits;
    memcpy(&bits, &values, sizeof bits);
    bits <<= 23;
    memcpy(&values, &bits, sizeof bits);
    return values;
#endif
}

#define VH_LAST_HALVING 25.0F

/* Returns 2^-(a b) - 2^-25, for a product from 0 to VH_LAST_HALVING, to 3e-6 of the power. It falls
 * from exactly 1 to exactly 0, and so never becomes a denormal, which is slow on some CPUs. */
VH_INLINE vh_floats vh_decay(vh_floats a, vh_floats b) {
    /* Adding this rounds to a whole number, and leaves it with the bias in the low bits. */
    const vh_floats rounder = vh_broadcast(0x1.8p23F + 127);
    const vh_floats rounded = vh_minus_product(a, b, rounder);
    const vh_floats fraction = vh_minus_product(a, b, rounder - rounded);
    vh_floats power = vh_fma(fraction, vh_broadcast(0.00958285294F), vh_broadcast(0.0559064262F));
    power = vh_fma(fraction, power, vh_broadcast(0.240240991F));
    power = vh_fma(fraction, power, vh_broadcast(0.693124175F));
    power = vh_fma(fraction, power, vh_broadcast(1.0F));
    return vh_fma(power, vh_as_exponent(rounded), vh_broadcast(-0x1p-25F));
}

#endif
