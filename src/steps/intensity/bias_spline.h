/* These functions lay a cubic B-spline over a job's volume, and refine it. */
#ifndef VH_STEPS_INTENSITY_BIAS_SPLINE_H
#define VH_STEPS_INTENSITY_BIAS_SPLINE_H

#include "engine/job.h"

/* These are evenly spaced voxels of the volume. */
typedef struct vh_spline_points {
    int64_t first[3], steps[3], counts[3];
} vh_spline_points;

/* The spans divide each axis of the volume evenly. The control points are in host scratch memory.
 */
typedef struct vh_control_grid {
    int spans[3];
    float *values;
} vh_control_grid;

/* The basis functions evaluate a spline. Lee, Wolberg and Shin's approximation is the quotient of
 * two sums: one of the data with the weights VH_SPLINE_PULL, and one of VH_SPLINE_COVERAGE. */
typedef enum vh_spline_weights {
    VH_SPLINE_BASIS,
    VH_SPLINE_COVERAGE,
    VH_SPLINE_PULL
} vh_spline_weights;

static inline int64_t vh_control_count(const vh_control_grid *grid) {
    return (int64_t)(grid->spans[0] + 3) * (grid->spans[1] + 3) * (grid->spans[2] + 3);
}

/* Makes a spline of one span that is 0 everywhere. */
vh_status vh_start_control_grid(vh_context *context, vh_control_grid *grid);
/* Doubles the spans along an axis, and keeps the spline's values. */
vh_status vh_refine_control_grid(vh_context *context, int axis, vh_control_grid *grid);

/* These two allocate scratch memory of the job's back end. */
vh_status vh_make_spline_axes(const vh_job *job, const vh_control_grid *grid,
                              const vh_spline_points *points, vh_spline_weights weights,
                              vh_spline_axis axes[3]);
vh_status vh_make_spline(const vh_job *job, const vh_control_grid *grid,
                         const vh_spline_points *points, vh_spline *spline);

#endif
