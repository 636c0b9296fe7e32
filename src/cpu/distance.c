/* The distance transform: shares out the strips of each pass (cpu/strips.h). */
#include "cpu/simd.h"
#include "cpu/strips.h"

enum { TASK_VOXELS = 1 << 16 };

typedef struct measuring {
    const vh_ruler *ruler;
    const vh_lattice *lattice; /* or NULL */
    vh_flanks *flanks;
    float *out;
    vh_sweep sweep;
    int64_t task_strips;
    char *rooms; /* for each worker */
    int64_t room_bytes;
} measuring;

static void prepare_rows(void *shared, int64_t first, int64_t end, int worker) {
    const measuring *work = shared;
    const vh_bits *bits = &work->ruler->bits;
    for (int64_t row = first; row < end; row++) {
        vh_find_flanks(bits, row, work->flanks);
        /* Strips pass over empty words, since memory is cleared fastest in this order. */
        for (int64_t x = 0; !work->ruler->negated && x < bits->nx; x += 64)
            if (!bits->words[row * bits->row_words + x / 64])
                memset(work->out + row * bits->nx + x, 0, vh_min(64, bits->nx - x) * sizeof(float));
    }
}

static vh_strip strip_at(const measuring *work, int64_t index) {
    const vh_bits *bits = &work->ruler->bits;
    const int64_t word = index % bits->row_words;
    const int64_t row = index / bits->row_words * work->sweep.layer_stride;
    return (vh_strip){.words = bits->words + row * bits->row_words + word,
                      .flanks = work->flanks + row * bits->row_words + word,
                      .between = work->ruler->offsets + row * bits->nx + word * 64,
                      .out = work->out + row * bits->nx + word * 64,
                      .word_stride = work->sweep.row_stride * bits->row_words,
                      .voxel_stride = work->sweep.row_stride * bits->nx,
                      .length = work->sweep.length,
                      .first_x = (int32_t)(word * 64),
                      .lanes = (int)vh_min(64, bits->nx - word * 64),
                      .axis = work->sweep.axis,
                      .is_last = work->sweep.is_last,
                      .negated = work->ruler->negated};
}

static void measure_strips(void *shared, int64_t task, int worker) {
    const measuring *work = shared;
    void *room = work->rooms + worker * work->room_bytes;
    const int64_t end =
        vh_min((task + 1) * work->task_strips, work->ruler->bits.row_words * work->sweep.layers);
    for (int64_t index = task * work->task_strips; index < end; index++) {
        const vh_strip strip = strip_at(work, index);
        if (work->lattice)
            VH_CPU(lattice_strip)(work->lattice, &strip, room);
        else
            VH_CPU(envelope_strip)(work->ruler, &strip, room);
    }
}

vh_status VH_CPU(distance)(vh_context *context, const vh_ruler *ruler, const vh_volume *out) {
    const vh_bits *bits = &ruler->bits;
    const int lanes = (int)vh_min(64, bits->nx);
    vh_lattice lattice;
    /* Without vectors the envelope is the faster. */
    const bool on_lattice =
        VH_LANES(int32_t) > 1 &&
        vh_find_lattice((int64_t[]){bits->nx, bits->ny, bits->nz}, ruler->step, &lattice);
    measuring work = {.ruler = ruler, .lattice = on_lattice ? &lattice : NULL, .out = out->data};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_bits_word_count(bits) * sizeof *work.flanks,
                      &work.flanks));
    VH_TRY(VH_CPU(for_rows)(context, bits->nx, bits->ny * bits->nz, prepare_rows, &work));
    for (int axis = 1; !work.sweep.is_last; axis++) {
        work.sweep = vh_sweep_along(bits, axis);
        const int64_t length = work.sweep.length;
        work.task_strips = vh_divide_up(TASK_VOXELS, lanes * length);
        work.room_bytes = vh_round_up(
            (int64_t)(work.lattice ? VH_CPU(lattice_room) : VH_CPU(envelope_room))(lanes, length),
            64);
        const int64_t tasks = vh_divide_up(bits->row_words * work.sweep.layers, work.task_strips);
        VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_workers(context, tasks) * work.room_bytes,
                          &work.rooms));
        VH_TRY(vh_parallel(context, tasks, measure_strips, &work));
    }
    return VH_OK;
}
