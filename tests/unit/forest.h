/* Kruskal's method on all edges of a volume, for the definitions of `watershed` and `split`. */
#ifndef VH_TESTS_FOREST_H
#define VH_TESTS_FOREST_H

#include "definitions.h"

/* Gives each voxel the label of the seed in its tree, or 0. `labels` starts with the seeds. A voxel
 * whose height is NaN has no edge. */
void flood_from_seeds(const volume *v, const double *heights, double *labels);

/* Marks the first voxel of each minimum that is at least `depth` below the lowest saddle on the way
 * to a lower or an earlier one, with labels from 1. The other voxels get 0. */
void mark_deep_minima(const volume *v, const double *heights, double depth, double *labels);

#endif
