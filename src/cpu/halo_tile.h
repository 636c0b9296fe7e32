/* A filter copies a tile and its halo to scratch memory as floats, so that its loops have no
 * border rule and no voxel type. */
#ifndef VH_CPU_HALO_TILE_H
#define VH_CPU_HALO_TILE_H

#include "cpu/tiles.h"

/* Returns where the box's first voxel is in `floats`, which has the window's pitches. The border
 * mode is `reflect`. It fills `width` voxels of each row, and the halo on both sides of those. */
const float *VH_CPU(load_halo_tile)(const vh_volume *in, const vh_tile *box, int64_t width,
                                    const int radius[3], int64_t row, int64_t plane, float *floats);

/* Shrinks the tile until its voxels are few enough that it ends soon after a cancellation. */
void VH_CPU(limit_tile)(vh_tile_hints *hints, const vh_volume *in, int64_t most_voxels);

/* Stores the first `count` lanes, or all if there are fewer. */
VH_INLINE void vh_store_result(float *to, vh_floats values, int64_t count) {
    if (count >= VH_LANES(float)) {
        vh_store(to, vh_canonical_nan(values));
        return;
    }
    float lanes[VH_LANES(float)];
    vh_store(lanes, vh_canonical_nan(values));
    for (int64_t lane = 0; lane < count; lane++)
        to[lane] = lanes[lane];
}

/* These give the bits of two stencil functions, but share work between neighbouring voxels. */
__typeof__(VH_CPU(stencil)) VH_CPU(nlm), VH_CPU(diffuse);

#endif
