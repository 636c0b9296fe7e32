/* These are the stencil functions of the edge-preserving filters. Each adds weighted differences to
 * the voxel, so a constant region keeps its bits. They scale a difference before they square it, so
 * no scale of intensities overflows. A difference that is not finite gets no weight. */
#ifndef VH_KERNELS_DENOISING_H
#define VH_KERNELS_DENOISING_H

#include "kernels/neighbourhood.h"

/* Returns a scaled difference whose square vh_decay accepts. */
VH_INLINE vh_floats vh_limited_difference(vh_floats from, vh_floats to, float scale) {
    const vh_floats limit = vh_broadcast(5.0F);
    return vh_at_most(vh_at_least((to - from) * scale, -limit), limit);
}

/* The conductance of a face is 2^-t², where t is the scaled difference across it. */
typedef struct vh_diffusion {
    float scale;
    float rates[3]; /* the time step for the faces along each axis, over the scale */
} vh_diffusion;

/* Both voxels of a face compute its flux in one way, so a compiler can share it between them. */
VH_INLINE vh_floats vh_flux(const vh_diffusion *how, vh_floats first, vh_floats second) {
    const vh_floats difference = vh_limited_difference(first, second, how->scale);
    return difference * vh_decay(difference, difference);
}

VH_INLINE vh_floats vh_inflow(const vh_diffusion *how, vh_neighbourhood window, int x, int y,
                              int z) {
    const vh_floats own = vh_at(window, 0, 0, 0);
    return vh_flux(how, own, vh_at(window, x, y, z)) - vh_flux(how, vh_at(window, -x, -y, -z), own);
}

VH_INLINE vh_floats vh_diffuse_voxel(const vh_diffusion *how, vh_neighbourhood window) {
    vh_floats change = vh_inflow(how, window, 1, 0, 0) * how->rates[0];
    change = vh_fma(vh_inflow(how, window, 0, 1, 0), vh_broadcast(how->rates[1]), change);
    change = vh_fma(vh_inflow(how, window, 0, 0, 1), vh_broadcast(how->rates[2]), change);
    return vh_at(window, 0, 0, 0) + change;
}

enum { VH_MAX_BILATERAL_RADIUS = 63 };

/* The weight in value is 2^-t², where t is the scaled difference. The weight in space is a product
 * over the axes, and the window is the ellipsoid in which that is at least `least_weight`. */
typedef struct vh_bilateral_weights {
    float scale, least_weight;
    int radius[3];
    float along[3][VH_MAX_BILATERAL_RADIUS + 1];
} vh_bilateral_weights;

typedef struct vh_weighted_sum {
    vh_floats terms, weights;
} vh_weighted_sum;

VH_INLINE void vh_add_neighbour(const vh_bilateral_weights *how, vh_floats own, vh_floats other,
                                float in_space, vh_weighted_sum *sum) {
    const vh_floats difference = vh_limited_difference(own, other, how->scale);
    const vh_floats weight = vh_decay(difference, difference) * in_space;
    sum->terms = vh_fma(weight, difference, sum->terms);
    sum->weights += weight;
}

/* This visits half of the offsets, each with its opposite. */
VH_INLINE vh_floats vh_bilateral_voxel(const vh_bilateral_weights *how, vh_neighbourhood window) {
    const vh_floats own = vh_at(window, 0, 0, 0);
    vh_weighted_sum sum = {vh_broadcast(0.0F), vh_broadcast(1.0F)};
    for (int z = 0; z <= how->radius[2]; z++) {
        for (int y = z ? -how->radius[1] : 0; y <= how->radius[1]; y++) {
            const float of_row = how->along[2][z] * how->along[1][y < 0 ? -y : y];
            const vh_neighbourhood ahead = vh_moved(window, 0, y, z),
                                   behind = vh_moved(window, 0, -y, -z);
            for (int x = 0; x <= how->radius[0]; x++) {
                const float in_space = of_row * how->along[0][x];
                if (in_space < how->least_weight)
                    break;
                if (y || z) {
                    vh_add_neighbour(how, own, vh_at(ahead, x, 0, 0), in_space, &sum);
                    vh_add_neighbour(how, own, vh_at(behind, -x, 0, 0), in_space, &sum);
                }
                if (x) {
                    vh_add_neighbour(how, own, vh_at(ahead, -x, 0, 0), in_space, &sum);
                    vh_add_neighbour(how, own, vh_at(behind, x, 0, 0), in_space, &sum);
                }
            }
        }
    }
    return own + sum.terms / (sum.weights * how->scale);
}

/* Only a patch of more than VH_SMALL_PATCH voxels has a peak. */
enum { VH_MAX_PATCH = 11, VH_SMALL_PATCH = 27 };

