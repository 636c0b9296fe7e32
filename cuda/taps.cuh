/* These helpers unroll the taps of short kernels, so that all sums stay in registers. */
#pragma once

#include "convolve.cuh"

#include <algorithm>

namespace vh {

/* Weights are passed as kernel parameters, which cost no loads once the loops are unrolled. */
struct Taps {
    float weights[2 * MAX_FLAT_RADIUS + 1];
    int radius;
};

inline Taps taps_of(const vh_kernel &kernel) {
    Taps taps = {{}, static_cast<int>(kernel.radius)};
    std::copy_n(kernel.weights, 2 * kernel.radius + 1, taps.weights);
    return taps;
}

// Calls the function with the radius as a compile-time constant.
#pragma nv_exec_check_disable
template <int LOW = 0, int HIGH = MAX_FUSED_RADIUS, typename Function>
__host__ __device__ __forceinline__ auto with_radius(int radius, Function function) {
    if constexpr (LOW == HIGH)
        return function(std::integral_constant<int, LOW>());
    else if (radius <= (LOW + HIGH) / 2)
        return with_radius<LOW, (LOW + HIGH) / 2>(radius, function);
    else
        return with_radius<(LOW + HIGH) / 2 + 1, HIGH>(radius, function);
}

constexpr int ANY_RADIUS = -1;

/* Does the same without a branch, if the kernel was compiled for one radius. */
template <int KNOWN, typename Function>
__device__ __forceinline__ void with_known_radius(int radius, Function function) {
    if constexpr (KNOWN == ANY_RADIUS)
        with_radius(radius, function);
    else
        function(std::integral_constant<int, KNOWN>());
}

/* Converts the integers from fetch_cells to floats, stored as their bits. */
template <int CELLS> __device__ __forceinline__ void make_floats(vh_type type, int (&raw)[CELLS]) {
    if (type == VH_FLOAT32)
        return;
#pragma unroll
    for (int cell = 0; cell < CELLS; cell++)
        raw[cell] = __float_as_int(static_cast<float>(raw[cell]));
}

// Adds the value at `position` of a line to each output that has a tap there.
template <int RADIUS, int OUTPUTS>
__device__ __forceinline__ void add_to_sums(float (&sums)[OUTPUTS], const Taps &taps, int position,
                                            float value) {
#pragma unroll
    for (int output = 0; output < OUTPUTS; output++) {
        const int tap = position - output;
        if (tap == 0)
            sums[output] = taps.weights[0] * value;
        else if (tap > 0 && tap <= 2 * RADIUS)
            sums[output] = fmaf(taps.weights[tap], value, sums[output]);
    }
}

/* Computes neighbouring outputs from a line in shared memory that is aligned to a float4. */
template <int RADIUS, int OUTPUTS>
__device__ __forceinline__ void filter_line(const float *line, const Taps &taps,
                                            float (&sums)[OUTPUTS]) {
#pragma unroll
    for (int position = 0; position < OUTPUTS + 2 * RADIUS; position += 4) {
        const float4 values = reinterpret_cast<const float4 *>(line)[position / 4];
        add_to_sums<RADIUS>(sums, taps, position, values.x);
        add_to_sums<RADIUS>(sums, taps, position + 1, values.y);
        add_to_sums<RADIUS>(sums, taps, position + 2, values.z);
        add_to_sums<RADIUS>(sums, taps, position + 3, values.w);
    }
}

/* Takes one step of a walk. partial[t] is the sum, up to tap t, of the output that needs 2 * RADIUS
 * - t more steps. */
template <int RADIUS>
__device__ __forceinline__ void advance(float (&partial)[2 * RADIUS + 1], const Taps &taps,
                                        float value) {
#pragma unroll
    for (int tap = 2 * RADIUS; tap > 0; tap--)
        partial[tap] = fmaf(taps.weights[tap], value, partial[tap - 1]);
    partial[0] = taps.weights[0] * value;
}

} // namespace vh
