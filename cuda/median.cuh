/* These are the CUDA median methods, from the fastest to the most general. */
#pragma once

#include "launch.cuh"

namespace vh {

using MedianMethod = vh_status (*)(vh_context *context, const vh_volume &in, int3 width,
                                   vh_border border, void *out);

/* These two return null for a window that they do not support. */
MedianMethod median_by_network(const vh_volume &in, int3 width);
MedianMethod median_by_planes(int3 width);

vh_status median_by_bisection(vh_context *context, const vh_volume &in, int3 width,
                              vh_border border, void *out);

/* Returns the first voxel of the row (y, z) under the border rule, or -1 for the constant 0. */
__device__ inline int64_t row_start(const vh_volume &in, int64_t y, int64_t z, vh_border border) {
    y = vh_border_index(y, in.ny, border);
    z = vh_border_index(z, in.nz, border);
    return y < 0 || z < 0 ? -1 : (z * in.ny + y) * in.nx;
}

} // namespace vh
