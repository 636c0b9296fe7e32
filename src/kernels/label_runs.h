/* These item functions (kernels/items.h) find the components of all labels at once. Each row is cut
 * into runs of equal value, those of the background included, which are numbered in memory order.
 */
#ifndef VH_KERNELS_LABEL_RUNS_H
#define VH_KERNELS_LABEL_RUNS_H

#include "kernels/logic.h"
#include "kernels/runs.h"
#include "kernels/union_find.h"

typedef struct vh_label_component {
    vh_box box;
    uint64_t voxels;
    int32_t label;
} vh_label_component;

typedef struct vh_label_runs {
    vh_volume volume;      /* of an integer type */
    vh_ranked_bits starts; /* the first voxel of each run */
    int32_t *labels;       /* for each run */
    /* For each run, this is first its parent, and later the number of its component. Those count
     * from 1 in the order of their first voxels, and the background has 0. */
    uint32_t *numbers;
    vh_connectivity connectivity;
    int tile_shifts[2]; /* unless 0, components end at multiples of these powers of 2 in y and z */
    vh_ranked_bits roots;           /* a row with a bit for each run that starts a component */
    vh_label_component *components; /* may be NULL */
} vh_label_runs;

/* A piece is the part of a run that lies in a window of up to 64 voxels of a row. */
typedef struct vh_label_piece {
    uint64_t bits; /* 0 after the last piece */
    uint32_t run;
    uint64_t window, later_starts;
} vh_label_piece;

VH_INLINE vh_label_piece vh_next_label_piece(vh_label_piece piece) {
    const uint64_t later = piece.later_starts & (piece.later_starts - 1);
    const uint64_t first = piece.later_starts & (0 - piece.later_starts), end = later & (0 - later);
    const vh_label_piece next = {first ? (end - first) & piece.window : 0, piece.run + 1,
                                 piece.window, later};
    return next;
}

/* Returns the run of the voxel at that bit of a word. */
VH_INLINE uint32_t vh_label_run_at(const vh_label_runs *runs, int64_t word, int bit) {
    return runs->starts.before[word] + VH_POPCOUNT(runs->starts.bits.words[word] << (63 - bit)) - 1;
}

/* Returns the first piece of up to 64 voxels from (x, y, z) on, leaving out any beyond the image.
 */
VH_INLINE vh_label_piece vh_first_label_piece(const vh_label_runs *runs, int64_t x, int64_t y,
                                              int64_t z, int64_t count) {
    const vh_bits *starts = &runs->starts.bits;
    const uint64_t window = vh_bits_between(-x, starts->nx - 1 - x) & vh_bits_between(0, count - 1);
    const vh_label_piece none = {0, 0, 0, 0};
    if (!window || y < 0 || y >= starts->ny || z < 0 || z >= starts->nz)
        return none;
    const int64_t inside = x < 0 ? 0 : x, word = (z * starts->ny + y) * starts->row_words;
    const vh_label_piece before = {
        0, vh_label_run_at(runs, word + inside / 64, (int)(inside % 64)) - 1, window,
        (vh_word_from(starts, x, y, z) | (x >= 0)) & window};
    return vh_next_label_piece(before);
}

#define VH_FOR_LABEL_PIECES(piece, runs, at, count)                                        \
    for (vh_label_piece piece = vh_first_label_piece(runs, (at).x, (at).y, (at).z, count); \
         (piece).bits; (piece) = vh_next_label_piece(piece))

/* Each word records the runs that start in it. */
VH_INLINE void vh_item_read_runs(const vh_label_runs *runs, int64_t word) {
    const vh_word_place at = vh_place_of_word(&runs->starts.bits, word);
    uint32_t run = runs->starts.before[word];
    for (uint64_t left = runs->starts.bits.words[word]; left; left &= left - 1, run++) {
        runs->labels[run] = vh_key_at(&runs->volume, at.voxel + VH_LOWEST_BIT(left));
        runs->numbers[run] = run;
    }
}

/* The tests are joined without branches, since most pairs need no union. */
VH_INLINE void vh_unite_if_equal(const vh_label_runs *runs, uint32_t a, uint32_t b) {
    const int is_apart = VH_ATOMIC_LOAD(&runs->numbers[a]) != VH_ATOMIC_LOAD(&runs->numbers[b]);
    if (is_apart & (runs->labels[a] != 0) & (runs->labels[a] == runs->labels[b]))
        vh_unite(runs->numbers, a, b);
}

/* Returns whether the nth earlier row (kernels/runs.h) lies in another tile. */
VH_INLINE bool vh_leaves_tile(const vh_label_runs *runs, vh_word_place at, int n) {
    const int64_t y = at.y + (n == 1 ? 0 : n == 3 ? 1 : -1), z = at.z - (n > 0);
    return runs->tile_shifts[0] &&
           ((y ^ at.y) >> runs->tile_shifts[0] | (z ^ at.z) >> runs->tile_shifts[1]);
}

