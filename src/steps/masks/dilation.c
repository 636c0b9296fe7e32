/* Chooses how to dilate or erode a bit mask, and keeps that work to the mask's bounding box. */
#include "core/memory.h"
#include "engine/box.h"
#include "steps/common/distance_transform.h"
#include "steps/masks/ball.h"

/* Finding the mask's box is worth its time if the ball's own box has this many rows. */
enum { LEAST_BOXED_ROWS = 9 * 9 };

typedef vh_status (*change_fn)(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits);

static bool takes_distances(const vh_ball_shape *ball, const int64_t size[3]) {
    int64_t reach[3];
    const double rows = vh_clip_ball(ball, size, reach);
    return !ball->is_sheared && (rows > VH_MAX_SPANS || reach[0] > VH_MAX_SPAN_HALF);
}

vh_status vh_plan_dilation(vh_context *context, const vh_ball_shape *ball, const vh_image *grid,
                           vh_plan *plan) {
    if (takes_distances(ball, grid->size)) {
        plan->cpu_ns = vh_distance_cpu_ns(grid->size, ball->step) + 1;
        plan->whole_bytes = VH_DISTANCE_GPU_BYTES;
        return vh_check_distance_grid(context, grid);
    }
    int64_t reach[3];
    const double rows = vh_clip_ball(ball, grid->size, reach);
    plan->cpu_ns = 0.1 + (ball->is_sheared ? 0.0015 : 0.0005) * rows;
    if (rows <= VH_MAX_BALL_ROWS)
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "on a sheared grid, as from a CT's gantry tilt, a ball may span %d rows, and "
                   "this one spans %.0f; give a smaller --radius, or put `resample --voxel-size "
                   "1vox --interpolation labels` before this step",
                   VH_MAX_BALL_ROWS, rows);
}

static vh_status dilate_whole(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    if (!takes_distances(ball, (const int64_t[]){bits->nx, bits->ny, bits->nz}))
        return vh_job_dilate_by_rows(job, ball, bits);
    VH_TRY(vh_job_combined(job, bits, VH_LOGIC_INVERT, NULL));
    const vh_block *mark = job->context->scratch;
    vh_volume distances;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_FLOAT32, &distances));
    VH_TRY(vh_job_distance(job, bits, ball->step, false, &distances));
    VH_TRY(job->backend->select(job->context, &distances,
                                vh_selection_of(VH_FLOAT32, (vh_interval){0, VH_BALL_RADIUS}), NULL,
                                bits));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status erode_whole(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    VH_TRY(vh_job_combined(job, bits, VH_LOGIC_INVERT, NULL));
    VH_TRY(dilate_whole(job, ball, bits));
    return vh_job_combine(job, bits, VH_LOGIC_INVERT, NULL);
}

/* The change must set no voxel, and need none, that is further than `margin` from the mask's box.
 */
static vh_status change_in_box(const vh_job *job, const vh_ball_shape *ball,
                               const int64_t margin[3], change_fn change, vh_bits *bits) {
    const int64_t size[3] = {bits->nx, bits->ny, bits->nz};
    int64_t reach[3];
    vh_work_box box = vh_whole_work_box(job);
    if (vh_clip_ball(ball, size, reach) >= LEAST_BOXED_ROWS || takes_distances(ball, size))
        VH_TRY(vh_find_work_box(job, bits, margin, &box));
    VH_TRY(vh_enter_box(&box, bits));
    VH_TRY(change(&box.job, ball, bits));
    return vh_leave_box(job, &box, bits);
}

vh_status vh_job_dilate(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    return change_in_box(job, ball, ball->reach, dilate_whole, bits);
}

/* On a straight grid, a ball that reaches beyond the box also reaches the first layer around it. */
vh_status vh_job_erode(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    const int64_t one_layer[3] = {1, 1, 1};
    return change_in_box(job, ball, ball->is_sheared ? ball->reach : one_layer, erode_whole, bits);
}
