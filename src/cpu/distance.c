/* The distance transform (core/envelope.h). The 64 columns of a word advance together, so memory is
 * read along its rows and the background costs a test for each word. */
#include "cpu/kernels.h"

enum { PREFETCH_ROWS = 4 };

typedef struct measuring {
    const vh_ruler *ruler;
    vh_flanks *flanks;
    vh_sweep sweep;
    int64_t task_strips; /* a strip is the columns of one word */
    vh_site *stacks;     /* for each worker */
    float *out;
} measuring;

static int64_t strip_sites(const measuring *work) {
    return vh_min(64, work->ruler->bits.nx) * work->sweep.length;
}

static void flank_rows(void *shared, int64_t first, int64_t end, int worker) {
    const measuring *work = shared;
    for (int64_t row = first; row < end; row++)
        vh_find_flanks(&work->ruler->bits, row, work->flanks);
}

VH_INLINE void measure_strip(const measuring *work, vh_sweep sweep, int64_t strip, int worker) {
    const vh_ruler ruler = *work->ruler;
    const vh_bits bits = ruler.bits;
    const int64_t word = strip % bits.row_words;
    const int64_t first_row = strip / bits.row_words * sweep.layer_stride;
    const int64_t word_stride = sweep.row_stride * bits.row_words;
    const int64_t voxel_stride = sweep.row_stride * bits.nx;
    const int64_t first_word = first_row * bits.row_words + word;
    const int64_t first_voxel = first_row * bits.nx + word * 64;
    const uint64_t *words = bits.words + first_word;
    const int lanes = (int)vh_min(64, bits.nx - word * 64);
    vh_envelope envelopes[64];
    for (int lane = 0; lane < 64; lane++)
        envelopes[lane] = (vh_envelope){
            .stack = work->stacks + worker * strip_sites(work) + lane % lanes, .stride = lanes};

    uint64_t before = 0, set = words[0];
    for (int32_t at = 0; at < sweep.length; at++) {
        const uint64_t after = at + 1 < sweep.length ? words[(at + 1) * word_stride] : 0;
        const uint32_t *offsets = ruler.offsets + first_voxel + at * voxel_stride;
        if (sweep.axis == 2 && set && at + PREFETCH_ROWS < sweep.length)
            for (int lane = 0; lane < lanes; lane += 16)
                __builtin_prefetch(offsets + PREFETCH_ROWS * voxel_stride + lane);
        /* An unset voxel between two others is nearest to no set one. */
        for (uint64_t left = before | set | after; left; left &= left - 1) {
            const int lane = VH_LOWEST_BIT(left);
            const uint32_t own = !(set >> lane & 1) ? 0
                                 : sweep.axis == 2
                                     ? offsets[lane]
                                     : vh_row_offset(~set & vh_real_bits(&bits, word),
                                                     work->flanks[first_word + at * word_stride],
                                                     (int32_t)(word * 64 + lane));
            vh_envelope_push(&envelopes[lane], &ruler, ruler.step[sweep.axis], at, own);
        }
        before = set;
        set = after;
    }
    for (int32_t at = sweep.length - 1; at >= 0; at--) {
        const int64_t index = first_voxel + at * voxel_stride;
        if (sweep.is_last && !ruler.negated)
            memset(work->out + index, 0, lanes * sizeof *work->out);
        for (uint64_t left = words[at * word_stride]; left; left &= left - 1)
            vh_envelope_answer(&envelopes[VH_LOWEST_BIT(left)], &ruler, &sweep, at,
                               index + VH_LOWEST_BIT(left), work->out);
    }
}

static void measure_strips(void *shared, int64_t task, int worker) {
    const measuring *work = shared;
    const vh_bits *bits = &work->ruler->bits;
    const int64_t end =
        vh_min((task + 1) * work->task_strips, bits->row_words * work->sweep.layers);
    for (int64_t strip = task * work->task_strips; strip < end; strip++) {
        /* Each call gets code of its own, in which the axis is a constant. */
        if (work->sweep.axis == 1)
            measure_strip(work, vh_sweep_along(bits, 1), strip, worker);
        else
            measure_strip(work, vh_sweep_along(bits, 2), strip, worker);
    }
}

vh_status VH_CPU(distance)(vh_context *context, const vh_ruler *ruler, const vh_volume *out) {
    const vh_bits *bits = &ruler->bits;
    measuring work = {.ruler = ruler, .out = out->data};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_bits_word_count(bits) * sizeof *work.flanks,
                      &work.flanks));
    VH_TRY(VH_CPU(for_rows)(context, bits->nx, bits->ny * bits->nz, flank_rows, &work));
    for (int axis = 1; !work.sweep.is_last; axis++) {
        work.sweep = vh_sweep_along(bits, axis);
        work.task_strips = vh_divide_up(1 << 16, strip_sites(&work));
        const int64_t tasks = vh_divide_up(bits->row_words * work.sweep.layers, work.task_strips);
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST,
                          vh_workers(context, tasks) * strip_sites(&work) * sizeof *work.stacks,
                          &work.stacks));
        VH_TRY(vh_parallel(context, tasks, measure_strips, &work));
    }
    return VH_OK;
}
