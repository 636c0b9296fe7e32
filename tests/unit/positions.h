/* Images on one lattice, with any extent and orientation. This works from the affines alone, one
 * voxel at a time, and uses none of the library's code for grids. */
#ifndef VH_TESTS_POSITIONS_H
#define VH_TESTS_POSITIONS_H

#include "core/image.h"
#include "patterns.h"

/* A box of an image's lattice, which may reach beyond the image. */
typedef struct extent {
    int64_t first[3], size[3];
} extent;

void position_of(const int64_t size[3], int64_t index, int64_t at[3]);
/* The index in memory, or -1 if the position is outside. */
int64_t index_of(const int64_t size[3], const int64_t at[3]);

/* Gives the position in `to` of a voxel of `from`, which must fall on the lattice of `to`. */
void map_position(const vh_image *from, const int64_t at[3], const vh_image *to, int64_t found[3]);
/* The smallest box of the lattice of `grid` that holds both images. */
extent extent_of_both(const vh_image *grid, const vh_image *other);

/* A box of another size than the image's. It overlaps the image, or holds it if `must_cover`. */
extent draw_extent(const vh_image *image, bool must_cover, uint64_t *random);

/* A new image of that box. Beyond the old one it is 0, or repeats it if `repeats`. */
vh_image *copy_extent(const vh_image *image, const extent *box, bool repeats);
/* The same in any of the 48 orientations. */
vh_image *copy_extent_reoriented(const vh_image *image, const extent *box, bool repeats,
                                 uint64_t *random);
/* A new image with the voxels of `image` on the grid of `grid`, and 0 where it has none. */
vh_image *copy_by_position(const vh_image *image, const vh_image *grid);

#endif
