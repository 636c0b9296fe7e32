/* Every back end shares these definitions, so that results are bit-identical. This header is both
 * C11 and CUDA C++. */
#ifndef VH_CORE_VOXEL_H
#define VH_CORE_VOXEL_H

#include "voxhalo/steps.h"

#include <string.h>

#ifdef __CUDACC__
#define VH_INLINE static __host__ __device__ __forceinline__
#define VH_VECTOR_LOOP
#ifdef __CUDA_ARCH__
#define VH_UNROLLED _Pragma("unroll")
#else
#define VH_UNROLLED
#endif
#else
/* GCC would unroll a short loop before it could make vectors of it. */
#define VH_VECTOR_LOOP _Pragma("GCC unroll 1")
#define VH_UNROLLED _Pragma("GCC unroll 32")
#define VH_INLINE static inline __attribute__((always_inline))
#endif

#define VH_TYPE_CASE(type, c_type, T, ...) \
    case type: {                           \
        typedef c_type T;                  \
        __VA_ARGS__;                       \
    } break;

/* Runs the statements with T as the C type of `type`. */
#define VH_FOR_TYPE(type, T, ...)                         \
    switch (type) {                                       \
        VH_TYPE_CASE(VH_UINT8, uint8_t, T, __VA_ARGS__)   \
        VH_TYPE_CASE(VH_INT16, int16_t, T, __VA_ARGS__)   \
        VH_TYPE_CASE(VH_UINT16, uint16_t, T, __VA_ARGS__) \
        VH_TYPE_CASE(VH_INT32, int32_t, T, __VA_ARGS__)   \
    default:                                              \
        VH_TYPE_CASE(VH_FLOAT32, float, T, __VA_ARGS__)   \
    }

/* Does the same for labels of an integer type. They are never negative, so only their size counts.
 */
#define VH_FOR_LABEL_TYPE(type, T, ...)                   \
    switch (type) {                                       \
        VH_TYPE_CASE(VH_UINT8, uint8_t, T, __VA_ARGS__)   \
    case VH_INT16:                                        \
        VH_TYPE_CASE(VH_UINT16, uint16_t, T, __VA_ARGS__) \
    default:                                              \
        VH_TYPE_CASE(VH_INT32, int32_t, T, __VA_ARGS__)   \
    }

#define VH_IS_FLOAT(T) ((T)0.5 > 0)

/* Every NaN in a result has this bit pattern, because processors propagate payloads differently. */
#define VH_NAN_BITS 0x7fc00000
#define VH_INFINITY_BITS 0x7f800000

/* A key is an int32 that sorts in the same order as its voxel value. An integer is its own key.
 * Among floats, -0 comes just before 0, and every NaN becomes VH_NAN_BITS, after infinity. */
VH_INLINE int32_t vh_float_key(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & INT32_MAX) > VH_INFINITY_BITS)
        return VH_NAN_BITS;
    return bits ^ ((bits >> 31) & INT32_MAX);
}

VH_INLINE float vh_key_float(int32_t key) {
    const int32_t bits = key ^ ((key >> 31) & INT32_MAX);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

VH_INLINE bool vh_float_key_is_finite(int32_t key) {
    return key < VH_INFINITY_BITS && key > ~VH_INFINITY_BITS;
}

/* Returns whether a float's bit pattern is neither 0, -0 nor NaN. */
VH_INLINE bool vh_float_bits_are_set(int32_t bits) {
    return (uint32_t)(bits & INT32_MAX) - 1 < VH_INFINITY_BITS;
}

VH_INLINE double vh_key_value(vh_type type, int32_t key) {
    return type == VH_FLOAT32 ? vh_key_float(key) : (double)key;
}

#define VH_KEY(T, value) (VH_IS_FLOAT(T) ? vh_float_key((float)(value)) : (int32_t)(value))
#define VH_FROM_KEY(T, key) (VH_IS_FLOAT(T) ? (T)vh_key_float(key) : (T)(key))

/* Maps an index that may be outside an axis of length n to a voxel, or to -1 for the constant 0. */
VH_INLINE int64_t vh_border_index(int64_t index, int64_t n, vh_border border) {
    if (index >= 0 && index < n)
        return index;
    if (border == VH_BORDER_CONSTANT)
        return -1;
    if (border == VH_BORDER_NEAREST || n == 1)
        return index < 0 ? 0 : n - 1;
    const int64_t repeats_edge = border == VH_BORDER_REFLECT;
    const int64_t period = 2 * (n - 1 + repeats_edge);
    if (index < 0)
        index = -index - repeats_edge;
    if (index >= period)
        index %= period;
    return index < n ? index : period - repeats_edge - index;
}

/* Returns the bin with edges[bin] <= value < edges[bin + 1]. The last includes its upper edge. */
VH_INLINE int vh_float_bin(float value, const float *edges, int bins, float bins_per_unit) {
    const float guess = (value - edges[0]) * bins_per_unit;
    int bin = guess < (float)bins ? (int)guess : bins - 1;
    while (bin > 0 && value < edges[bin])
        bin--;
    while (bin < bins - 1 && value >= edges[bin + 1])
        bin++;
    return bin;
}

#endif
