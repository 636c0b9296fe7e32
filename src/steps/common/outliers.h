/* Values far from those of most voxels: metal, hot voxels, padding. */
#ifndef VH_STEPS_COMMON_OUTLIERS_H
#define VH_STEPS_COMMON_OUTLIERS_H

#include "engine/interval.h"
#include "steps/common/ranks.h"

/* The least and the greatest value that lie within 4 widths of the bulk. They differ unless all
 * values are equal.
 *
 * The bulk is the range of the middle 98% of the voxels. Padding and saturated voxels can be many,
 * so it is also taken without those of the least value, the greatest and both, if a tenth of the
 * voxels remain, and the narrowest that has any width counts. If none has, the bulk runs from that
 * one value to the median of the other voxels. */
vh_status vh_find_inliers(const vh_ranks *ranks, vh_interval *inliers);

#endif
