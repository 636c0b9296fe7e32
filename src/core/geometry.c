/* Spacing and place in the world. */
#include "core/geometry.h"

#include "util/elementary.h"

#include <math.h>
#include <string.h>

void vh_voxel_to_world(const vh_geometry *geometry, const double voxel[3], double world[3]) {
    for (int row = 0; row < 3; row++) {
        const double *a = geometry->affine[row];
        world[row] = a[0] * voxel[0] + a[1] * voxel[1] + a[2] * voxel[2] + a[3];
    }
}

bool vh_world_to_voxel(const vh_geometry *geometry, const double world[3], double voxel[3]) {
    const double(*a)[4] = geometry->affine;
    for (int column = 0; column < 3; column++) {
        const int left = (column + 1) % 3;
        const int right = (column + 2) % 3;
        double determinant = 0;
        double sum = 0;
        for (int row = 0; row < 3; row++) {
            const double *up = a[(row + 1) % 3];
            const double *down = a[(row + 2) % 3];
            const double cofactor = up[left] * down[right] - up[right] * down[left];
            determinant += cofactor * a[row][column];
            sum += cofactor * (world[row] - a[row][3]);
        }
        voxel[column] = sum / determinant;
        if (!isfinite(voxel[column]))
            return false;
    }
    return true;
}

void vh_image_spacing(const vh_image *image, double spacing[3]) {
    memcpy(spacing, image->geometry.spacing, sizeof image->geometry.spacing);
}

vh_status vh_image_set_spacing(vh_context *context, vh_image *image, const double spacing[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (!(spacing[axis] > 0) || !isfinite(spacing[axis]))
            return vh_fail(context, VH_ERROR_ARGUMENT, "a spacing must be above 0, not %g",
                           spacing[axis]);
    vh_geometry *geometry = &image->geometry;
    geometry->scale_differs = false;
    for (int axis = 0; axis < 3; axis++) {
        geometry->spacing[axis] = spacing[axis];
        if (!vh_geometry_is_stated(geometry))
            geometry->affine[vh_index_axis(geometry, axis)][axis] = spacing[axis];
    }
    return VH_OK;
}

bool vh_image_affine(const vh_image *image, double affine[12]) {
    memcpy(affine, image->geometry.affine, sizeof image->geometry.affine);
    return image->geometry.placed;
}

vh_status vh_image_set_affine(vh_context *context, vh_image *image, const double affine[12]) {
    vh_geometry geometry = {.placed = true};
    memcpy(geometry.affine, affine, sizeof geometry.affine);
    double origin[3];
    if (!vh_world_to_voxel(&geometry, (const double[]){0, 0, 0}, origin))
        return vh_fail(context, VH_ERROR_ARGUMENT, "the affine must be finite and invertible");
    for (int axis = 0; axis < 3; axis++)
        geometry.spacing[axis] = vh_norm(affine[axis], affine[4 + axis], affine[8 + axis]);
    image->geometry = geometry;
    return VH_OK;
}

vh_status vh_image_set_index_order(vh_context *context, vh_image *image, const int order[3]) {
    if (vh_geometry_is_stated(&image->geometry))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "an image with a header or an affine keeps its own i, j and k");
    vh_geometry geometry = {.placed = false};
    unsigned seen = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (order[axis] < 0 || order[axis] > 2 || seen >> order[axis] & 1)
            return vh_fail(context, VH_ERROR_ARGUMENT, "an index order holds 0, 1 and 2 once each");
        seen |= 1U << order[axis];
        geometry.index_shift[axis] = order[axis] - axis;
        geometry.spacing[axis] = geometry.affine[order[axis]][axis] = image->geometry.spacing[axis];
    }
    image->geometry = geometry;
    return VH_OK;
}

vh_status vh_image_copy_geometry(vh_context *context, vh_image *image, const vh_image *source) {
    if (memcmp(image->size, source->size, 3 * sizeof *image->size) != 0)
        return vh_fail(context, VH_ERROR_DATA, "images of different sizes cannot share a grid");
    image->geometry = source->geometry;
    return VH_OK;
}
