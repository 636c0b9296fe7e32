/* Compares the images and tables of two back ends. */
#ifndef VH_TOOLS_DIFFERENCE_H
#define VH_TOOLS_DIFFERENCE_H

#include "voxhalo/voxhalo.h"

typedef struct difference {
    int64_t voxels; /* the number whose bits differ; 0 and -0 differ */
    double largest; /* infinite if a differing voxel is NaN */
} difference;

/* Both images must be in host memory. If their types or sizes differ, every voxel counts as
 * different and `largest` is infinite. */
difference find_difference(const vh_image *a, const vh_image *b);

/* Either table may be NULL, for a step that gives none. An undefined figure equals another one. */
bool same_tables(const vh_table *a, const vh_table *b);

#endif
