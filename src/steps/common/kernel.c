#include "steps/common/kernel.h"

#include "core/memory.h"
#include "engine/space.h"
#include "util/elementary.h"

#include <stdlib.h>

double vh_gaussian_weight(int64_t offset, double sigma) {
    const double sigmas = offset ? (double)offset / sigma : 0;
    return vh_exp(-0.5 * sigmas * sigmas);
}

/* A tap further than the axis's length n reads the same voxel, for every output, as a nearer one.
 * Moving its weight there keeps the work and the rounding error bounded by n. */
static int64_t folded_offset(int64_t offset, int64_t n, vh_border border) {
    if (llabs(offset) <= n)
        return offset;
    if (border == VH_BORDER_NEAREST || border == VH_BORDER_CONSTANT || n == 1)
        return offset < 0 ? -n : n;
    const int64_t period = border == VH_BORDER_REFLECT ? 2 * n : 2 * n - 2;
    const int64_t folded = offset % period;
    if (llabs(folded) <= period / 2)
        return folded;
    return folded < 0 ? folded + period : folded - period;
}

vh_status vh_make_kernel(vh_context *context, vh_weight_fn weight_at, double parameter,
                         int64_t reach, int64_t n, vh_border border, vh_kernel *kernel) {
    const int64_t radius = vh_min(reach, n);
    const int64_t taps = 2 * radius + 1;
    double *sums;
    float *weights;
    VH_TRY(vh_scratch_zeros(context, taps * sizeof *sums, &sums));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, taps * sizeof *weights, &weights));
    double total = 0;
    for (int64_t offset = -reach; offset <= reach; offset++) {
        const double weight = weight_at(offset, parameter);
        sums[radius + folded_offset(offset, n, border)] += weight;
        total += weight;
    }
    for (int64_t tap = 0; tap < taps; tap++)
        weights[tap] = (float)(sums[tap] / total);
    *kernel = (vh_kernel){weights, radius};
    return VH_OK;
}

double vh_gaussian_radius(const vh_gaussian_options *options, const vh_image *grid, int axis) {
    return floor(options->truncate * vh_length_in_voxels(grid, options->sigma, axis) + 0.5);
}

vh_status vh_gaussian_kernels(vh_context *context, const vh_gaussian_options *options,
                              const vh_image *grid, vh_kernel kernels[3]) {
    for (int axis = 0; axis < 3; axis++)
        VH_TRY(vh_make_kernel(context, vh_gaussian_weight,
                              vh_length_in_voxels(grid, options->sigma, axis),
                              (int64_t)vh_gaussian_radius(options, grid, axis), grid->size[axis],
                              options->border, &kernels[axis]));
    return VH_OK;
}
