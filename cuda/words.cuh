/* Kernels on bit masks go through the words, and find their places, with these. */
#pragma once

#include "launch.cuh"

namespace vh {

struct WordPlace {
    int64_t word, y, z; // `word` counts within the row
};

struct WordPlaces {
    Divisor by_row, by_slice;

    explicit WordPlaces(const vh_bits &bits) : by_row(bits.row_words), by_slice(bits.ny) {}

    __device__ WordPlace operator()(int64_t index) const {
        const int64_t row = by_row.quotient(index), z = by_slice.quotient(row);
        return {static_cast<int64_t>(index - row * by_row.divisor),
                static_cast<int64_t>(row - z * by_slice.divisor), z};
    }
};

constexpr int WORD_THREADS = 256, THREAD_WORDS = 4;

/* Returns the grid for `for_words`. */
inline Grid word_grid(const vh_bits &bits) {
    return covering(vh_divide_up(vh_bits_word_count(&bits), THREAD_WORDS), WORD_THREADS);
}

/* Calls use(index, load(index)) for each word. A thread loads several before it uses one, since a
 * single word in flight leaves the memory idle. */
template <typename Load, typename Use>
__device__ __forceinline__ void for_words(const vh_bits &bits, Load load, Use use) {
    const int64_t words = vh_bits_word_count(&bits);
    const int64_t first = int64_t{blockIdx.x} * WORD_THREADS * THREAD_WORDS + threadIdx.x;
    decltype(load(first)) loaded[THREAD_WORDS];
#pragma unroll
    for (int turn = 0; turn < THREAD_WORDS; turn++)
        if (first + turn * WORD_THREADS < words)
            loaded[turn] = load(first + turn * WORD_THREADS);
#pragma unroll
    for (int turn = 0; turn < THREAD_WORDS; turn++)
        if (first + turn * WORD_THREADS < words)
            use(first + turn * WORD_THREADS, loaded[turn]);
}

} // namespace vh
