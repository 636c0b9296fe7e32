/* Test images. */
#ifndef VH_TESTS_PATTERNS_H
#define VH_TESTS_PATTERNS_H

#include "harness.h"

enum { TYPE_COUNT = VH_FLOAT32 + 1 };

/* All but TISSUE and EXTREMES are whole numbers from 0, and so are fit to be labels. */
typedef enum pattern {
    PERCOLATION, /* a third of the voxels set, near where components merge */
    SERPENTINE,  /* one path, a voxel thick, through the whole volume */
    CHECKERBOARD,
    TISSUE,   /* blocks of a few levels with noise */
    EXTREMES, /* the type's whole range; NaN, infinities, -0 and denormals for floats */
    DENSE,    /* nearly all set */
    BLOBS,    /* ellipsoids of the labels 1 to 4: solid, hollow, nested or cut by a face */
    SPECKS,   /* a handful of voxels, or none, with labels up to the greatest that the type holds */
    PINHOLES, /* all set but such a handful */
    CRUMBS,   /* a tenth of the voxels set: components of many sizes at any connectivity */
    PARCELS,  /* small blocks of many labels, as far apart as the type allows */
    SHELLS    /* scattered boxes of up to 40 labels: solid or hollow, crossing and nested */
} pattern;

vh_image *make_image(vh_type type, const int64_t size[4], pattern kind, uint64_t *random);

/* Gives the image one of a few spacings and, more often than not, a slightly tilted affine with its
 * axes in any order and direction. */
void place_anywhere(vh_image *image, uint64_t *random);
/* The same, but always with an affine. */
void place_in_patient(vh_image *image, uint64_t *random);

/* Gives the image an affine whose axes meet at slants: one pair of them, or all. */
void place_sheared(vh_image *image, uint64_t *random);

/* Gives every non-zero voxel one value, as a step that takes a mask demands of its input. */
void make_one_mask(vh_image *image);
/* Replaces with 1 what a mask argument may not hold: NaN, negative values and fractions. */
void make_mask_argument(vh_image *image);
/* Now and then gives a mask a few voxels, or a factor, that try the rule for masks. */
void disturb_mask(vh_image *image, uint64_t *random);

/* A host image's voxel, by its index in memory. */
double voxel_at(const vh_image *image, int64_t index);

/* The finite range of a type. */
double type_least(vh_type type);
double type_greatest(vh_type type);

#endif
