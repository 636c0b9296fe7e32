/* A stencil function makes one float32 voxel from a window of the input. It is written once, and
 * the primitive `stencil` runs it on every back end, with the border mode `reflect`. */
#ifndef VH_KERNELS_STENCIL_H
#define VH_KERNELS_STENCIL_H

#include "kernels/denoising.h"
#include "kernels/hessian.h"

/* X(name, type, radius) stands for `vh_floats vh_name_voxel(const type *how, vh_neighbourhood
 * window)`. A function that always has the same radius names it, and gets faster code. The others
 * give 0. */
/* clang-format off */
#define VH_STENCIL_FUNCTIONS(X) \
    X(diffuse, vh_diffusion, 1) \
    X(bilateral, vh_bilateral_weights, 0) \
    X(nlm, vh_patch_weights, 0) \
    X(vesselness, vh_hessian_scales, VH_HESSIAN_RADIUS)
/* clang-format on */

#define VH_STENCIL_KIND(name, ...) VH_STENCIL_##name,
typedef enum vh_stencil_kind { VH_STENCIL_FUNCTIONS(VH_STENCIL_KIND) } vh_stencil_kind;

#define VH_STENCIL_MEMBER(name, type, ...) type name;

typedef struct vh_stencil {
    vh_stencil_kind kind;
    int radius[3]; /* how far the function reads; 0 along z in a 2D image */
    int64_t cost;  /* about how many voxels it reads, so that long work is divided finely */
    union {
        VH_STENCIL_FUNCTIONS(VH_STENCIL_MEMBER)
    } how;
} vh_stencil;

#endif
