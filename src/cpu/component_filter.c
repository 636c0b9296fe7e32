/* Selecting components by seeds or by size. */
#include "cpu/pieces.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct component_size {
    uint64_t voxels;
    uint32_t root;
} component_size;

/* A list that includes the largest components of one part of the runs. */
typedef struct candidate_list {
    component_size *entries;
    int64_t count;
} candidate_list;

typedef struct filter_work {
    const vh_components *components;
    const vh_seeds *seeds;
    bool inverts;
    vh_component_filter filter;
    uint64_t *out;
    atomic_uchar *chosen;    /* indexed by root */
    _Atomic uint64_t *sizes; /* indexed by root */
    atomic_int_fast64_t passing;
    int64_t part_runs, list_capacity;
    candidate_list *lists; /* for each part */
} filter_work;

static vh_status zeroed_scratch(vh_context *context, size_t bytes, void *pointer) {
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, pointer));
    void *data;
    memcpy(&data, pointer, sizeof data);
    return VH_CPU(clear)(context, data, bytes);
}

VH_INLINE void choose_in_word(const filter_work *work, int64_t row, int64_t word, uint64_t seeds) {
    vh_pieces pieces = vh_pieces_at(work->components, row, word);
    uint64_t piece;
    /* Test before storing, to avoid contention on the cache line. */
    for (uint32_t root; vh_next_piece(&pieces, &piece, &root);)
        if (piece & seeds && !atomic_load_explicit(&work->chosen[root], memory_order_relaxed))
            atomic_store_explicit(&work->chosen[root], 1, memory_order_relaxed);
}

static void choose_by_mask(void *shared, int64_t first, int64_t end, int worker) {
    const filter_work *work = shared;
    const vh_bits mask = *work->seeds->mask;
    for (int64_t row = first; row < end; row++)
        for (int64_t word = 0; word < mask.row_words; word++)
            if (mask.words[row * mask.row_words + word])
                choose_in_word(work, row, word, mask.words[row * mask.row_words + word]);
}

static void choose_on_faces(void *shared, int64_t first, int64_t end, int worker) {
    const filter_work *work = shared;
    const vh_bits bits = work->components->bits;
    const unsigned faces = work->seeds->faces;
    int64_t y = first % bits.ny, z = first / bits.ny;
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < bits.row_words; word++) {
            const uint64_t seeds = vh_faces_word(&bits, faces, word, y, z);
            if (seeds)
                choose_in_word(work, row, word, seeds);
        }
        y = y + 1 < bits.ny ? y + 1 : 0;
        z += y == 0;
    }
}

static void keep_chosen(void *shared, int64_t first, int64_t end, int worker) {
    const filter_work *work = shared;
    const vh_components components = *work->components;
    const atomic_uchar *chosen = work->chosen;
    const bool inverts = work->inverts;
    uint64_t *out = work->out + first * components.bits.row_words;
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < components.bits.row_words; word++) {
            vh_pieces pieces = vh_pieces_at(&components, row, word);
            uint64_t piece, kept = 0;
            for (uint32_t root; vh_next_piece(&pieces, &piece, &root);)
                kept |= piece * atomic_load_explicit(&chosen[root], memory_order_relaxed);
            *out++ = inverts ? kept ^ vh_real_bits(&components.bits, word) : kept;
        }
    }
}

vh_status VH_CPU(keep_seeded)(vh_context *context, const vh_components *components,
                              const vh_seeds *seeds, bool invert, const vh_bits *out) {
    filter_work work = {
        .components = components, .seeds = seeds, .inverts = invert, .out = out->words};
    VH_TRY(zeroed_scratch(context, components->run_count, &work.chosen));
    if (seeds->mask)
        VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, choose_by_mask, &work));
    if (seeds->faces)
        VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, choose_on_faces, &work));
    for (int64_t seed = 0; seed < seeds->place_count; seed++) {
        const int64_t index = seeds->places[seed] / 64;
        choose_in_word(&work, index / out->row_words, index % out->row_words,
                       UINT64_C(1) << seeds->places[seed] % 64);
    }
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, keep_chosen, &work);
}

static void add_size(_Atomic uint64_t *sizes, component_size part) {
    if (part.voxels)
        atomic_fetch_add_explicit(&sizes[part.root], part.voxels, memory_order_relaxed);
}

