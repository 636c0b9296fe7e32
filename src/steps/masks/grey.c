#include "steps/masks/grey.h"

#include "core/memory.h"

#include <stdlib.h>

vh_status vh_plan_grey(vh_context *context, const vh_ball_shape *ball, const vh_image *grid,
                       int passes, vh_plan *plan) {
    int64_t reach[3];
    const double rows = vh_clip_ball(ball, grid->size, reach);
    if (rows > VH_MAX_BALL_ROWS)
        return vh_fail(context, VH_ERROR_DATA,
                       "with --grey, a ball may span %d rows of the image, as a radius of 127 "
                       "voxels does in 3D, and this one spans %.0f; check --radius and the image's "
                       "spacing, or `resample` to larger voxels first",
                       VH_MAX_BALL_ROWS, rows);
    /* Fitted to times on one AVX2 core, for each byte of a voxel. */
    const double row_ns = ball->is_sheared ? 0.014 : 0.007;
    plan->cpu_ns = passes * (double)vh_type_size(grid->type) * (0.2 + row_ns * rows);
    plan->cut = VH_CUT_FREELY;
    plan->one_pass = passes == 1;
    plan->keeps_labels = true; /* Every result is one of the input's values. */
    return VH_OK;
}

/* Chords of one length keep the order of memory. */
static int compare_chords(const void *first, const void *second) {
    const vh_chord *a = first, *b = second;
    if (vh_chord_length(*a) != vh_chord_length(*b))
        return vh_chord_length(*a) > vh_chord_length(*b) ? -1 : 1;
    return a->z != b->z ? a->z - b->z : a->y - b->y;
}

static vh_status list_chords(const vh_job *job, const vh_ball_shape *shape, vh_grey_ball *ball) {
    int64_t reach[3];
    const size_t rows =
        (size_t)vh_clip_ball(shape, (const int64_t[]){job->in.nx, job->in.ny, job->in.nz}, reach);
    vh_chord *chords;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, rows * sizeof *chords, &chords));
    *ball = (vh_grey_ball){.chords = chords, .is_nested = !shape->is_sheared};
    for (int64_t z = -reach[2]; z <= reach[2]; z++) {
        for (int64_t y = -reach[1]; y <= reach[1]; y++) {
            vh_chord chord;
            if (!vh_ball_chord(shape, reach[0], y, z, &chord))
                continue;
            chords[ball->count++] = chord;
            /* The ball is symmetric about its centre, so one side gives its reach. */
            ball->reach[0] = vh_max(ball->reach[0], chord.last);
            ball->reach[1] = vh_max(ball->reach[1], y);
            ball->reach[2] = vh_max(ball->reach[2], z);
        }
    }
    qsort(chords, ball->count, sizeof *chords, compare_chords);
    return VH_OK;
}

static vh_status apply(const vh_job *job, const vh_ball_shape *shape, bool erodes,
                       const vh_volume *in, const vh_volume *out) {
    const vh_block *mark = job->context->scratch;
    vh_grey_ball ball;
    VH_TRY(list_chords(job, shape, &ball));
    ball.erodes = erodes;
    VH_TRY(job->backend->dilate_values(job->context, in, &ball, out));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status apply_both(const vh_job *job, const vh_ball_shape *ball, bool erodes_first) {
    vh_volume between;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, job->in.type, &between));
    VH_TRY(apply(job, ball, erodes_first, &job->in, &between));
    return apply(job, ball, !erodes_first, &between, &job->out);
}

vh_status vh_dilate_grey(const vh_job *job, const vh_ball_shape *ball) {
    return apply(job, ball, false, &job->in, &job->out);
}

vh_status vh_erode_grey(const vh_job *job, const vh_ball_shape *ball) {
    return apply(job, ball, true, &job->in, &job->out);
}

vh_status vh_open_grey(const vh_job *job, const vh_ball_shape *ball) {
    return apply_both(job, ball, true);
}

vh_status vh_close_grey(const vh_job *job, const vh_ball_shape *ball) {
    return apply_both(job, ball, false);
}
