/* These add a part to a total with atomics. */
#pragma once

#include "launch.cuh"

namespace vh {

/* The thread that overflows the low half adds the carry, so any order gives the same total. */
__device__ inline void add_wide(__int128 *total, __int128 amount) {
    uint64_t *halves = reinterpret_cast<uint64_t *>(total);
    const uint64_t low = amount;
    const uint64_t high =
        static_cast<uint64_t>(amount >> 64) + (add_count(halves, low) + low < low);
    if (high)
        add_count(halves + 1, high);
}

__device__ inline void add_to_total(vh_sums *total, const vh_sums &part) {
    if (part.count == 0)
        return;
    add_wide(&total->sum, part.sum);
    add_wide(&total->squares, part.squares);
    add_count(&total->count, part.count);
    atomicMin(&total->least, part.least);
    atomicMax(&total->greatest, part.greatest);
}

} // namespace vh
