/* These functions list voxels as points, and find each point's nearest among others. All lists are
 * in the back end's scratch memory. */
#ifndef VH_STEPS_COMMON_POINT_SEARCH_H
#define VH_STEPS_COMMON_POINT_SEARCH_H

#include "engine/job.h"

/* `step` is the length of a voxel along each axis, and `cosine` that of the angle between the other
 * two axes. */
vh_metric vh_metric_of(const double step[3], const double cosine[3]);
/* Returns the metric that measures millimetres. */
vh_metric vh_grid_metric(const vh_image *grid);

/* Numbers the set bits, and refuses more than 32 bits can number. */
vh_status vh_job_rank_bits(const vh_job *job, const vh_bits *bits, vh_ranked_bits *ranked);

/* Allocates a list of points on the job's grid, in groups up to `greatest`. */
vh_status vh_create_points(const vh_job *job, int64_t count, int32_t greatest, vh_points *points);
/* Sorts a list by group, then along a Morton curve, and cuts it into leaves. */
vh_status vh_sort_points(const vh_job *job, const vh_metric *metric, int32_t greatest,
                         vh_points *points);
/* Makes a sorted list of the set voxels. They are grouped by `labels`, unless that is NULL. */
vh_status vh_list_points(const vh_job *job, const vh_metric *metric, const vh_bits *voxels,
                         const vh_volume *labels, int32_t greatest, vh_points *points);

/* Selects the voxels on the surface of each label, or without `per_label` of all as one mask. */
vh_status vh_select_surfaces(const vh_job *job, const vh_volume *labels, bool per_label,
                             vh_bits *surfaces);

/* Completes a search that has its metric, its points and any labels, and fills its squares. */
vh_status vh_search_points(const vh_job *job, vh_search *search);

#endif
