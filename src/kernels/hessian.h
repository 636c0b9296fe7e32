/* These functions take the Hessian of a smoothed image, by central differences of the
 * fourth order. Sampled derivatives of a Gaussian would fail where it is narrower than a voxel. */
#ifndef VH_KERNELS_HESSIAN_H
#define VH_KERNELS_HESSIAN_H

#include "kernels/neighbourhood.h"

#include <float.h>

enum { VH_HESSIAN_RADIUS = 2 };

/* A symmetric matrix is listed as xx, yy, zz, xy, xz, yz. */
enum { VH_SYMMETRIC = 6 };

typedef struct vh_hessian_scales {
    /* This takes the sums of differences to the Hessian in perpendicular axes, times sigma², and
     * negated for dark tubes. It is diagonal unless the grid is sheared. */
    float matrix[VH_SYMMETRIC][VH_SYMMETRIC];
    float per_contrast;
    bool is_sheared, is_flat;
} vh_hessian_scales;

/* The Hessian is `size` times `entries`, whose greatest magnitude is 1, so no square overflows. */
typedef struct vh_hessian {
    vh_floats entries[VH_SYMMETRIC], size;
    vh_floats squares; /* of all nine entries */
} vh_hessian;

VH_INLINE vh_floats vh_bend(vh_neighbourhood around, int x, int y, int z) {
    const vh_floats own = vh_at(around, 0, 0, 0);
    return (vh_at(around, x, y, z) - own) + (vh_at(around, -x, -y, -z) - own);
}

/* The two diagonals of a face are (x, y, z) and (u, v, w). */
VH_INLINE vh_floats vh_twist(vh_neighbourhood around, int x, int y, int z, int u, int v, int w) {
    return (vh_at(around, x, y, z) - vh_at(around, u, v, w)) +
           (vh_at(around, -x, -y, -z) - vh_at(around, -u, -v, -w));
}

/* These are 12 times the second derivatives, and 48 times the mixed ones. */
VH_INLINE void vh_hessian_differences(vh_neighbourhood around, vh_floats sums[VH_SYMMETRIC]) {
    const vh_floats near = vh_broadcast(16.0F);
    sums[0] = vh_fma(near, vh_bend(around, 1, 0, 0), -vh_bend(around, 2, 0, 0));
    sums[1] = vh_fma(near, vh_bend(around, 0, 1, 0), -vh_bend(around, 0, 2, 0));
    sums[2] = vh_fma(near, vh_bend(around, 0, 0, 1), -vh_bend(around, 0, 0, 2));
    sums[3] =
        vh_fma(near, vh_twist(around, 1, 1, 0, -1, 1, 0), -vh_twist(around, 2, 2, 0, -2, 2, 0));
    sums[4] =
        vh_fma(near, vh_twist(around, 1, 0, 1, -1, 0, 1), -vh_twist(around, 2, 0, 2, -2, 0, 2));
    sums[5] =
        vh_fma(near, vh_twist(around, 0, 1, 1, 0, -1, 1), -vh_twist(around, 0, 2, 2, 0, -2, 2));
}

VH_INLINE vh_floats vh_sum_of_squares(const vh_floats h[VH_SYMMETRIC]) {
    const vh_floats diagonal = vh_fma(h[0], h[0], vh_fma(h[1], h[1], h[2] * h[2]));
    const vh_floats others = vh_fma(h[3], h[3], vh_fma(h[4], h[4], h[5] * h[5]));
    return vh_fma(vh_broadcast(2.0F), others, diagonal);
}

VH_INLINE vh_hessian vh_hessian_at(const vh_hessian_scales *how, vh_neighbourhood around) {
    vh_floats sums[VH_SYMMETRIC];
    vh_hessian_differences(around, sums);
    vh_hessian hessian;
    hessian.size = vh_broadcast(FLT_MIN);
    for (int row = 0; row < VH_SYMMETRIC; row++)
        hessian.entries[row] = sums[row] * how->matrix[row][row];
    if (how->is_sheared)
        for (int row = 0; row < VH_SYMMETRIC; row++)
            for (int column = 0; column < VH_SYMMETRIC; column++)
                if (column != row)
                    hessian.entries[row] = vh_fma(
                        sums[column], vh_broadcast(how->matrix[row][column]), hessian.entries[row]);
    for (int row = 0; row < VH_SYMMETRIC; row++)
        hessian.size = vh_at_least(vh_abs(hessian.entries[row]), hessian.size);
    const vh_floats inverse = 1.0F / hessian.size;
    for (int row = 0; row < VH_SYMMETRIC; row++)
        hessian.entries[row] *= inverse;
    hessian.squares = vh_sum_of_squares(hessian.entries);
    return hessian;
}

/* Returns the Frobenius norm. */
VH_INLINE vh_floats vh_hessian_norm(const vh_hessian_scales *how, vh_neighbourhood around) {
    const vh_hessian hessian = vh_hessian_at(how, around);
    return vh_sqrt(hessian.squares) * hessian.size;
}

