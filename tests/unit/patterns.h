/* Test images. */
#ifndef VH_TESTS_PATTERNS_H
#define VH_TESTS_PATTERNS_H

#include "harness.h"

typedef enum pattern {
    PERCOLATION, /* a third of the voxels set, near where components merge */
    SERPENTINE,  /* one path, a voxel thick, through the whole volume */
    CHECKERBOARD,
    TISSUE,   /* blocks of a few levels with noise */
    EXTREMES, /* the type's whole range; NaN, infinities, -0 and denormals for floats */
    DENSE,    /* nearly all set */
    PATTERN_COUNT
} pattern;

vh_image *make_image(vh_type type, const int64_t size[4], pattern kind, uint64_t *random);

/* A host image's voxel, by its index in memory. */
double voxel_at(const vh_image *image, int64_t index);

#endif
