/* These are the CUDA convolution methods. */
#pragma once

#include "launch.cuh"

namespace vh {

constexpr int MAX_FUSED_RADIUS = 8, MAX_FLAT_RADIUS = 16;

/* Filters all three axes in one pass over memory. It needs can_walk(in), and a z radius from 1. */
vh_status convolve_fused(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                         vh_border border, float *out);
/* Filters x and y in one pass. A y radius may go up to MAX_FLAT_RADIUS if that of x is the same, or
 * 0. */
vh_status convolve_flat(vh_context *context, const vh_volume &in, const vh_kernel kernels[3],
                        vh_border border, float *out);

} // namespace vh
