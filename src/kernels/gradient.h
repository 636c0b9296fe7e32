/* The magnitude of a Gaussian gradient. A derivative kernel is split into a symmetric kernel and a
 * central difference, which is taken last, so a constant region gives exactly 0. */
#ifndef VH_KERNELS_GRADIENT_H
#define VH_KERNELS_GRADIENT_H

#include "kernels/floats.h"

/* This takes the three central differences to slopes per millimetre along perpendicular axes. */
typedef struct vh_slope_matrix {
    float xx, yx, yy, zx, zy, zz;
} vh_slope_matrix;

VH_INLINE vh_floats vh_gradient_voxel(const vh_slope_matrix *m, vh_floats x, vh_floats y,
                                      vh_floats z) {
    z = vh_fma(x, vh_broadcast(m->zx), vh_fma(y, vh_broadcast(m->zy), z * m->zz));
    y = vh_fma(x, vh_broadcast(m->yx), y * m->yy);
    x *= m->xx;
    /* A power of two keeps the squares within the range of floats. */
    const vh_floats size = vh_abs(x) + vh_abs(y) + vh_abs(z), one = vh_broadcast(1.0F);
    const vh_floats small = vh_broadcast(0x1p-40F), large = vh_broadcast(0x1p40F);
    const vh_floats down = vh_broadcast(0x1p-80F), up = vh_broadcast(0x1p80F);
    const vh_floats scale = vh_if_less(size, small, up, vh_if_less(large, size, down, one));
    const vh_floats back = vh_if_less(size, small, down, vh_if_less(large, size, up, one));
    x *= scale;
    y *= scale;
    z *= scale;
    return vh_canonical_nan(vh_sqrt(vh_fma(x, x, vh_fma(y, y, z * z))) * back);
}

#endif
