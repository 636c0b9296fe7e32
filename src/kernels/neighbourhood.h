/* A neighbourhood is what a stencil function (kernels/stencil.h) sees of the image. */
#ifndef VH_KERNELS_NEIGHBOURHOOD_H
#define VH_KERNELS_NEIGHBOURHOOD_H

#include "kernels/floats.h"

/* It points into float32 voxels that have a halo. On the CPU, a vector's lanes run along x. */
typedef struct vh_neighbourhood {
    const float *centre;
    int64_t row, plane; /* pitches; `plane` is 0 if the stencil has no radius along z */
} vh_neighbourhood;

VH_INLINE vh_neighbourhood vh_moved(vh_neighbourhood window, int x, int y, int z) {
    window.centre += x + y * window.row + z * window.plane;
    return window;
}

VH_INLINE vh_floats vh_at(vh_neighbourhood window, int x, int y, int z) {
    return vh_load(vh_moved(window, x, y, z).centre);
}

#endif
