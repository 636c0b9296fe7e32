/* These are the CUDA convolution methods. */
#pragma once

#include "launch.cuh"

namespace vh {

constexpr int MAX_FUSED_RADIUS = 8;

/* Filters all three axes in one pass over memory. It needs small radii, and can_walk(in). */
vh_status convolve_fused(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                         vh_border border, float *out);
/* This is the special case of convolve_fused for a radius of 0 along z. */
vh_status convolve_flat(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                        vh_border border, float *out);

} // namespace vh