/* For non-local means, differences are scaled to standard deviations of the noise. If two patches'
 * squared differences add up to D, u is 2^-(slope D - offset), but at most 1, and the weight is u +
 * peak u^5. */
typedef struct vh_patch_weights {
    int patch[3], search[3]; /* radii */
    float scale, slope, offset, peak;
    bool is_rician;
} vh_patch_weights;

VH_INLINE vh_floats vh_squared_difference(const vh_patch_weights *how, vh_floats a, vh_floats b) {
    const vh_floats difference = (b - a) * how->scale;
    return difference * difference;
}

/* Returns what `other` adds to the sums of `own`. With the two swapped, only the term's sign
 * changes. For Rician noise, the squares are averaged. */
VH_INLINE vh_weighted_sum vh_patch_match(const vh_patch_weights *how, vh_floats distance,
                                         vh_floats own, vh_floats other) {
    const vh_floats zero = vh_broadcast(0.0F), last = vh_broadcast(VH_LAST_HALVING);
    const vh_floats halvings =
        vh_fma(distance, vh_broadcast(how->slope), vh_broadcast(-how->offset));
    vh_floats weight = vh_decay(vh_at_least(vh_at_most(halvings, last), zero), vh_broadcast(1.0F));
    if (how->peak > 0) {
        const vh_floats root = vh_at_least(weight, vh_broadcast(1e-4F)), square = root * root;
        weight *= vh_fma(square * square, vh_broadcast(how->peak), vh_broadcast(1.0F));
    }
    vh_floats difference = (other - own) * how->scale;
    if (how->is_rician)
        difference *= (other + own) * how->scale;
    const vh_weighted_sum match = {vh_if_less(zero, weight, weight * difference, zero), weight};
    return match;
}

VH_INLINE vh_floats vh_patch_mean(const vh_patch_weights *how, vh_floats own, vh_weighted_sum sum) {
    const vh_floats change = sum.terms / sum.weights;
    if (!how->is_rician)
        return own + change / how->scale;
    /* The mean square of a magnitude is the signal's square plus twice the noise's variance. */
    const vh_floats size = vh_abs(own * how->scale), zero = vh_broadcast(0.0F);
    const vh_floats square = vh_fma(size, size, change - 2.0F);
    const vh_floats signal = vh_sqrt(vh_if_less(zero, square, square, zero)) / how->scale;
    return vh_if_less(size, vh_broadcast(1e15F), signal, vh_abs(own));
}

/* The squares are added along z, then y, then x, so that box sums can give the same bits. */
VH_INLINE vh_floats vh_patch_distance(const vh_patch_weights *how, vh_neighbourhood a,
                                      vh_neighbourhood b) {
    vh_floats box = vh_broadcast(0.0F);
    for (int x = -how->patch[0]; x <= how->patch[0]; x++) {
        vh_floats sheet = vh_broadcast(0.0F);
        for (int y = -how->patch[1]; y <= how->patch[1]; y++) {
            vh_floats line = vh_broadcast(0.0F);
            for (int z = -how->patch[2]; z <= how->patch[2]; z++)
                line += vh_squared_difference(how, vh_at(a, x, y, z), vh_at(b, x, y, z));
            sheet += line;
        }
        box += sheet;
    }
    return box;
}

/* This visits the offsets of the search window that follow its centre in memory. Every method takes
 * them in this order, and each one's opposite just before it. */
#define VH_FOR_HALF_SEARCH(how, x, y, z)                                          \
    for (int z = 0; (z) <= (how)->search[2]; (z)++)                               \
        for (int y = (z) ? -(how)->search[1] : 0; (y) <= (how)->search[1]; (y)++) \
            for (int x = (z) || (y) ? -(how)->search[0] : 1; (x) <= (how)->search[0]; (x)++)

VH_INLINE vh_floats vh_nlm_voxel(const vh_patch_weights *how, vh_neighbourhood window) {
    const vh_floats own = vh_at(window, 0, 0, 0);
    vh_weighted_sum sum = {vh_broadcast(0.0F), vh_broadcast(1.0F)};
    VH_FOR_HALF_SEARCH(how, x, y, z) {
        for (int sign = -1; sign <= 1; sign += 2) {
            const vh_neighbourhood other = vh_moved(window, sign * x, sign * y, sign * z);
            const vh_weighted_sum match = vh_patch_match(how, vh_patch_distance(how, window, other),
                                                         own, vh_at(other, 0, 0, 0));
            sum.terms += match.terms;
            sum.weights += match.weights;
        }
    }
    return vh_patch_mean(how, own, sum);
}

#endif
