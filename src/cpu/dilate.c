/* Dilation of a bit mask by a ball, as shifted rows. A task copies a strip of rows with its halo
 * into layers that stay in the cache, one for each z of the ball. For a symmetric ball, layer z is
 * the OR of the planes from -z to z, so that it stands for several spans. */
#include "cpu/kernels.h"

#include <stdlib.h>

enum { BATCH = 8, STRIP_WORDS = 1024, TASK_WORDS = 1 << 16 };

typedef struct dilate_work {
    const vh_bits *bits, *out;
    bool is_symmetric;
    vh_ball_span *spans;
    int count;
    int64_t reach_y, first_z, last_z; /* of the layers */
    int64_t strip_rows, strips, task_strips;
    int64_t layer_words, sum_words, worker_words;
    uint64_t *joins; /* all ones for a word that continues the row of the word before it */
    uint64_t *scratch;
} dilate_work;

static void join_words(uint64_t *restrict to, const uint64_t *restrict a,
                       const uint64_t *restrict b, const uint64_t *restrict c, int64_t count) {
    for (int64_t index = 0; index < count; index++)
        to[index] = a[index] | b[index] | c[index];
}

static void fill_layers(const dilate_work *work, int64_t first_y, int64_t end_y, int64_t z,
                        uint64_t *layer) {
    const vh_bits *bits = work->bits;
    const int64_t pitch = bits->row_words, plane = bits->ny * pitch;
    const int64_t top = vh_max(first_y - work->reach_y, 0);
    const int64_t bottom = vh_min(end_y + work->reach_y, bits->ny);
    const int64_t skipped = (top - first_y + work->reach_y) * pitch, count = (bottom - top) * pitch;
    const uint64_t *own = bits->words + z * plane + top * pitch;
    for (int64_t dz = work->first_z; dz <= work->last_z; dz++, layer += work->layer_words) {
        uint64_t *to = layer + skipped;
        memset(layer, 0, skipped * sizeof *layer);
        memset(to + count, 0, (end_y + work->reach_y - bottom) * pitch * sizeof *layer);
        if (work->is_symmetric && dz > 0)
            join_words(to, to - work->layer_words, z >= dz ? own - dz * plane : own,
                       z + dz < bits->nz ? own + dz * plane : own, count);
        else if (z + dz >= 0 && z + dz < bits->nz)
            memcpy(to, own + dz * plane, count * sizeof *to);
        else
            memset(to, 0, count * sizeof *to);
    }
}

/* ORs in the rows shifted by 1 to 63 bits, in both directions. */
static void widen(uint64_t *restrict to, const uint64_t *restrict from,
                  const uint64_t *restrict joins, int64_t count, int shift) {
    for (int64_t index = 0; index < count; index++)
        to[index] = from[index] | from[index] << shift | from[index] >> shift |
                    (from[index - 1] & joins[index]) >> (64 - shift) |
                    (from[index + 1] & joins[index + 1]) << (64 - shift);
}

VH_INLINE void merge_some(uint64_t *restrict sum, const uint64_t *const given[BATCH], int used,
                          int64_t count) {
    const uint64_t *sources[BATCH];
    memcpy(sources, given, sizeof sources);
    for (int64_t index = 0; index < count; index++) {
        uint64_t word = sum[index];
        for (int source = 0; source < used; source++)
            word |= sources[source][index];
        sum[index] = word;
    }
}

/* Merges the next few spans of one length in one pass, and returns how many it took. */
static int merge_spans(const dilate_work *work, int first, const uint64_t *layers, uint64_t *sum,
                       int64_t count) {
    const uint64_t *sources[BATCH];
    int taken = 0;
    for (int source = 0; source < BATCH; source++) {
        taken += first + taken < work->count &&
                 work->spans[first + taken].half == work->spans[first].half;
        const vh_ball_span span = work->spans[first + taken - 1];
        sources[source] = layers + (span.z - work->first_z) * work->layer_words +
                          (span.y + work->reach_y) * work->bits->row_words;
    }
    if (taken <= BATCH / 2)
        merge_some(sum, sources, BATCH / 2, count);
    else
        merge_some(sum, sources, BATCH, count);
    return taken;
}

