/* Connected components by union-find over runs. Each thread joins the runs in its own part of the
 * rows without atomics, and then across the boundaries between parts with atomics. The larger root
 * is always linked to the smaller, so the result depends on neither the parts nor the threads. */
#include "cpu/pieces.h"

enum { ROUND_VOXELS = 1 << 24 };

typedef struct component_work {
    const vh_components *components;
    vh_connectivity connectivity;
    int64_t part_rows, boundary_rows;
    uint64_t *part_runs; /* each part's run count, and later its next run's number */
} component_work;

/* Any ancestor is a valid parent, so relaxed atomics are enough. */
#define PARENT(parents, run) __atomic_load_n(&(parents)[run], __ATOMIC_RELAXED)
#define SET_PARENT(parents, run, parent) __atomic_store_n(&(parents)[run], parent, __ATOMIC_RELAXED)

/* NOLINTNEXTLINE(readability-non-const-parameter): the check misses atomic stores. */
VH_INLINE uint32_t find_root(uint32_t *parents, uint32_t run) {
    for (;;) {
        const uint32_t parent = PARENT(parents, run), ancestor = PARENT(parents, parent);
        if (ancestor == parent)
            return parent;
        SET_PARENT(parents, run, ancestor);
        run = ancestor;
    }
}

VH_INLINE void unite(uint32_t *parents, uint32_t a, uint32_t b, bool is_shared) {
    if (PARENT(parents, a) == PARENT(parents, b))
        return;
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        const uint32_t lesser = a < b ? a : b, greater = a < b ? b : a;
        if (!is_shared) {
            parents[greater] = lesser;
            return;
        }
        if (a == b || __sync_bool_compare_and_swap(&parents[greater], greater, lesser))
            return;
    }
}

/* Joins a row to its nth earlier neighbour, `back` rows before it. */
VH_INLINE void join_rows(const component_work *work, int n, int64_t row, int64_t y, int64_t back,
                         bool diagonal, bool is_shared) {
    const vh_bits bits = work->components->bits;
    const int64_t pitch = bits.row_words;
    const uint64_t *here = bits.words + row * pitch, *there = here - back * pitch;
    const uint32_t *runs_here = work->components->first_run + row * pitch;
    const uint32_t *runs_there = runs_here - back * pitch;
    uint32_t *parents = work->components->root;
    for (int64_t word = 0; word < pitch; word++) {
        const vh_word a = vh_word_at(here, word, word == 0), b = vh_word_at(there, word, word == 0);
        uint64_t left = vh_run_contacts(a, b, diagonal);
        if (!left)
            continue;
        left &= ~vh_joined_indirectly(&bits, work->connectivity, n, here + word, there + word,
                                      word == 0, y, diagonal);
        const uint32_t run_a = runs_here[word], run_b = runs_there[word];
        for (; left; left &= left - 1)
            unite(parents, vh_run_at(a, run_a, VH_LOWEST_BIT(left)),
                  vh_run_at(b, run_b, VH_LOWEST_BIT(left)), is_shared);
    }
}

/* Joins rows to their earlier neighbours from `border` on, or with `is_boundary` to those before
 * it. */
VH_INLINE void join_all(const component_work *work, int64_t first, int64_t end, int64_t border,
                        bool is_boundary) {
    const int64_t ny = work->components->bits.ny;
    for (int64_t row = first, y = first % ny, z = first / ny; row < end; row++) {
#pragma GCC unroll VH_EARLIER_ROWS
        for (int n = 0; n < VH_EARLIER_ROWS; n++) {
            bool diagonal;
            const int64_t back = vh_earlier_row(n, y, z, ny, work->connectivity, &diagonal);
            if (back && (row - back < border) == is_boundary)
                join_rows(work, n, row, y, back, diagonal, is_boundary);
        }
        y = y + 1 < ny ? y + 1 : 0;
        z += y == 0;
    }
}

static int64_t part_end(const component_work *work, int64_t part) {
    const vh_bits *bits = &work->components->bits;
    return vh_min((part + 1) * work->part_rows, bits->ny * bits->nz);
}

