#include "steps/filters/derivatives.h"

#include "core/geometry.h"

enum { MAX_RADIUS = 1000 };

vh_status vh_derivative_radius(vh_context *context, const vh_image *grid, int axis,
                               const char *option, double sigma, int64_t *radius) {
    const double voxels = grid->size[axis] > 1 ? floor(4 * sigma + 0.5) : 0;
    if (!(voxels <= MAX_RADIUS))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the kernel would reach %.10g voxels along %c, and the limit is %d; check "
                       "--%s and the image's spacing",
                       voxels, "ijk"[vh_index_axis(&grid->geometry, axis)], MAX_RADIUS, option);
    *radius = (int64_t)voxels;
    return VH_OK;
}

static double cosine(const vh_image *grid, int a, int b) {
    return grid->size[a] > 1 && grid->size[b] > 1 ? vh_axis_cosine(&grid->geometry, a, b) : 0;
}

/* This inverts the Cholesky factor of the axes' cosines. */
void vh_slopes_per_millimetre(const vh_image *grid, double matrix[3][3]) {
    const double yx = cosine(grid, 0, 1), yy = sqrt(1 - yx * yx), zx = cosine(grid, 0, 2);
    const double zy = (cosine(grid, 1, 2) - zx * yx) / yy, zz = sqrt(1 - zx * zx - zy * zy);
    const double inverse[3][3] = {
        {1}, {-yx / yy, 1 / yy}, {(zy * yx / yy - zx) / zz, -zy / (yy * zz), 1 / zz}};
    for (int row = 0; row < 3; row++)
        for (int axis = 0; axis < 3; axis++)
            matrix[row][axis] =
                grid->size[axis] > 1 ? inverse[row][axis] / grid->geometry.spacing[axis] : 0;
}
