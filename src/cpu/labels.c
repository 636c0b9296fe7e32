/* Labels from components. A root's label is its rank among the roots, which any thread can compute
 * from a bit for each run and a prefix count for every 64 runs. */
#include "cpu/pieces.h"
#include "cpu/simd.h"

typedef struct number_work {
    const vh_components *components;
    uint64_t *are_roots;
    uint32_t *roots_before;
} number_work;

static void mark_roots(void *shared, int64_t first, int64_t end, int worker) {
    const number_work *work = shared;
    for (int64_t group = first; group < end; group++) {
        const uint32_t *root = work->components->root + group * 64;
        const int count = (int)vh_min(64, work->components->run_count - group * 64);
        uint8_t flags[64] = {0};
        for (int at = 0; at < count; at++)
            flags[at] = root[at] == (uint32_t)(group * 64) + at;
        work->are_roots[group] = vh_pack_bits(flags);
    }
}

static void rank_roots(void *shared, int64_t first, int64_t end, int worker) {
    const number_work work = *(const number_work *)shared;
    uint32_t *root = work.components->root;
    for (int64_t run = first * 64, past = vh_min(end * 64, work.components->run_count); run < past;
         run++)
        root[run] = work.roots_before[root[run] / 64] +
                    VH_POPCOUNT(work.are_roots[root[run] / 64] << (63 - root[run] % 64));
}

vh_status VH_CPU(number_components)(vh_context *context, const vh_components *components,
                                    int64_t *count) {
    const int64_t groups = vh_divide_up(components->run_count, 64);
    number_work work = {.components = components};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, groups * sizeof *work.are_roots, &work.are_roots));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, groups * sizeof *work.roots_before,
                      &work.roots_before));
    VH_TRY(vh_for_runs(context, components, mark_roots, &work));
    uint32_t roots = 0;
    for (int64_t group = 0; group < groups; group++) {
        work.roots_before[group] = roots;
        roots += VH_POPCOUNT(work.are_roots[group]);
    }
    *count = roots;
    return vh_for_runs(context, components, rank_roots, &work);
}

typedef struct write_work {
    const vh_components *components;
    uint32_t *out;
} write_work;

enum { BURST = 8 };

VH_INLINE void write_burst(uint32_t *labels, uint32_t label) {
    for (int at = 0; at < BURST; at++)
        labels[at] = label;
}

/* Pieces are written in fixed-size bursts, so that short ones take no branch. The excess is then
 * cleared, which may write BURST labels past the word. */
VH_INLINE void write_word(vh_pieces pieces, uint32_t *labels) {
    const uint32_t background = pieces.left == UINT64_MAX ? *pieces.root : 0;
    for (int at = 0; at < 64; at++)
        labels[at] = background;
    uint64_t piece;
    for (uint32_t label; !background && vh_next_piece(&pieces, &piece, &label);) {
        const int first = VH_LOWEST_BIT(piece), end = first + VH_POPCOUNT(piece);
        write_burst(labels + first, label);
        for (int at = first + BURST; at < end; at += BURST)
            write_burst(labels + at, label);
        write_burst(labels + end, 0);
    }
}

static void write_rows(void *shared, int64_t first, int64_t end, int worker) {
    const write_work *work = shared;
    const vh_components components = *work->components;
    const int64_t nx = components.bits.nx;
    for (int64_t row = first; row < end; row++) {
        for (int64_t x = 0; x < nx; x += 64) {
            const vh_pieces pieces = vh_pieces_at(&components, row, x / 64);
            /* Writing past the word is safe within these rows, since later words overwrite it. */
            if (row * nx + x + 64 + BURST <= end * nx) {
                write_word(pieces, work->out + row * nx + x);
                continue;
            }
            uint32_t labels[64 + BURST];
            write_word(pieces, labels);
            memcpy(work->out + row * nx + x, labels, vh_min(64, nx - x) * sizeof *labels);
        }
    }
}

vh_status VH_CPU(write_labels)(vh_context *context, const vh_components *components,
                               const vh_volume *out) {
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, write_rows,
                            &(write_work){components, out->data});
}
