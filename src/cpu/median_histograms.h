/* Sliding histograms give the median of any window. The cost is nearly constant for a 2D window,
 * and grows with the shortest side of a 3D one. */
#ifndef VH_CPU_MEDIAN_HISTOGRAMS_H
#define VH_CPU_MEDIAN_HISTOGRAMS_H

#include "cpu/kernels.h"

/* A brick is a tile with its halo. Its voxels and its outputs are each packed, x fastest. */
typedef struct vh_brick {
    int64_t outputs[3];
    int64_t window[3];
} vh_brick;

static inline int64_t vh_brick_length(const vh_brick *brick, int axis) {
    return brick->outputs[axis] + brick->window[axis] - 1;
}

static inline int64_t vh_brick_voxels(const vh_brick *brick) {
    return vh_brick_length(brick, 0) * vh_brick_length(brick, 1) * vh_brick_length(brick, 2);
}

static inline int64_t vh_brick_outputs(const vh_brick *brick) {
    return brick->outputs[0] * brick->outputs[1] * brick->outputs[2];
}

/* These return the scratch bytes for a brick, which also suffice for one with fewer outputs. */
size_t VH_CPU(count_scratch)(const vh_brick *brick);
size_t VH_CPU(rank_scratch)(const vh_brick *brick);

/* Finds each window's median and, unless `places` is NULL, how many equal bytes sort before it. */
void VH_CPU(count_medians)(const vh_brick *brick, const uint8_t *bytes, void *scratch,
                           uint8_t *medians, uint16_t *places) __attribute__((nonnull(3)));

/* Finds the index of a voxel that holds each window's median. No value may exceed `greatest`. */
void VH_CPU(rank_medians)(const vh_brick *brick, const uint32_t *values, uint32_t greatest,
                          void *scratch, uint32_t *indices) __attribute__((nonnull));

#endif
