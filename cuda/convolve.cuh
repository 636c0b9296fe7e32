// The ways to convolve.
#pragma once

#include "launch.cuh"

namespace vh {

constexpr int MAX_FUSED_RADIUS = 8;

// All three axes in one pass over memory, for small radii on a volume that can_walk admits.
vh_status convolve_fused(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                         vh_border border, float *out);
// Its case for a radius of 0 along z.
vh_status convolve_flat(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                        vh_border border, float *out);

__device__ inline float with_one_nan(float value) {
    return isnan(value) ? __int_as_float(VH_NAN_BITS) : value;
}

} // namespace vh
