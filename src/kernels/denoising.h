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

VH_INLINE vh_floats vh_inflow(const vh_diffusion *how, vh_neighbourhood around, int x, int y,
                              int z) {
    const vh_floats own = vh_at(around, 0, 0, 0);
    return vh_flux(how, own, vh_at(around, x, y, z)) - vh_flux(how, vh_at(around, -x, -y, -z), own);
}

VH_INLINE vh_floats vh_after_inflows(const vh_diffusion *how, vh_floats own, vh_floats x,
                                     vh_floats y, vh_floats z) {
    const vh_floats in_plane = vh_fma(y, vh_broadcast(how->rates[1]), x * how->rates[0]);
    return own + vh_fma(z, vh_broadcast(how->rates[2]), in_plane);
}

VH_INLINE vh_floats vh_diffuse_voxel(const vh_diffusion *how, vh_neighbourhood around) {
    return vh_after_inflows(how, vh_at(around, 0, 0, 0), vh_inflow(how, around, 1, 0, 0),
                            vh_inflow(how, around, 0, 1, 0), vh_inflow(how, around, 0, 0, 1));
}

/* This stands for the voxels at an offset and at its opposite, with their weight in space. */
typedef struct __attribute__((aligned(16))) vh_tap_pair {
    int x, y, z;
    float weight;
} vh_tap_pair;

/* The weight in value is 2^-t², where t is the scaled difference. */
typedef struct vh_bilateral_weights {
    float scale;
    int pair_count;
    const vh_tap_pair *pairs; /* in host memory; the CUDA primitive uploads them */
} vh_bilateral_weights;

typedef struct vh_weighted_sum {
    vh_floats terms, weights;
} vh_weighted_sum;

VH_INLINE vh_floats vh_bilateral_voxel(const vh_bilateral_weights *how, vh_neighbourhood around) {
    const vh_floats own = vh_at(around, 0, 0, 0);
    vh_weighted_sum sum = {vh_broadcast(0.0F), vh_broadcast(1.0F)};
    for (int index = 0; index < how->pair_count; index++) {
        const vh_tap_pair pair = how->pairs[index];
        const int64_t offset = pair.x + pair.y * around.row + pair.z * around.plane;
        const vh_floats a = vh_limited_difference(own, vh_load(around.centre + offset), how->scale);
        const vh_floats b = vh_limited_difference(own, vh_load(around.centre - offset), how->scale);
        const vh_floats of_a = vh_decay(a, a), of_b = vh_decay(b, b);
        sum.terms = vh_fma(vh_fma(of_a, a, of_b * b), vh_broadcast(pair.weight), sum.terms);
        sum.weights = vh_fma(of_a + of_b, vh_broadcast(pair.weight), sum.weights);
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

/* Every method takes the offsets in this order. */
VH_INLINE vh_floats vh_nlm_voxel(const vh_patch_weights *how, vh_neighbourhood around) {
    const vh_floats own = vh_at(around, 0, 0, 0);
    vh_weighted_sum sum = {vh_broadcast(0.0F), vh_broadcast(1.0F)};
    VH_FOR_HALF_BOX(how->search, x, y, z) {
        for (int sign = -1; sign <= 1; sign += 2) {
            const vh_neighbourhood other = vh_moved(around, sign * x, sign * y, sign * z);
            const vh_weighted_sum match = vh_patch_match(how, vh_patch_distance(how, around, other),
                                                         own, vh_at(other, 0, 0, 0));
            sum.terms += match.terms;
            sum.weights += match.weights;
        }
    }
    return vh_patch_mean(how, own, sum);
}

#endif
