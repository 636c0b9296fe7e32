/* The CPU and CUDA share these functions on runs of set bits, for connected components. */
#ifndef VH_KERNELS_RUNS_H
#define VH_KERNELS_RUNS_H

#include "core/volume.h"

/* Voxels are neighbours if their indices differ by one along at most `max_axes` (1 to 3) axes, and
 * not along `slice_axis`, which is 1 for y, 2 for z or 0 for neither. */
typedef struct vh_connectivity {
    int max_axes, slice_axis;
} vh_connectivity;

/* Components are stored as runs, which are sequences of consecutive set bits in a row. Runs are
 * numbered in memory order. */
typedef struct vh_components {
    vh_bits bits;
    uint32_t *first_run; /* for each word: how many runs start before it; CUDA adds the total */
    uint32_t *root;      /* for each run: the first run of its component */
    uint32_t run_count;
} vh_components;

typedef struct vh_word {
    uint64_t set;
    uint64_t after_set; /* the voxel before this one, in the row, is set */
} vh_word;

VH_INLINE vh_word vh_word_at(const uint64_t *words, int64_t index, bool starts_row) {
    const vh_word word = {words[index],
                          words[index] << 1 | (starts_row ? 0 : words[index - 1] >> 63)};
    return word;
}

VH_INLINE uint64_t vh_run_starts(vh_word word) {
    return word.set & ~word.after_set;
}

/* Returns the last run to start at or before that bit, given the word's `first_run`. */
VH_INLINE uint32_t vh_run_at(vh_word word, uint32_t first_run, int bit) {
    return first_run + VH_POPCOUNT(vh_run_starts(word) << (63 - bit)) - 1;
}

/* Returns the run of the word's lowest set bit, which may have started in an earlier word. */
VH_INLINE uint32_t vh_first_piece_run(vh_word word, uint32_t first_run) {
    return first_run - (uint32_t)(word.set & word.after_set & 1);
}

/* Returns the bits, within the word, of the run that holds the lowest bit of `set`. */
VH_INLINE uint64_t vh_lowest_run(uint64_t set) {
    return set & ~(set + (set & (0 - set)));
}

/* Two runs in neighbouring rows touch when one starts inside the other or, if `diagonal`, just past
 * its end. This returns one bit for each touching pair, at which vh_run_at finds both runs. */
VH_INLINE uint64_t vh_run_contacts(vh_word a, vh_word b, bool diagonal) {
    return (vh_run_starts(a) & (diagonal ? b.set | b.after_set : b.set)) |
           (vh_run_starts(b) & (diagonal ? a.set | a.after_set : a.set));
}

enum { VH_EARLIER_ROWS = 4 };

/* Returns how many rows back the nth earlier neighbour of row (y, z) lies, or 0 if there is
 * none. */
VH_INLINE int64_t vh_earlier_row(int n, int64_t y, int64_t z, int64_t ny,
                                 vh_connectivity connectivity, bool *diagonal) {
    const int axes = n < 2 ? 1 : 2;
    const int64_t dy = n == 1 ? 0 : n == 3 ? 1 : -1;
    const int64_t dz = n == 0 ? 0 : -1;
    *diagonal = connectivity.max_axes > axes;
    const bool crosses =
        (connectivity.slice_axis == 1 && dy) || (connectivity.slice_axis == 2 && dz);
    if (connectivity.max_axes < axes || crosses || y + dy < 0 || y + dy >= ny || z + dz < 0)
        return 0;
    return -dz * ny - dy;
}

/* The bit positions at which a contact would also touch the row of this word. */
VH_INLINE uint64_t vh_near_word(const uint64_t *word, bool starts_row, bool diagonal) {
    const vh_word own = vh_word_at(word, 0, starts_row);
    return diagonal ? own.set | own.after_set : own.set;
}

/* Returns the contacts between the words `here` and `there`, of the nth earlier row, that need no
 * union. These are most in a solid region: runs are also joined along z through the two previous
 * rows, and diagonally in y and z through either of the rows in between. */
VH_INLINE uint64_t vh_joined_indirectly(const vh_bits *bits, vh_connectivity connectivity, int n,
                                        const uint64_t *here, const uint64_t *there,
                                        bool starts_row, int64_t y, bool diagonal) {
    const int64_t pitch = bits->row_words, plane = bits->ny * pitch;
    if (n == 1 && y > 0 && connectivity.slice_axis != 1)
        return vh_near_word(here - pitch, starts_row, diagonal) &
               vh_near_word(there - pitch, starts_row, diagonal);
    return n > 1 ? vh_near_word(here - plane, starts_row, true) |
                       vh_near_word(there + plane, starts_row, true)
                 : 0;
}

#endif
