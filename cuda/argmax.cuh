/* The kernels that take an argmax share these helpers. */
#pragma once

#include "launch.cuh"

namespace vh {

template <typename Score>
__device__ __forceinline__ void keep_winner(Score score, int32_t label, Score &best,
                                            int32_t &winner) {
    const bool wins = VH_IS_FLOAT(Score) ? vh_score_wins(score, best) : score > best;
    best = wins ? score : best;
    winner = wins ? label : winner;
}

__device__ __forceinline__ void store_label(const vh_volume &out, int64_t at, int32_t label) {
    VH_FOR_TYPE(out.type, T, static_cast<T *>(out.data)[at] = static_cast<T>(label));
}

} // namespace vh
