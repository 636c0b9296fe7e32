/* Components by union-find over runs. Threads join the runs of their own slab of rows, with no
 * atomics, and one thread then joins across the seams. A larger root always goes under a smaller,
 * so the result does not depend on the slabs. */
#include "core/runs.h"
#include "cpu/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct labelling {
    const vh_components *components;
    vh_touch touch;
    int64_t slab_rows;
    const uint64_t *seeds, *barred;
    uint64_t *out;
    atomic_uchar *chosen;    /* by root */
    _Atomic uint64_t *sizes; /* likewise */
    int32_t *labels;
} labelling;

static uint32_t find_root(uint32_t *parent, uint32_t run) {
    while (parent[run] != run) {
        parent[run] = parent[parent[run]];
        run = parent[run];
    }
    return run;
}

static void unite(uint32_t *parent, uint32_t a, uint32_t b) {
    if (parent[a] == parent[b])
        return;
    a = find_root(parent, a);
    b = find_root(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

static void join_rows(const vh_components *components, int64_t row, int64_t other, bool diagonal) {
    const vh_bits bits = components->bits;
    for (int64_t word = 0; word < bits.row_words; word++) {
        const int64_t here = row * bits.row_words + word, there = other * bits.row_words + word;
        const vh_word a = vh_word_at(bits.words, here, word == 0);
        const vh_word b = vh_word_at(bits.words, there, word == 0);
        for (uint64_t left = vh_run_contacts(a, b, diagonal); left; left &= left - 1)
            unite(components->root, vh_run_at(a, components->first_run[here], VH_LOWEST_BIT(left)),
                  vh_run_at(b, components->first_run[there], VH_LOWEST_BIT(left)));
    }
}

/* Joins rows to their earlier neighbours: those from `first` on, or for a seam those before it. */
static void join_slab(const labelling *work, int64_t first, int64_t end, bool seam) {
    const int64_t ny = work->components->bits.ny;
    for (int64_t row = first; row < end; row++) {
        for (int n = 0; n < VH_EARLIER_ROWS; n++) {
            bool diagonal;
            const int64_t back = vh_earlier_row(n, row % ny, row / ny, ny, work->touch, &diagonal);
            if (back && (row - back < first) == seam)
                join_rows(work->components, row, row - back, diagonal);
        }
    }
}

static void connect_slab(void *shared, int64_t slab, int worker) {
    const labelling *work = shared;
    const vh_components *components = work->components;
    const vh_bits *bits = &components->bits;
    const int64_t first = slab * work->slab_rows;
    const int64_t end = vh_min(first + work->slab_rows, bits->ny * bits->nz);
    const uint32_t end_run = components->first_run[end * bits->row_words];
    for (uint32_t run = components->first_run[first * bits->row_words]; run < end_run; run++)
        components->root[run] = run;
    join_slab(work, first, end, false);
}

static uint32_t number_runs(const vh_bits *bits, uint32_t *first_run) {
    uint64_t count = 0;
    int64_t index = 0;
    for (int64_t row = 0; row < bits->ny * bits->nz; row++) {
        for (int64_t word = 0; word < bits->row_words; word++, index++) {
            first_run[index] = (uint32_t)count;
            count += VH_POPCOUNT(vh_run_starts(vh_word_at(bits->words, index, word == 0)));
        }
    }
    return first_run[index] = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

vh_status VH_CPU(connect)(vh_context *context, const vh_bits *bits, vh_touch touch,
                          vh_components *components) {
    components->bits = *bits;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (vh_bits_word_count(bits) + 1) * sizeof(uint32_t),
                      &components->first_run));
    components->run_count = number_runs(bits, components->first_run);
    VH_TRY(vh_check_run_count(context, components->run_count));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, components->run_count * sizeof(uint32_t),
                      &components->root));

    const int64_t rows = bits->ny * bits->nz;
    labelling work = {.components = components,
                      .touch = touch,
                      .slab_rows =
                          vh_divide_up(rows, VH_CPU(row_workers)(context, bits->nx, rows))};
    VH_TRY(vh_parallel(context, vh_divide_up(rows, work.slab_rows), connect_slab, &work));
    const int64_t seam_rows = vh_min(work.slab_rows, bits->nz > 1 ? bits->ny + 1 : 1);
    for (int64_t first = work.slab_rows; first < rows; first += work.slab_rows)
        join_slab(&work, first, vh_min(first + seam_rows, rows), true);

    /* A parent comes before its child, so one pass in order reaches the roots. */
    uint32_t *root = components->root;
    for (uint32_t run = 0, count = components->run_count; run < count; run++)
        root[run] = root[root[run]];
    return VH_OK;
}

/* Runs the statement for each run's `piece` of each word, at `index`, in the rows. */
#define FOR_PIECES(components, first, end, skip_word, statement)                         \
    for (int64_t row = (first); row < (end); row++)                                      \
        for (int64_t word = 0; word < (components)->bits.row_words; word++) {            \
            const int64_t index = row * (components)->bits.row_words + word;             \
            if (skip_word)                                                               \
                continue;                                                                \
            const vh_word bits = vh_word_at((components)->bits.words, index, word == 0); \
            uint32_t run = vh_first_piece_run(bits, (components)->first_run[index]);     \
            for (uint64_t left = bits.set, piece; left; left ^= piece, run++) {          \
                piece = vh_lowest_run(left);                                             \
                statement;                                                               \
            }                                                                            \
        }