/* Divisors are kept above this. It also keeps a GPU off its slow paths for 0. */
#define VH_TINY 1e-18F

VH_INLINE vh_floats vh_positive(vh_floats values) {
    return vh_at_least(values, vh_broadcast(VH_TINY));
}

/* Finds the eigenvalues in ascending order, by the trigonometric solution of the cubic. */
VH_INLINE void vh_eigenvalues(const vh_floats h[VH_SYMMETRIC], vh_floats values[3]) {
    const vh_floats zero = vh_broadcast(0.0F), mean = (h[0] + h[1] + h[2]) * (1.0F / 3);
    const vh_floats d[VH_SYMMETRIC] = {h[0] - mean, h[1] - mean, h[2] - mean, h[3], h[4], h[5]};
    const vh_floats variance = vh_positive(vh_sum_of_squares(d) * (1.0F / 6));
    const vh_floats spread = vh_sqrt(variance);
    const vh_floats determinant =
        vh_fma(d[0], vh_fma(d[1], d[2], -d[5] * d[5]),
               vh_fma(d[3], vh_fma(d[4] + d[4], d[5], -d[2] * d[3]), -d[1] * d[4] * d[4]));
    const vh_floats ratio =
        vh_at_least(vh_abs(determinant), vh_broadcast(1e-36F)) / ((variance + variance) * spread);
    /* This polynomial gives 1 - cos(acos(1 - gap) / 3) to 2e-6 of its value. */
    const vh_floats gap = vh_positive(1.0F - ratio);
    vh_floats drop = vh_fma(gap, vh_broadcast(0.000811131729F), vh_broadcast(-0.000470568077F));
    drop = vh_fma(gap, drop, vh_broadcast(0.00193085836F));
    drop = vh_fma(gap, drop, vh_broadcast(0.00411704602F));
    drop = vh_fma(gap, drop, vh_broadcast(0.0164750181F));
    drop = vh_fma(gap, drop, vh_broadcast(0.111110896F)) * gap;
    /* One eigenvalue lies apart, on the determinant's side, and the other two are a pair. */
    const vh_floats cosine = spread * (1.0F - drop);
    const vh_floats sine = spread * vh_sqrt(3.0F * drop * (2.0F - drop));
    values[0] = mean - vh_if_less(determinant, zero, cosine + cosine, cosine + sine);
    values[1] = mean + vh_if_less(determinant, zero, cosine - sine, sine - cosine);
    values[2] = mean + vh_if_less(determinant, zero, cosine + sine, cosine + cosine);
}

/* Returns exp(-2 x), which is a Gaussian with Frangi's alpha and beta of 1/2. */
VH_INLINE vh_floats vh_frangi_gaussian(vh_floats x) {
    return vh_decay(vh_at_most(x * 2.88539008F, vh_broadcast(VH_LAST_HALVING)), vh_broadcast(1.0F));
}

/* A bright tube has two negative eigenvalues, and one of less magnitude along it. */
VH_INLINE vh_floats vh_tube_shape(const vh_hessian *hessian) {
    vh_floats values[3];
    vh_eigenvalues(hessian->entries, values);
    const vh_floats steepest = vh_positive(-values[0]), second = vh_positive(-values[1]);
    const vh_floats inverse = 1.0F / (steepest * second), roundness = second * second * inverse;
    const vh_floats not_sheet = 1.0F - vh_frangi_gaussian(roundness * roundness);
    const vh_floats not_ball = vh_frangi_gaussian(values[2] * values[2] * inverse);
    return vh_if_less(values[2], -values[1], not_sheet * not_ball, vh_broadcast(0.0F));
}

/* In 2D, the trace and the norm give the two eigenvalues, whichever axis is flat. */
VH_INLINE vh_floats vh_line_shape(const vh_hessian *hessian) {
    const vh_floats trace = hessian->entries[0] + hessian->entries[1] + hessian->entries[2];
    const vh_floats apart =
        vh_sqrt(vh_positive(vh_fma(-trace, trace, hessian->squares + hessian->squares)));
    const vh_floats ratio = (apart + trace) / vh_positive(apart - trace), zero = vh_broadcast(0.0F);
    return vh_if_less(trace, zero, vh_frangi_gaussian(ratio * ratio), zero);
}

VH_INLINE vh_floats vh_vesselness_voxel(const vh_hessian_scales *how, vh_neighbourhood around) {
    const vh_hessian hessian = vh_hessian_at(how, around);
    const vh_floats shape = how->is_flat ? vh_line_shape(&hessian) : vh_tube_shape(&hessian);
    const vh_floats size =
        vh_at_most(vh_positive(hessian.size * how->per_contrast), vh_broadcast(1 / VH_TINY));
    const vh_floats not_faint = 1.0F - vh_frangi_gaussian(size * size * hessian.squares * 0.25F);
    /* The bounds above drop NaN, so it is put back. */
    return vh_fma(shape, not_faint, hessian.squares * 0.0F);
}

#endif
