/* Kernels on bit masks find a word's place with this. */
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

} // namespace vh
