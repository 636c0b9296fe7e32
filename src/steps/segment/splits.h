/* These are the automatic thresholds. Back ends only count and sum; the rest runs on the host. */
#ifndef VH_STEPS_SEGMENT_SPLITS_H
#define VH_STEPS_SEGMENT_SPLITS_H

#include "steps/common/padding.h"

/* Each returns the last level of the lower class. The first of equally good levels is chosen. */
int32_t vh_otsu(const vh_histogram *histogram);
int32_t vh_yen(const vh_histogram *histogram);
int32_t vh_triangle(const vh_histogram *histogram);

/* Finds the `classes` - 1 threshold values that minimise the variance within the classes. */
vh_status vh_multi_otsu(vh_context *context, const vh_histogram *histogram, int classes,
                        double *thresholds);

/* Finds Li's minimum cross entropy threshold of the `counted` voxels. */
vh_status vh_li(const vh_job *job, const vh_unpadded *counted, double *threshold);

#endif
