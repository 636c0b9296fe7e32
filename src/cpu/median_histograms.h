/* The median of any window, by sliding histograms. Its cost hardly grows with a flat window, and
 * grows with the shortest side of a solid one. */
#ifndef VH_CPU_MEDIAN_HISTOGRAMS_H
#define VH_CPU_MEDIAN_HISTOGRAMS_H

#include "cpu/kernels.h"

/* A tile with its halo. Voxels and outputs are each packed, x fastest. */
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

/* The scratch for a brick also does for any with fewer outputs. */
size_t VH_CPU(count_scratch)(const vh_brick *brick);
size_t VH_CPU(rank_scratch)(const vh_brick *brick);

/* Each window's median, and if `places` is not NULL, how many equal bytes sort before it. */
void VH_CPU(count_medians)(const vh_brick *brick, const uint8_t *bytes, void *scratch,
                           uint8_t *medians, uint16_t *places) __attribute__((nonnull(3)));

/* For each window, the index of a voxel that holds its median. No value is above `greatest`. */
void VH_CPU(rank_medians)(const vh_brick *brick, const uint32_t *values, uint32_t greatest,
                          void *scratch, uint32_t *indices) __attribute__((nonnull));

#endif
