#include "steps/per_label/morphology.h"

#include "steps/common/point_search.h"
#include "steps/per_label/nearest_label.h"
#include "steps/per_label/stack.h"

/* Lengths are measured in radii, so the nearest of all labels is one whose ball reaches the voxel.
 */
vh_status vh_dilate_labels(const vh_job *job, const vh_ball_shape *ball) {
    vh_label_map map;
    vh_bits labelled, gained;
    VH_TRY(vh_job_label_map(job, &map));
    VH_TRY(vh_copy_labels(job, &map, NULL));
    VH_TRY(vh_job_non_zero(job, &map.labels, &labelled));
    VH_TRY(vh_job_non_zero(job, &map.labels, &gained));
    VH_TRY(vh_job_dilate(job, ball, &gained));
    VH_TRY(vh_report_voxels(job, &gained));
    VH_TRY(vh_job_combine(job, &gained, VH_LOGIC_SUBTRACT, &labelled));
    const vh_metric metric = vh_metric_of(ball->step, ball->cosine);
    return vh_write_nearest_labels(job, &map, &metric, &gained, NULL);
}

/* The ball around a voxel that stays holds only its label, so one dilation opens all labels. */
static vh_status shrink(const vh_job *job, const vh_ball_shape *ball, bool opens) {
    vh_label_map map;
    vh_bits kept;
    VH_TRY(vh_job_label_map(job, &map));
    VH_TRY(vh_erode_in_stacks(job, &map, ball, &kept));
    if (opens)
        VH_TRY(vh_job_dilate(job, ball, &kept));
    VH_TRY(vh_copy_labels(job, &map, &kept));
    return vh_report_voxels(job, &kept);
}

vh_status vh_erode_labels(const vh_job *job, const vh_ball_shape *ball) {
    return shrink(job, ball, false);
}

vh_status vh_open_labels(const vh_job *job, const vh_ball_shape *ball) {
    return shrink(job, ball, true);
}

vh_status vh_close_labels(const vh_job *job, const vh_ball_shape *ball) {
    vh_label_map map;
    VH_TRY(vh_job_label_map(job, &map));
    VH_TRY(vh_copy_labels(job, &map, NULL));
    VH_TRY(vh_close_in_stacks(job, &map, ball));
    return vh_job_report_non_zero(job);
}
