/* The distance transform: distributes the strips of each pass among threads (cpu/strips.h). */
#include "cpu/simd.h"
#include "cpu/strips.h"

enum { TASK_VOXELS = 1 << 16 };

typedef struct distance_work {
    const vh_distance_params *params;
    const vh_lattice *lattice; /* or NULL */
    vh_nearest_unset *nearest_unset;
    float *out;
    vh_sweep sweep;
    int64_t task_strips;
    char *scratch; /* for each worker */
    int64_t scratch_bytes;
} distance_work;

static void prepare_rows(void *shared, int64_t first, int64_t end, int worker) {
    const distance_work *work = shared;
    const vh_bits *bits = &work->params->bits;
    for (int64_t row = first; row < end; row++) {
        vh_find_nearest_unset(bits, row, work->nearest_unset);
        /* Strips skip empty words, which are faster to clear here, in memory order. */
        for (int64_t x = 0; !work->params->negated && x < bits->nx; x += 64)
            if (!bits->words[row * bits->row_words + x / 64])
                memset(work->out + row * bits->nx + x, 0, vh_min(64, bits->nx - x) * sizeof(float));
    }
}

static vh_strip strip_at(const distance_work *work, int64_t index) {
    const vh_bits *bits = &work->params->bits;
    const int64_t word = index % bits->row_words;
    const int64_t row = index / bits->row_words * work->sweep.layer_stride;
    return (vh_strip){.words = bits->words + row * bits->row_words + word,
                      .nearest_unset = work->nearest_unset + row * bits->row_words + word,
                      .between = work->params->offsets + row * bits->nx + word * 64,
                      .out = work->out + row * bits->nx + word * 64,
                      .word_stride = work->sweep.row_stride * bits->row_words,
                      .voxel_stride = work->sweep.row_stride * bits->nx,
                      .length = work->sweep.length,
                      .first_x = (int32_t)(word * 64),
                      .lanes = (int)vh_min(64, bits->nx - word * 64),
                      .axis = work->sweep.axis,
                      .is_last = work->sweep.is_last,
                      .negated = work->params->negated};
}

static void measure_strips(void *shared, int64_t task, int worker) {
    const distance_work *work = shared;
    void *scratch = work->scratch + worker * work->scratch_bytes;
    const int64_t end =
        vh_min((task + 1) * work->task_strips, work->params->bits.row_words * work->sweep.layers);
    for (int64_t index = task * work->task_strips; index < end; index++) {
        const vh_strip strip = strip_at(work, index);
        if (work->lattice)
            VH_CPU(lattice_strip)(work->lattice, &strip, scratch);
        else
            VH_CPU(envelope_strip)(work->params, &strip, scratch);
    }
}

vh_status VH_CPU(distance)(vh_context *context, const vh_distance_params *params,
                           const vh_volume *out) {
    const vh_bits *bits = &params->bits;
    const int lanes = (int)vh_min(64, bits->nx);
    vh_lattice lattice;
    /* Without SIMD the envelope method is faster. */
    const bool on_lattice =
        VH_LANES(int32_t) > 1 &&
        vh_find_lattice((int64_t[]){bits->nx, bits->ny, bits->nz}, params->step, &lattice);
    distance_work work = {
        .params = params, .lattice = on_lattice ? &lattice : NULL, .out = out->data};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST,
                      vh_bits_word_count(bits) * sizeof *work.nearest_unset, &work.nearest_unset));
    VH_TRY(VH_CPU(for_rows)(context, bits->nx, bits->ny * bits->nz, prepare_rows, &work));
    for (int axis = 1; !work.sweep.is_last; axis++) {
        work.sweep = vh_sweep_along(bits, axis);
        const int64_t length = work.sweep.length;
        work.task_strips = vh_divide_up(TASK_VOXELS, lanes * length);
        work.scratch_bytes =
            vh_round_up((int64_t)(work.lattice ? VH_CPU(lattice_scratch)
                                               : VH_CPU(envelope_scratch))(lanes, length),
                        64);
        const int64_t tasks = vh_divide_up(bits->row_words * work.sweep.layers, work.task_strips);
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_workers(context, tasks) * work.scratch_bytes,
                          &work.scratch));
        VH_TRY(vh_parallel(context, tasks, measure_strips, &work));
    }
    return VH_OK;
}