/* The longest spans are ORed in first, so that each widening applies to all spans so far. */
static void dilate_strip(const dilate_work *work, int64_t strip, uint64_t *scratch) {
    const vh_bits bits = *work->bits;
    const int64_t z = strip / work->strips, first_y = strip % work->strips * work->strip_rows;
    const int64_t end_y = vh_min(first_y + work->strip_rows, bits.ny);
    const int64_t pitch = bits.row_words, count = (end_y - first_y) * pitch;
    uint64_t *sum = scratch + BATCH, *spare = sum + work->sum_words;
    uint64_t *layers = spare + work->sum_words;
    fill_layers(work, first_y, end_y, z, layers);
    memset(sum - 1, 0, (count + 2) * sizeof *sum);
    spare[-1] = spare[count] = 0;
    for (int index = 0; index < work->count;) {
        const int half = work->spans[index].half;
        index += merge_spans(work, index, layers, sum, count);
        const int reach = half - (index < work->count ? work->spans[index].half : 0);
        /* Each pass may reach one further than all before it, so a long reach takes few. */
        for (int done = 0; done < reach; done += done + 1) {
            uint64_t *widened = spare;
            widen(widened, sum, work->joins, count, (int)vh_min(done + 1, reach - done));
            spare = sum;
            sum = widened;
        }
    }
    for (int64_t last = pitch - 1; last < count; last += pitch)
        sum[last] &= vh_real_bits(&bits, pitch - 1);
    memcpy(work->out->words + (z * bits.ny + first_y) * pitch, sum, count * sizeof *sum);
}

static void dilate_strips(void *shared, int64_t task, int worker) {
    const dilate_work *work = shared;
    const int64_t end = vh_min((task + 1) * work->task_strips, work->strips * work->bits->nz);
    for (int64_t strip = task * work->task_strips; strip < end; strip++)
        dilate_strip(work, strip, work->scratch + worker * work->worker_words);
}

/* Of a symmetric ball's spans with the same length and y, only that of the greatest z is needed. */
static void take_spans(const vh_ball *ball, dilate_work *work) {
    for (const vh_ball_span *span = ball->spans, *end = span + ball->count; span < end; span++) {
        if (abs(span->y) >= work->bits->ny || (ball->is_symmetric && span + 1 < end &&
                                               span[1].half == span->half && span[1].y == span->y))
            continue;
        work->spans[work->count++] = *span;
        VH_RAISE_TO(work->reach_y, abs(span->y));
        VH_LOWER_TO(work->first_z, span->z);
        VH_RAISE_TO(work->last_z, span->z);
    }
}

vh_status VH_CPU(dilate)(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                         const vh_bits *out) {
    const int64_t pitch = bits->row_words;
    const vh_block *mark = context->scratch;
    dilate_work work = {.bits = bits, .out = out, .is_symmetric = ball->is_symmetric};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, ball->count * sizeof *work.spans, &work.spans));
    take_spans(ball, &work);
    work.strips = vh_divide_up(bits->ny, vh_max(vh_divide_up(STRIP_WORDS, pitch), work.reach_y));
    work.strip_rows = vh_divide_up(bits->ny, work.strips);
    work.strips = vh_divide_up(bits->ny, work.strip_rows);
    const int64_t words = work.strip_rows * pitch;
    work.task_strips = vh_divide_up(TASK_WORDS, words * (work.count + 1));
    work.layer_words = vh_round_up(words + 2 * work.reach_y * pitch, BATCH);
    work.sum_words = vh_round_up(words + 2, BATCH);
    work.worker_words =
        BATCH + 2 * work.sum_words + (work.last_z - work.first_z + 1) * work.layer_words;
    const int64_t tasks = vh_divide_up(work.strips * bits->nz, work.task_strips);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST,
                      vh_workers(context, tasks) * work.worker_words * sizeof(uint64_t),
                      &work.scratch));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (words + 1) * sizeof(uint64_t), &work.joins));
    memset(work.joins, 0xff, (words + 1) * sizeof(uint64_t));
    for (int64_t first = 0; first <= words; first += pitch)
        work.joins[first] = 0;
    VH_TRY(vh_parallel(context, tasks, dilate_strips, &work));
    vh_scratch_release(context, mark);
    return VH_OK;
}
