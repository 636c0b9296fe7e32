/* Distances for any spacing, with exactly the arithmetic of kernels/envelope.h.
 *
 * No parabola matters beyond an unset voxel, so each run of set voxels in a column has its own
 * small envelope. Heights and square roots are computed a row at a time, in vectors. */
#include "cpu/strips.h"

/* A tile's cells hold x offsets in the pass along y, and heights in the pass along z. The results
 * replace them: squared distances in the last pass, and otherwise both offsets. */
#define NO_SITE (-1.0)

typedef struct parabola {
    double position, height;
    double offset; /* along x, for the pass along y */
} parabola;

/* Never an even number of cache lines, so that a column spreads over the cache's sets. */
static int64_t pitch_for(int lanes) {
    return lanes % 16 ? lanes : lanes + 8;
}

size_t VH_CPU(envelope_scratch)(int lanes, int64_t length) {
    return length * (pitch_for(lanes) * sizeof(double) + sizeof(parabola));
}

/* `top` and `below` cache the stack's last two entries in registers. */
typedef struct envelope {
    parabola *first, *end;
    parabola top, below;
} envelope;

VH_INLINE void push(envelope *lower, parabola next, double step) {
    while (lower->end > lower->first + 1) {
        const parabola top = lower->top, below = lower->below;
        if (vh_site_survives(top.height, top.position - below.position, below.height,
                             next.position - top.position, next.height, step))
            break;
        lower->top = below;
        if (--lower->end > lower->first + 1)
            lower->below = lower->end[-2];
    }
    lower->below = lower->top;
    *lower->end++ = lower->top = next;
}

VH_INLINE double square_at(const parabola *site, double position, double step) {
    return vh_site_square(site->height, position - site->position, step);
}

/* Computes the results for the voxels [first, end) of a column, which are all set. */
VH_INLINE void measure_run(const vh_distance_params *params, const vh_strip *strip, int axis,
                           bool is_last, double *column, int64_t first, int64_t end,
                           parabola *stack) {
    const double step = params->step[axis], x_step = params->step[0];
    const double y_place = (double)(INT64_C(1) << params->x_bits);
    const int64_t pitch = pitch_for(strip->lanes);
    envelope lower = {.first = stack, .end = stack};
    double position = (double)first;
    if (first > 0)
        push(&lower, (parabola){position - 1, 0, 0}, step);
    for (int64_t at = first; at < end; at++) {
        const double own = column[at * pitch], x = own * x_step;
        if (own >= 0)
            push(&lower, (parabola){position, axis == 2 ? own : x * x, own}, step);
        position++;
    }
    if (end < strip->length)
        push(&lower, (parabola){position, 0, 0}, step);

    if (lower.end == stack) {
        for (int64_t at = first; at < end; at++)
            column[at * pitch] = is_last ? INFINITY : (double)VH_NO_OFFSETS;
        return;
    }
    const parabola *top = lower.end - 1;
    for (int64_t at = end - 1; at >= first; at--) {
        position--;
        double least = square_at(top, position, step);
        for (; top > stack; top--) {
            const double square = square_at(top - 1, position, step);
            if (square > least)
                break;
            least = square;
        }
        column[at * pitch] =
            is_last ? least : top->offset + fabs(position - top->position) * y_place;
    }
}

VH_INLINE void load_row(const vh_distance_params *params, const vh_strip *strip, int axis,
                        int64_t at, double *restrict cells) {
    if (axis == 1) {
        uint32_t offsets[VH_ROW_OFFSETS];
        vh_strip_row_offsets(strip, at, offsets);
        for (int lane = 0; lane < strip->lanes; lane++)
            cells[lane] = (int32_t)offsets[lane]; /* VH_NO_OFFSETS becomes NO_SITE */
        return;
    }
    const uint32_t *offsets = strip->between + at * strip->voxel_stride;
    uint32_t greatest = 0;
    for (int lane = 0; lane < strip->lanes; lane++) {
        cells[lane] = vh_site_height(params, offsets[lane]);
        VH_RAISE_TO(greatest, offsets[lane]);
    }
    for (int lane = 0; greatest == VH_NO_OFFSETS && lane < strip->lanes; lane++)
        if (offsets[lane] == VH_NO_OFFSETS)
            cells[lane] = NO_SITE;
}

VH_INLINE void measure_strip(vh_distance_params params, vh_strip strip, int axis, bool is_last,
                             double *tile) {
    const int64_t pitch = pitch_for(strip.lanes);
    parabola *stack = (parabola *)(tile + strip.length * pitch);
    int32_t run_starts[64] = {0};
    uint64_t before = 0;
    for (int64_t at = 0; at <= strip.length; at++) {
        const uint64_t set = vh_strip_word(&strip, at);
        if (axis == 2)
            vh_strip_prefetch(&strip, strip.between, at);
        if (set)
            load_row(&params, &strip, axis, at, tile + at * pitch);
        for (uint64_t left = before & ~set; left; left &= left - 1)
            measure_run(&params, &strip, axis, is_last, tile + VH_LOWEST_BIT(left),
                        run_starts[VH_LOWEST_BIT(left)], at, stack);
        for (uint64_t left = set & ~before; left; left &= left - 1)
            run_starts[VH_LOWEST_BIT(left)] = (int32_t)at;
        before = set;
    }
    for (int64_t at = 0; at < strip.length; at++) {
        vh_strip_prefetch(&strip, is_last ? (void *)strip.out : strip.between, at);
        if (!vh_strip_word(&strip, at))
            continue;
        if (is_last)
            vh_strip_store_roots(&strip, at, tile + at * pitch);
        else /* Vectors convert only to signed integers. */
            for (int lane = 0; lane < strip.lanes; lane++)
                strip.between[at * strip.voxel_stride + lane] =
                    (uint32_t)(int32_t)(tile[at * pitch + lane] - 0x1p31) ^ 0x80000000U;
    }
}

/* Each call is inlined with the kind of pass as a constant. */
void VH_CPU(envelope_strip)(const vh_distance_params *params, const vh_strip *strip,
                            void *scratch) {
    if (strip->axis == 2)
        measure_strip(*params, *strip, 2, true, scratch);
    else if (strip->is_last)
        measure_strip(*params, *strip, 1, true, scratch);
    else
        measure_strip(*params, *strip, 1, false, scratch);
}