/* Sizes accumulate in a small local cache, to reduce contention on large components. */
static void size_rows(void *shared, int64_t first, int64_t end, int worker) {
    const filter_work *work = shared;
    const vh_components components = *work->components;
    const vh_bits *excluded = work->filter.excluded;
    component_size pending[256] = {0};
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < components.bits.row_words; word++) {
            const uint64_t included =
                excluded ? ~excluded->words[row * excluded->row_words + word] : UINT64_MAX;
            vh_pieces pieces = vh_pieces_at(&components, row, word);
            uint64_t piece;
            for (uint32_t root; vh_next_piece(&pieces, &piece, &root);) {
                component_size *part = &pending[root % VH_COUNT(pending)];
                if (part->root != root) {
                    add_size(work->sizes, *part);
                    *part = (component_size){0, root};
                }
                part->voxels += VH_POPCOUNT(piece & included);
            }
        }
    }
    for (size_t slot = 0; slot < VH_COUNT(pending); slot++)
        add_size(work->sizes, pending[slot]);
}

static void choose_large(void *shared, int64_t first, int64_t end, int worker) {
    filter_work *work = shared;
    int64_t passing = 0;
    for (int64_t run = first * 64, past = vh_min(end * 64, work->components->run_count); run < past;
         run++) {
        const bool passes = work->sizes[run] >= work->filter.least_voxels;
        atomic_init(&work->chosen[run], passes);
        passing += passes;
    }
    work->passing += passing;
}

static int larger_first(const void *first, const void *second) {
    const component_size *a = first, *b = second;
    return a->voxels > b->voxels || (a->voxels == b->voxels && a->root < b->root) ? -1 : 1;
}

static void cut_list(candidate_list *list, int64_t wanted) {
    if (list->count <= wanted)
        return;
    qsort(list->entries, list->count, sizeof *list->entries, larger_first);
    list->count = wanted;
}

/* A full list is cut to its larger half, whose last size is the minimum for later roots. */
static void list_part(void *shared, int64_t part, int worker) {
    const filter_work *work = shared;
    candidate_list list = work->lists[part];
    uint64_t least = work->filter.least_voxels;
    const int64_t end = vh_min((part + 1) * work->part_runs, work->components->run_count);
    for (int64_t run = part * work->part_runs; run < end; run++) {
        if (work->sizes[run] < least)
            continue;
        if (list.count == work->list_capacity) {
            cut_list(&list, work->filter.largest);
            least = list.entries[list.count - 1].voxels + 1;
        }
        list.entries[list.count++] = (component_size){work->sizes[run], (uint32_t)run};
    }
    work->lists[part] = list;
}

static vh_status choose_largest(vh_context *context, filter_work *work) {
    const int64_t runs = work->components->run_count;
    const int parts = VH_CPU(row_workers)(context, VH_RUN_GROUP_COST, vh_divide_up(runs, 64));
    work->part_runs = vh_divide_up(runs, parts);
    work->list_capacity = vh_min(2 * (int64_t)work->filter.largest, work->part_runs);
    candidate_list all = {NULL, 0};
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, parts * work->list_capacity * sizeof(component_size),
                      &all.entries));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, parts * sizeof *work->lists, &work->lists));
    for (int part = 0; part < parts; part++)
        work->lists[part] = (candidate_list){all.entries + part * work->list_capacity, 0};
    VH_TRY(vh_parallel(context, parts, list_part, work));
    for (int part = 0; part < parts; part++) {
        const candidate_list own = work->lists[part];
        memmove(all.entries + all.count, own.entries, own.count * sizeof(component_size));
        all.count += own.count;
    }
    cut_list(&all, work->filter.largest);
    for (int64_t rank = 0; rank < all.count; rank++)
        atomic_init(&work->chosen[all.entries[rank].root], 1);
    work->passing = all.count;
    return VH_OK;
}

vh_status VH_CPU(filter_components)(vh_context *context, const vh_components *components,
                                    vh_component_filter filter, const vh_bits *out,
                                    int64_t *count) {
    filter_work work = {.components = components, .filter = filter, .out = out->words};
    VH_TRY(zeroed_scratch(context, components->run_count * sizeof *work.sizes, &work.sizes));
    VH_TRY(zeroed_scratch(context, components->run_count, &work.chosen));
    VH_TRY(VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, size_rows, &work));
    VH_TRY(filter.largest ? choose_largest(context, &work)
                          : vh_for_runs(context, components, choose_large, &work));
    *count = work.passing;
    return VH_CPU(for_rows)(context, out->nx, out->ny * out->nz, keep_chosen, &work);
}
