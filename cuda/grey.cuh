/* These are the CUDA methods of grey dilation, and the words that they take maxima of. */
#pragma once

#include "launch.cuh"

namespace vh {

/* This is the fast method. It sets `*done` only if it suits the ball and the volume. */
vh_status dilate_by_tiles(vh_context *context, const vh_volume &in, const vh_grey_ball &ball,
                          void *out, bool *done);
vh_status dilate_by_passes(vh_context *context, const vh_volume &in, const vh_grey_ball &ball,
                           void *out);

/* A word holds the unsigned keys of one 32-bit voxel, or of two narrower ones. Those two are far
 * apart along x, so that their neighbours share a word too. The key 0 never wins. */
template <typename T> struct GreyWords {
    static constexpr int VOXELS = sizeof(T) < 4 ? 2 : 1;
    using Bits = std::conditional_t<std::is_integral_v<T>, T, unsigned>;

    unsigned flip;    // the sign bit of a signed type; for an erosion, all the other bits
    unsigned outside; // the bits of a voxel that never wins

    GreyWords(vh_type type, bool erodes) {
        flip = type == VH_INT16 ? 0x80008000 : sizeof(T) == 4 ? 0x80000000 : 0;
        if (erodes)
            flip ^= sizeof(T) == 1 ? 0x00ff00ff : ~0U;
        outside = std::is_integral_v<T> ? flip : erodes ? VH_NAN_BITS : 0xff800000;
    }

    __device__ unsigned pack(const unsigned *bits) const {
        if constexpr (VOXELS == 2)
            return __byte_perm(bits[0], bits[1], 0x5410) ^ flip;
        else if constexpr (std::is_integral_v<T>)
            return bits[0] ^ flip;
        else
            return vh_float_key(__uint_as_float(bits[0])) ^ flip;
    }

    __device__ T unpack(unsigned word, int voxel) const {
        return VH_FROM_KEY(T, static_cast<int>((word ^ flip) >> 16 * voxel));
    }
};

/* Returns call(words) with the GreyWords of the type. Signed and unsigned types share kernels. */
template <typename Call> vh_status with_grey_words(vh_type type, bool erodes, Call call) {
    switch (type) {
    case VH_UINT8:
        return call(GreyWords<uint8_t>(type, erodes));
    case VH_INT16:
    case VH_UINT16:
        return call(GreyWords<uint16_t>(type, erodes));
    case VH_INT32:
        return call(GreyWords<uint32_t>(type, erodes));
    default:
        return call(GreyWords<float>(type, erodes));
    }
}

template <int VOXELS> __device__ __forceinline__ unsigned greatest(unsigned a, unsigned b) {
    return VOXELS == 2 ? __vmaxu2(a, b) : max(a, b);
}

template <int VOXELS>
__device__ __forceinline__ unsigned greatest(unsigned a, unsigned b, unsigned c) {
    return VOXELS == 2 ? __vimax3_u16x2(a, b, c) : __vimax3_u32(a, b, c);
}

/* A thread works on a quad: four words in a row, which it loads at once. */
constexpr int QUAD = 4;

template <int VOXELS, typename... Quads>
__device__ __forceinline__ uint4 greatest_quad(Quads... quads) {
    return {greatest<VOXELS>(quads.x...), greatest<VOXELS>(quads.y...),
            greatest<VOXELS>(quads.z...), greatest<VOXELS>(quads.w...)};
}

template <typename T> __device__ bool has_aligned_quads(const T *voxels, int64_t nx) {
    return nx % QUAD == 0 && reinterpret_cast<uintptr_t>(voxels) % (QUAD * sizeof(T)) == 0;
}

/* Writes one voxel of each of a quad's words, but no more than `room` of them. */
template <typename T>
__device__ __forceinline__ void store_quad(GreyWords<T> words, uint4 quad, int voxel, int room,
                                           bool aligned, T *to) {
    struct alignas(QUAD * sizeof(T)) Voxels {
        T at[QUAD];
    };
    const Voxels voxels = {{words.unpack(quad.x, voxel), words.unpack(quad.y, voxel),
                            words.unpack(quad.z, voxel), words.unpack(quad.w, voxel)}};
    if (aligned) {
        if (room > 0)
            *reinterpret_cast<Voxels *>(to) = voxels;
        return;
    }
#pragma unroll
    for (int index = 0; index < QUAD; index++)
        if (index < room)
            to[index] = voxels.at[index];
}

} // namespace vh
