/* This transposes a warp's 32 words as a 32 by 32 matrix of bits. */
#pragma once

#include "launch.cuh"

namespace vh {

// Lane i gets, in its bit j, bit i of lane j's word.
__device__ __forceinline__ unsigned transposed(unsigned word) {
    unsigned low = 0x0000ffff;
#pragma unroll
    for (int side = WARP / 2; side > 0; side /= 2, low ^= low << side) {
        const bool upper = threadIdx.x & side;
        const unsigned other = __shfl_xor_sync(ALL_LANES, word, side), kept = upper ? ~low : low;
        word = (word & kept) | (__funnelshift_l(other, other, upper ? -side : side) & ~kept);
    }
    return word;
}

} // namespace vh
