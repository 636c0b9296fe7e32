/* The CPU and CUDA share this code for the Euclidean distance transform of a column.
 *
 * Along x, the nearest unset voxel is read directly from the bits. Along y and then z, each voxel
 * of a column (a site) defines a parabola, and their lower envelope is the squared distance.
 * Between passes a voxel stores its integer offsets along x and y, so that nothing is rounded to
 * float until the end. There is a faster method for some spacings (kernels/lattice.h). */
#ifndef VH_KERNELS_ENVELOPE_H
#define VH_KERNELS_ENVELOPE_H

#include "core/volume.h"

#define VH_NO_OFFSETS UINT32_MAX

/* Columns have fewer than 2^31 voxels, and an x offset with a y offset fits 32 bits. */
typedef struct vh_distance_params {
    vh_bits bits;
    double step[3];
    int x_bits;        /* low bits that hold the x offset, which is never all ones */
    uint32_t *offsets; /* room for a volume; it may be the output unless `negated` */
    bool negated;      /* writes minus the distance, and leaves unset voxels as they are */
} vh_distance_params;

/* These are the x of the nearest unset voxels in earlier and later words of the row, or -1. */
typedef struct vh_nearest_unset {
    int32_t before, after;
} vh_nearest_unset;

VH_INLINE void vh_find_nearest_unset(const vh_bits *bits, int64_t row,
                                     vh_nearest_unset *nearest_unset) {
    const uint64_t *words = bits->words + row * bits->row_words;
    nearest_unset += row * bits->row_words;
    int32_t x = -1;
    for (int64_t word = 0; word < bits->row_words; word++) {
        nearest_unset[word].before = x;
        if (~words[word] && word + 1 < bits->row_words)
            x = (int32_t)(word * 64 + VH_HIGHEST_BIT(~words[word]));
    }
    x = -1;
    for (int64_t word = bits->row_words - 1; word >= 0; word--) {
        const uint64_t unset = ~words[word] & vh_real_bits(bits, word);
        nearest_unset[word].after = x;
        if (unset)
            x = (int32_t)(word * 64 + VH_LOWEST_BIT(unset));
    }
}

/* A sweep is one pass along y or z. Its layers are counted along the other of those two axes. */
typedef struct vh_sweep {
    int axis;
    bool is_last;
    int32_t length;
    int64_t layers;
    int64_t row_stride, layer_stride; /* in rows */
} vh_sweep;

VH_INLINE vh_sweep vh_sweep_along(const vh_bits *bits, int axis) {
    const vh_sweep along_y = {1, bits->nz == 1, (int32_t)bits->ny, bits->nz, 1, bits->ny};
    const vh_sweep along_z = {2, true, (int32_t)bits->nz, bits->ny, bits->ny, 1};
    return axis == 1 ? along_y : along_z;
}

VH_INLINE double vh_site_height(const vh_distance_params *params, uint32_t offsets) {
    const double x = (int32_t)(offsets & ((1U << params->x_bits) - 1)) * params->step[0];
    const double y = (int32_t)(offsets >> params->x_bits) * params->step[1];
    return x * x + y * y;
}

/* Returns whether a site's parabola is part of the lower envelope, given the neighbouring sites
 * that are `back` voxels before it and `ahead` voxels after it. */
VH_INLINE bool vh_site_survives(double height, double back, double back_height, double ahead,
                                double ahead_height, double step) {
    return ahead * (height - back_height) + back * (height - ahead_height) <
           back * ahead * (back + ahead) * (step * step);
}

/* Returns the squared distance through a site that is `along` voxels away in the column. */
VH_INLINE double vh_site_square(double height, double along, double step) {
    const double length = along * step;
    return height + length * length;
}

#endif
