/* Scores are the volumes of a network's output, one for each class. They may be 16-bit floats. */
#ifndef VH_KERNELS_SCORES_H
#define VH_KERNELS_SCORES_H

#include "core/volume.h"
#include "voxhalo/resample.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

/* A stack is `count` volumes that follow each other in memory. */
typedef struct vh_stack {
    vh_volume first;
    int64_t count;
    vh_encoding encoding;
} vh_stack;

VH_INLINE vh_stack vh_stack_of(const vh_volume *volume) {
    const vh_stack stack = {*volume, 1, VH_ENCODING_PLAIN};
    return stack;
}

VH_INLINE float vh_bits_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

VH_INLINE uint32_t vh_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VH_INLINE float vh_float16_value(uint16_t bits) {
#ifdef __CUDA_ARCH__
    return __half2float(__ushort_as_half(bits));
#else
    /* The exponent's bias rises by 112, and by 224 for infinity and NaN. */
    const int32_t size = bits & 0x7fff;
    const uint32_t normal = ((uint32_t)size << 13) + (size >= 0x7c00 ? 224U << 23 : 112U << 23);
    const uint32_t subnormal = vh_float_bits((float)size * 0x1p-24F);
    return vh_bits_float((size < 0x400 ? subnormal : normal) | (bits & 0x8000U) << 16);
#endif
}

#define VH_AS_FLOAT(encoding, voxel)                                               \
    ((encoding) == VH_ENCODING_FLOAT16    ? vh_float16_value((uint16_t)(voxel))    \
     : (encoding) == VH_ENCODING_BFLOAT16 ? vh_bits_float((uint32_t)(voxel) << 16) \
                                          : (float)(voxel))

/* This key orders scores and labels. Unlike VH_KEY, it makes -0 equal to 0. */
#define VH_SCORE_KEY(T, encoding, voxel)                     \
    (VH_IS_FLOAT(T) || (encoding) != VH_ENCODING_PLAIN       \
         ? vh_float_key(VH_AS_FLOAT(encoding, voxel) + 0.0F) \
         : (int32_t)(voxel))

/* Returns whether a score beats the best of the earlier classes, as in NumPy's argmax. */
VH_INLINE bool vh_score_wins(float score, float best) {
    return !(score <= best) & (best == best);
}

#define VH_ENCODING_CASE(constant, T, ENCODING, ...) \
    {                                                \
        typedef uint16_t T;                          \
        const vh_encoding ENCODING = constant;       \
        __VA_ARGS__;                                 \
    }

/* Works like VH_FOR_TYPE on a stack, and makes its encoding the constant ENCODING. */
#define VH_FOR_ENCODING(stack, T, ENCODING, ...)                         \
    if ((stack)->encoding == VH_ENCODING_FLOAT16)                        \
        VH_ENCODING_CASE(VH_ENCODING_FLOAT16, T, ENCODING, __VA_ARGS__)  \
    else if ((stack)->encoding == VH_ENCODING_BFLOAT16)                  \
        VH_ENCODING_CASE(VH_ENCODING_BFLOAT16, T, ENCODING, __VA_ARGS__) \
    else {                                                               \
        const vh_encoding ENCODING = VH_ENCODING_PLAIN;                  \
        VH_FOR_TYPE((stack)->first.type, T, __VA_ARGS__)                 \
    }

/* This lets the argmax of many volumes be taken one stack at a time. */
typedef struct vh_running_argmax {
    int32_t first_class; /* of this stack; if it is not 0, the keys and labels hold earlier ones */
    int32_t *keys;       /* the greatest VH_SCORE_KEY of each voxel, or NULL for a single stack */
} vh_running_argmax;

#endif
