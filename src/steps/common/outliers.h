/* Outliers are values far from those of most voxels, such as metal, hot voxels and padding. */
#ifndef VH_STEPS_COMMON_OUTLIERS_H
#define VH_STEPS_COMMON_OUTLIERS_H

#include "engine/interval.h"
#include "steps/common/ranks.h"

/* Finds the least and greatest values that are at most 4 widths of the bulk away from the bulk.
 * They differ unless all voxels are equal.
 *
 * The bulk is the range of the middle 98% of the voxels. Padding and saturated voxels can exceed
 * 1%, so that range is also found without the least value, without the greatest, and without both,
 * provided that 10% of the voxels remain. The narrowest range of non-zero width is used. If there
 * is none, the bulk runs from the dominant value to the median of the other voxels. */
vh_status vh_find_inliers(const vh_ranks *ranks, vh_interval *inliers);

#endif
