/* This chooses the CPU's merge network for a median window. The step's plan uses its cost too. */
#ifndef VH_KERNELS_MEDIAN_CHOICE_H
#define VH_KERNELS_MEDIAN_CHOICE_H

#include <stdint.h>

/* The entries are X(slices, voxels per slice, ns per 16-bit voxel on an AVX2 core), fastest
 * first. */
/* clang-format off */
#define VH_NETWORKS(X) \
    X(1, 3, 0.3) X(3, 3, 0.4) X(1, 9, 0.5) X(5, 5, 0.7) X(3, 9, 1.0) X(1, 25, 1.5) X(5, 9, 1.8) \
    X(7, 7, 1.9) X(3, 25, 4.6) X(5, 25, 7.7)
/* clang-format on */

typedef struct vh_network {
    int width, n;
    double ns;
    int index; /* in the list */
    int axis;  /* of the walk: y or z */
} vh_network;

#define VH_NETWORK_ENTRY(slices, voxels, time) {.width = (slices), .n = (voxels), .ns = (time)},

/* Returns the fastest network that holds the window. Its `n` is 0 if there is none. */
static inline vh_network vh_choose_network(const int64_t radius[3]) {
    static const vh_network networks[] = {VH_NETWORKS(VH_NETWORK_ENTRY)};
    const int64_t voxels = (2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1);
    for (int index = 0; index < (int)(sizeof networks / sizeof *networks); index++) {
        vh_network network = networks[index];
        network.index = index;
        for (network.axis = 1; network.axis < 3; network.axis++)
            if ((network.width == 1 || network.width == 2 * radius[network.axis] + 1) &&
                voxels <= network.width * network.n)
                return network;
    }
    return (vh_network){0};
}

#endif