/* Each word joins its runs to those of earlier rows. Two runs first meet where one of them starts.
 * They meet only at a corner if one starts just where the other has ended. */
VH_INLINE void vh_item_unite_runs(const vh_label_runs *runs, int64_t word) {
    const vh_bits *starts = &runs->starts.bits;
    const vh_word_place at = vh_place_of_word(starts, word);
    const int rows = runs->connectivity.max_axes > 1 ? VH_EARLIER_ROWS : 2;
    for (int n = 0; n < rows; n++) {
        bool diagonal;
        const int64_t back =
            vh_earlier_row(n, at.y, at.z, starts->ny, runs->connectivity, &diagonal);
        if (!back || vh_leaves_tile(runs, at, n))
            continue;
        const int64_t other = word - back * starts->row_words;
        const uint64_t here = starts->words[word], there = starts->words[other];
        uint32_t a = runs->starts.before[word] - 1, b = runs->starts.before[other] - 1;
        for (uint64_t left = here | there; left; left &= left - 1) {
            const int bit = VH_LOWEST_BIT(left);
            a += here >> bit & 1;
            b += there >> bit & 1;
            vh_unite_if_equal(runs, a, b);
            if (diagonal && (here & there) >> bit & 1 && at.x + bit > 0) {
                vh_unite_if_equal(runs, a, b - 1);
                vh_unite_if_equal(runs, a - 1, b);
            }
        }
    }
}

VH_INLINE void vh_item_flatten_runs(const vh_label_runs *runs, int64_t run) {
    vh_flatten(runs->numbers, (uint32_t)run);
}

VH_INLINE void vh_item_mark_roots(const vh_label_runs *runs, int64_t word) {
    uint64_t roots = 0;
    for (int64_t run = word * 64; run < word * 64 + 64 && run < runs->starts.count; run++)
        roots |= (uint64_t)(runs->numbers[run] == run && runs->labels[run]) << run % 64;
    runs->roots.bits.words[word] = roots;
}

VH_INLINE void vh_item_number_runs(const vh_label_runs *runs, int64_t run) {
    const uint32_t root = runs->numbers[run];
    const vh_label_component empty = {VH_EMPTY_BOX, 0, runs->labels[run]};
    runs->numbers[run] =
        empty.label ? vh_rank_of_bit(&runs->roots, root / 64, (int)(root % 64)) + 1 : 0;
    if (runs->components && empty.label && root == run)
        runs->components[runs->numbers[run] - 1] = empty;
}

/* Returns the x at which the run after the one at that bit starts, or the row's length. */
VH_INLINE int64_t vh_end_of_run(const vh_bits *starts, int64_t word, int64_t x, int bit) {
    uint64_t later = starts->words[word] & ~UINT64_C(1) << bit;
    while (!later && x + 64 < starts->nx) {
        later = starts->words[++word];
        x += 64;
    }
    return later ? x + VH_LOWEST_BIT(later) : starts->nx;
}

VH_INLINE void vh_item_measure_components(const vh_label_runs *runs, int64_t word) {
    const vh_bits *starts = &runs->starts.bits;
    const vh_word_place at = vh_place_of_word(starts, word);
    uint32_t run = runs->starts.before[word];
    for (uint64_t left = starts->words[word]; left; left &= left - 1, run++) {
        if (!runs->numbers[run])
            continue;
        vh_label_component *component = &runs->components[runs->numbers[run] - 1];
        const int64_t first[3] = {at.x + VH_LOWEST_BIT(left), at.y, at.z};
        const int64_t last[3] = {vh_end_of_run(starts, word, at.x, VH_LOWEST_BIT(left)) - 1, at.y,
                                 at.z};
        VH_ATOMIC_ADD(&component->voxels, last[0] - first[0] + 1);
        for (int axis = 0; axis < 3; axis++) {
            vh_atomic_lower(&component->box.first[axis], first[axis]);
            vh_atomic_raise(&component->box.last[axis], last[axis]);
        }
    }
}

typedef struct vh_component_numbers {
    vh_label_runs runs;
    int32_t *out;
    int part_bits; /* An item is one of 2^part_bits parts of a word. */
} vh_component_numbers;

VH_INLINE void vh_item_write_numbers(const vh_component_numbers *work, int64_t item) {
    const vh_bits *starts = &work->runs.starts.bits;
    const int64_t word = item >> work->part_bits;
    const vh_word_place at = vh_place_of_word(starts, word);
    const int length = 64 >> work->part_bits, first = (int)(item * length % 64);
    const int end = at.x + first + length < starts->nx ? first + length : (int)(starts->nx - at.x);
    for (int bit = first; bit < end;) {
        const int32_t number = (int32_t)work->runs.numbers[vh_label_run_at(&work->runs, word, bit)];
        const uint64_t later = starts->words[word] & ~UINT64_C(1) << bit;
        const int stop = later && VH_LOWEST_BIT(later) < end ? VH_LOWEST_BIT(later) : end;
        for (; bit < stop; bit++)
            work->out[at.voxel + bit] = number;
    }
}

#endif
