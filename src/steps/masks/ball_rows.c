/* Dilation by shifting the mask for each row of the ball.
 *
 * The primitive takes spans that are centred on x = 0. So the ball's rows are grouped by their
 * centres, and each group's dilation is shifted along x. On a straight grid, or with a gantry tilt
 * in the usual storage order, every centre is 0. */
#include "core/memory.h"
#include "steps/masks/ball.h"

#include <stdlib.h>

enum { LONGEST_SPAN = 2 * VH_MAX_SPAN_HALF + 1 };

typedef struct placed_span {
    int64_t centre;
    vh_ball_span span;
} placed_span;

typedef struct span_list {
    placed_span *items;
    int64_t count;
    bool is_symmetric;
} span_list;

/* Covers the offsets from `first` to `last` with spans, which may overlap. */
static void add_row(span_list *list, int64_t first, int64_t last, int64_t y, int64_t z) {
    const int64_t half = vh_min((last - first) / 2, VH_MAX_SPAN_HALF);
    for (; first <= last; first += 2 * half + 1)
        list->items[list->count++] = (placed_span){vh_min(first + half, last - half),
                                                   {(int16_t)half, (int16_t)y, (int16_t)z}};
}

/* Orders by centre, and then as the primitive requires. */
static int compare_spans(const void *first, const void *second) {
    const placed_span *a = first, *b = second;
    if (a->centre != b->centre)
        return a->centre < b->centre ? -1 : 1;
    if (a->span.half != b->span.half)
        return b->span.half - a->span.half;
    return a->span.y != b->span.y ? a->span.y - b->span.y : a->span.z - b->span.z;
}

static vh_status list_spans(const vh_job *job, const vh_ball_shape *ball, span_list *list) {
    int64_t reach[3];
    const int64_t rows =
        (int64_t)vh_clip_ball(ball, (const int64_t[]){job->in.nx, job->in.ny, job->in.nz}, reach);
    const int64_t most = rows * (2 * reach[0] / LONGEST_SPAN + 2);
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, most * sizeof *list->items, &list->items));
    list->count = 0;
    list->is_symmetric = !ball->is_sheared;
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
    group->is_symmetric = list->is_symmetric;
    while (list->count > 0 && list->items->centre == centre && group->count < VH_MAX_SPANS) {
        group->spans[group->count++] = list->items++->span;
        list->count--;
    }
    return centre;
}

/* Dilates by the list's next group. `source` has `margin` more voxels than `out` at both ends of x.
 */
static vh_status dilate_by_group(const vh_job *job, span_list *list, const vh_bits *source,
                                 int64_t margin, const vh_bits *out) {
    vh_ball group;
    const int64_t origin[3] = {margin + take_group(list, &group), 0, 0};
    if (margin == 0)
        return job->backend->dilate(job->context, source, &group, out);
    const vh_block *mark = job->context->scratch;
    vh_bits dilated;
    VH_TRY(vh_job_bits_like(job, source, &dilated));
    VH_TRY(job->backend->dilate(job->context, source, &group, &dilated));
    VH_TRY(vh_job_crop_bits(job, &dilated, origin, out));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

vh_status vh_job_dilate_by_rows(const vh_job *job, const vh_ball_shape *ball, vh_bits *bits) {
    const vh_bits given = *bits;
    VH_TRY(vh_job_bits(job, bits));
    const vh_block *mark = job->context->scratch;
    span_list list;
    VH_TRY(list_spans(job, ball, &list));
    const int64_t all = list.count;
    const int64_t margin = vh_max(-list.items->centre, list.items[all - 1].centre);
    vh_bits source = given, part;
    if (margin > 0) {
        source.nx += 2 * margin;
        VH_TRY(vh_job_bits_like(job, &source, &source));
        VH_TRY(vh_job_crop_bits(job, &given, (const int64_t[]){-margin, 0, 0}, &source));
    }
    VH_TRY(dilate_by_group(job, &list, &source, margin, bits));
    if (list.count > 0)
        VH_TRY(vh_job_bits(job, &part));
    while (list.count > 0) {
        VH_TRY(vh_progress(job->context, 1 - (double)list.count / (double)all));
        VH_TRY(dilate_by_group(job, &list, &source, margin, &part));
        VH_TRY(vh_job_combine(job, bits, VH_LOGIC_OR, &part));
    }
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
