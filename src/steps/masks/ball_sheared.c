/* Dilation by a true ball on a sheared grid, where the distance transform does not apply.
 *
 * The primitive takes spans that are centred on x = 0. So the ball's rows are grouped by their
 * centres, and each group's dilation is shifted along x. A gantry tilt in the usual storage order
 * leaves every centre at 0, which needs only one pass. */
#include "core/memory.h"
#include "steps/masks/ball.h"

#include <stdlib.h>

enum { LONGEST_SPAN = 2 * VH_MAX_SPAN_HALF + 1 };

typedef struct placed_span {
    int64_t centre;
    vh_span span;
} placed_span;

typedef struct span_list {
    placed_span *items;
    int64_t count;
} span_list;

vh_status vh_plan_sheared_dilation(vh_context *context, const vh_ball_shape *ball,
                                   const vh_image *grid, vh_plan *plan) {
    int64_t reach[3];
    const double rows = vh_clip_ball(ball, grid->size, reach);
    plan->cpu_ns = 0.2 + 0.003 * rows;
    if (rows <= VH_MAX_BALL_ROWS)
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "on a sheared grid, as from a CT's gantry tilt, a ball may span %d rows, and "
                   "this one spans %.0f; give a smaller --radius, or put `resample --voxel-size "
                   "1vox --interpolation labels` before this step",
                   VH_MAX_BALL_ROWS, rows);
}

/* Covers the offsets from `first` to `last` with spans, which may overlap. */
static void add_row(span_list *list, int64_t first, int64_t last, int64_t y, int64_t z) {
    const int64_t half = vh_min((last - first) / 2, VH_MAX_SPAN_HALF);
    for (; first <= last; first += 2 * half + 1)
        list->items[list->count++] = (placed_span){vh_min(first + half, last - half),
                                                   {(int16_t)half, (int16_t)y, (int16_t)z}};
}

/* Orders by centre, and then by decreasing length, as the primitive requires. */
static int compare_spans(const void *first, const void *second) {
    const placed_span *a = first, *b = second;
    if (a->centre != b->centre)
        return a->centre < b->centre ? -1 : 1;
    return b->span.half - a->span.half;
}

static vh_status list_spans(const vh_job *job, const vh_ball_shape *ball, span_list *list) {
    int64_t reach[3];
    const int64_t rows =
        (int64_t)vh_clip_ball(ball, (const int64_t[]){job->in.nx, job->in.ny, job->in.nz}, reach);
    const int64_t most = rows * (2 * reach[0] / LONGEST_SPAN + 2);
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, most * sizeof *list->items, &list->items));
    list->count = 0;
    vh_chord chord;
    for (int64_t z = -reach[2]; z <= reach[2]; z++)
        for (int64_t y = -reach[1]; y <= reach[1]; y++)
            if (vh_ball_chord(ball, reach[0], y, z, &chord))
                add_row(list, chord.first, chord.last, y, z);
    qsort(list->items, list->count, sizeof *list->items, compare_spans);
    return VH_OK;
}

/* Takes spans with the same centre from the list, and returns that centre. */
static int64_t take_group(span_list *list, vh_ball *group) {
    const int64_t centre = list->items->centre;
    group->count = 0;
    while (list->count > 0 && list->items->centre == centre && group->count < VH_MAX_SPANS) {
        group->spans[group->count++] = list->items++->span;
        list->count--;
    }
    return centre;
}

vh_status vh_job_dilate_sheared(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    const vh_bits source = *bits;
    VH_TRY(vh_job_bits(job, bits));
    const vh_block *mark = job->context->scratch;
    span_list list;
    VH_TRY(list_spans(job, ball, &list));
    vh_ball group;
    const int64_t margin = vh_max(-list.items->centre, list.items[list.count - 1].centre);
    if (margin == 0 && list.count <= VH_MAX_SPANS) {
        take_group(&list, &group);
        return job->backend->dilate(job->context, &source, &group, bits);
    }

    vh_job widened = *job;
    widened.in.nx += 2 * margin;
    vh_bits padded, dilated, shifted;
    VH_TRY(vh_job_bits(&widened, &padded));
    VH_TRY(vh_job_bits(&widened, &dilated));
    VH_TRY(vh_job_bits(job, &shifted));
    VH_TRY(vh_job_crop_bits(job, &source, (const int64_t[]){-margin, 0, 0}, &padded));
    for (const int64_t all = list.count; list.count > 0;) {
        const bool is_first = list.count == all;
        VH_TRY(vh_progress(job->context, 1 - (double)list.count / (double)all));
        const int64_t origin[3] = {margin + take_group(&list, &group), 0, 0};
        VH_TRY(job->backend->dilate(job->context, &padded, &group, &dilated));
        VH_TRY(vh_job_crop_bits(job, &dilated, origin, is_first ? bits : &shifted));
        if (!is_first)
            VH_TRY(vh_job_combine(job, bits, VH_LOGIC_OR, &shifted));
    }
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
