/* How two images differ, bit for bit. */
#ifndef VH_TOOLS_DIFFERENCE_H
#define VH_TOOLS_DIFFERENCE_H

#include "voxhalo/voxhalo.h"

typedef struct difference {
    int64_t voxels; /* whose bits differ, so 0 and -0 count */
    double largest; /* infinite if one of them is NaN */
} difference;

/* Both are in host memory. Images of unlike type or size differ everywhere, infinitely. */
difference find_difference(const vh_image *a, const vh_image *b);

#endif
