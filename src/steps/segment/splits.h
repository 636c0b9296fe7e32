/* Automatic thresholds. Back ends only count and add; all other arithmetic is here, once. */
#ifndef VH_STEPS_SEGMENT_SPLITS_H
#define VH_STEPS_SEGMENT_SPLITS_H

#include "steps/common/padding.h"

/* Each gives the last level of the lower class. Of equally good ones, the first wins. */
int32_t vh_otsu(const vh_histogram *histogram);
int32_t vh_yen(const vh_histogram *histogram);
int32_t vh_triangle(const vh_histogram *histogram);

/* The classes - 1 thresholds, as values, that leave the least variance within the classes. */
vh_status vh_multi_otsu(vh_context *context, const vh_histogram *histogram, int classes,
                        double *thresholds);

/* Li's minimum cross entropy threshold of those of the job's voxels. */
vh_status vh_li(const vh_job *job, const vh_unpadded *counted, double *threshold);

#endif