/* Adds the runs of these rows to `count`, and records `first_run` unless that is NULL. */
VH_INLINE uint64_t count_runs(const component_work *work, int64_t first, int64_t end,
                              uint64_t count, uint32_t *first_run) {
    const vh_bits bits = work->components->bits;
    for (int64_t row = first; row < end; row++) {
        uint64_t carry = 0;
        for (int64_t index = row * bits.row_words; index < (row + 1) * bits.row_words; index++) {
            const uint64_t set = bits.words[index];
            if (first_run)
                first_run[index] = (uint32_t)count;
            count += VH_POPCOUNT(vh_run_starts((vh_word){set, set << 1 | carry}));
            carry = set >> 63;
        }
    }
    return count;
}

static void count_part(void *shared, int64_t part, int worker) {
    const component_work *work = shared;
    work->part_runs[part] = count_runs(work, part * work->part_rows, part_end(work, part), 0, NULL);
}

static void connect_rows(void *shared, int64_t first, int64_t end, int part) {
    const component_work *work = shared;
    uint32_t *root = work->components->root;
    const uint32_t first_run = (uint32_t)work->part_runs[part];
    const uint32_t end_run =
        (uint32_t)count_runs(work, first, end, first_run, work->components->first_run);
    work->part_runs[part] = end_run;
    for (uint32_t run = first_run; run < end_run; run++)
        root[run] = run;
    join_all(work, first, end, part * work->part_rows, false);
}

/* A parent comes before its child, so one pass in order reaches the part's roots. */
static void flatten_rows(void *shared, int64_t first, int64_t end, int part) {
    const component_work *work = shared;
    const uint32_t *first_run = work->components->first_run;
    const int64_t pitch = work->components->bits.row_words;
    const uint32_t end_run =
        end < part_end(work, part) ? first_run[end * pitch] : (uint32_t)work->part_runs[part];
    uint32_t *root = work->components->root;
    for (uint32_t run = first_run[first * pitch]; run < end_run; run++)
        root[run] = root[root[run]];
}

static void join_boundary(void *shared, int64_t boundary, int worker) {
    const component_work *work = shared;
    const int64_t first = (boundary + 1) * work->part_rows;
    join_all(work, first, vh_min(first + work->boundary_rows, part_end(work, boundary + 1)), first,
             true);
}

/* There is no path compression here, since it could overwrite a root that another thread stored. */
static void resolve_roots(void *shared, int64_t first, int64_t end, int worker) {
    const vh_components *components = shared;
    uint32_t *parents = components->root;
    for (int64_t run = first * 64, past = vh_min(end * 64, components->run_count); run < past;
         run++) {
        const uint32_t parent = PARENT(parents, run);
        uint32_t root = PARENT(parents, parent);
        if (root == parent)
            continue;
        while (PARENT(parents, root) != root)
            root = PARENT(parents, root);
        SET_PARENT(parents, run, root);
    }
}

vh_status VH_CPU(find_components)(vh_context *context, const vh_bits *bits,
                                  vh_connectivity connectivity, vh_components *components) {
    const int64_t rows = bits->ny * bits->nz;
    component_work work = {.components = components,
                           .connectivity = connectivity,
                           .part_rows =
                               vh_divide_up(rows, VH_CPU(row_workers)(context, bits->nx, rows)),
                           .boundary_rows = bits->nz > 1 ? bits->ny + 1 : 1};
    const int64_t parts = vh_divide_up(rows, work.part_rows);
    components->bits = *bits;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, parts * sizeof *work.part_runs, &work.part_runs));
    VH_TRY(vh_parallel(context, parts, count_part, &work));
    uint64_t count = 0;
    for (int64_t part = 0; part < parts; part++) {
        count += work.part_runs[part];
        work.part_runs[part] = count - work.part_runs[part];
    }
    components->run_count = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
    VH_TRY(vh_check_run_count(context, components->run_count));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, vh_bits_word_count(bits) * sizeof(uint32_t),
                      &components->first_run));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof(uint32_t), &components->root));
    const int64_t round_rows = vh_divide_up(ROUND_VOXELS, vh_round_up(bits->nx, 64));
    VH_TRY(VH_CPU(for_parts)(context, rows, work.part_rows, round_rows, connect_rows, &work));
    VH_TRY(VH_CPU(for_parts)(context, rows, work.part_rows, round_rows, flatten_rows, &work));
    if (parts == 1)
        return VH_OK;
    VH_TRY(vh_parallel(context, parts - 1, join_boundary, &work));
    return vh_for_runs(context, components, resolve_roots, components);
}
