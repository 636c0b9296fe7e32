// Evaluates the spline of a bias field.
#pragma once

#include "kernels/bias_arithmetic.h"
#include "launch.cuh"

namespace vh {

// Evaluates the control points along x, into the spline's lines.
vh_status fill_spline_lines(vh_context *context, const vh_spline &spline);

// The lines are small, so these 16 loads mostly hit the L1 cache.
__device__ inline float spline_at(const vh_spline &spline, int64_t x, int64_t row) {
    const int64_t z = vh_quotient(row, spline.axes[1].points);
    const vh_spline_taps along_y = spline.axes[1].taps[row - z * spline.axes[1].points];
    const vh_spline_taps along_z = spline.axes[2].taps[z];
    float near[4];
#pragma unroll
    for (int tap = 0; tap < 4; tap++)
        near[tap] = vh_spline_on_plane(&spline, &along_z, x, along_y.first + tap);
    return vh_spline_blend(&along_y, near, 1);
}

} // namespace vh