static void choose_rows(void *shared, int64_t first, int64_t end, int worker) {
    const labelling *work = shared;
    const uint32_t *root = work->components->root;
    FOR_PIECES(work->components, first, end, !work->seeds[index],
               if (piece & work->seeds[index])
                   atomic_store_explicit(&work->chosen[root[run]], 1, memory_order_relaxed))
}

static void keep_rows(void *shared, int64_t first, int64_t end, int worker) {
    const labelling *work = shared;
    const uint32_t *root = work->components->root;
    const int64_t row_words = work->components->bits.row_words;
    memset(work->out + first * row_words, 0, (end - first) * row_words * sizeof *work->out);
    FOR_PIECES(work->components, first, end, false,
               work->out[index] |=
               piece * atomic_load_explicit(&work->chosen[root[run]], memory_order_relaxed))
}

static vh_status zeroed_scratch(vh_context *context, size_t bytes, void *pointer) {
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, pointer));
    void *data;
    memcpy(&data, pointer, sizeof data);
    memset(data, 0, bytes);
    return VH_OK;
}

vh_status VH_CPU(spread)(vh_context *context, const vh_components *components, const vh_bits *seeds,
                         const vh_bits *out) {
    labelling work = {.components = components, .seeds = seeds->words, .out = out->words};
    VH_TRY(zeroed_scratch(context, components->run_count, &work.chosen));
    VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, choose_rows, &work));
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, keep_rows, &work);
}

typedef struct weight {
    uint64_t voxels;
    uint32_t root;
} weight;

/* Pieces of one component tend to follow each other, and share one atomic addition. */
static void weigh_piece(const labelling *work, weight *pending, uint32_t root, int voxels) {
    if (root != pending->root) {
        if (pending->voxels)
            atomic_fetch_add_explicit(&work->sizes[pending->root], pending->voxels,
                                      memory_order_relaxed);
        *pending = (weight){0, root};
    }
    pending->voxels += voxels;
}

static void weigh_rows(void *shared, int64_t first, int64_t end, int worker) {
    const labelling *work = shared;
    weight pending = {0};
    FOR_PIECES(work->components, first, end, false,
               if (!work->barred || !(piece & work->barred[index]))
                   weigh_piece(work, &pending, work->components->root[run], VH_POPCOUNT(piece)))
    weigh_piece(work, &pending, UINT32_MAX, 0);
}

static int heavier_first(const void *first, const void *second) {
    const weight *a = first, *b = second;
    return a->voxels > b->voxels || (a->voxels == b->voxels && a->root < b->root) ? -1 : 1;
}

vh_status VH_CPU(sift)(vh_context *context, const vh_components *components, vh_sieve sieve,
                       const vh_bits *out, int64_t *count) {
    const uint32_t runs = components->run_count;
    labelling work = {.components = components,
                      .barred = sieve.barred ? sieve.barred->words : NULL,
                      .out = out->words};
    VH_TRY(zeroed_scratch(context, runs * sizeof *work.sizes, &work.sizes));
    VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, weigh_rows, &work));

    size_t passing = 0;
    for (uint32_t run = 0; run < runs; run++)
        passing += work.sizes[run] >= sieve.least_voxels;
    weight *ranked;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, passing * sizeof *ranked, &ranked));
    for (uint32_t run = 0, rank = 0; run < runs; run++)
        if (work.sizes[run] >= sieve.least_voxels)
            ranked[rank++] = (weight){work.sizes[run], run};
    if (sieve.largest && sieve.largest < passing) {
        qsort(ranked, passing, sizeof *ranked, heavier_first);
        passing = sieve.largest;
    }
    VH_TRY(zeroed_scratch(context, runs, &work.chosen));
    for (size_t rank = 0; rank < passing; rank++)
        atomic_init(&work.chosen[ranked[rank].root], 1);
    *count = (int64_t)passing;
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, keep_rows, &work);
}

static void fill_labels(int32_t *labels, uint64_t piece, uint32_t label) {
    labels += VH_LOWEST_BIT(piece);
    for (int index = 0, count = VH_POPCOUNT(piece); index < count; index++)
        labels[index] = (int32_t)label;
}

static void label_rows(void *shared, int64_t first, int64_t end, int worker) {
    const labelling *work = shared;
    const int64_t nx = work->components->bits.nx;
    for (int64_t next = first; next < end; next++) {
        int32_t *labels = memset(work->labels + next * nx, 0, nx * sizeof *labels);
        FOR_PIECES(work->components, next, next + 1, false,
                   fill_labels(labels + word * 64, piece, work->components->root[run]))
    }
}

vh_status VH_CPU(number)(vh_context *context, const vh_components *components, int64_t *count) {
    uint32_t *root = components->root;
    uint32_t label = 0;
    for (uint32_t run = 0, runs = components->run_count; run < runs; run++)
        root[run] = root[run] == run ? ++label : root[root[run]];
    *count = label;
    return VH_OK;
}

vh_status VH_CPU(paint)(vh_context *context, const vh_components *components,
                        const vh_volume *out) {
    labelling work = {.components = components, .labels = out->data};
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, label_rows, &work);
}
