/* A watershed splits a plateau by the number of steps from each of its flat voxels to an exit. The
 * primitive `count_steps` finds them by a breadth-first search. */
#ifndef VH_KERNELS_PLATEAUS_H
#define VH_KERNELS_PLATEAUS_H

#include "kernels/atomics.h"

/* The search has a level for each step, one after the other, so its depth must have a limit. */
enum { VH_MOST_STEPS = 16383, VH_UNREACHED = VH_MOST_STEPS + 1, VH_NEIGHBOURS = 6 };

/* Voxels are numbered along the bits, whose rows have no padding. Every neighbour of a voxel in
 * `front` or `waiting` is within them. */
typedef struct vh_plateaus {
    vh_bits front;   /* these voxels get 1 step */
    vh_bits waiting; /* the search goes through these, and clears those that it reaches */
    int64_t voxels;  /* of both */
    int32_t strides[3];
    uint16_t *steps; /* it is changed only where the search gets within VH_MOST_STEPS */
} vh_plateaus;

/* The sides are in the order of their neighbours in memory: -z, -y, -x, +x, +y, +z. */
VH_INLINE int32_t vh_side_offset(const int32_t strides[3], int side) {
    return side < 3 ? -strides[2 - side] : strides[side - 3];
}

/* Returns true for one caller, if the voxel was still waiting. */
VH_INLINE bool vh_take_waiting(const vh_plateaus *plateaus, uint32_t voxel) {
    const uint64_t bit = (uint64_t)1 << voxel % 64;
    return vh_atomic_and(&plateaus->waiting.words[voxel / 64], ~bit) & bit;
}

#endif
