/* A neighbourhood is what a stencil function (kernels/stencil.h) sees of the image. */
#ifndef VH_KERNELS_NEIGHBOURHOOD_H
#define VH_KERNELS_NEIGHBOURHOOD_H

#include "kernels/floats.h"

/* It points into float32 voxels that have a halo. On the CPU, a vector's lanes run along x. */
typedef struct vh_neighbourhood {
    const float *centre;
    int64_t row, plane; /* pitches; `plane` is 0 if the stencil has no radius along z */
} vh_neighbourhood;

VH_INLINE vh_neighbourhood vh_moved(vh_neighbourhood around, int x, int y, int z) {
    around.centre += x + y * around.row + z * around.plane;
    return around;
}

VH_INLINE vh_floats vh_at(vh_neighbourhood around, int x, int y, int z) {
    return vh_load(vh_moved(around, x, y, z).centre);
}

/* Repeats a statement for the offsets of a box that follow its centre in memory. */
#define VH_FOR_HALF_BOX(radius, x, y, z)                                \
    for (int z = 0; (z) <= (radius)[2]; (z)++)                          \
        for (int y = (z) ? -(radius)[1] : 0; (y) <= (radius)[1]; (y)++) \
            for (int x = (z) || (y) ? -(radius)[0] : 1; (x) <= (radius)[0]; (x)++)

#endif
