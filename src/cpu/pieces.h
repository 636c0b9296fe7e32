/* These iterate over the runs of components. A piece is the part of a run that lies in one word. */
#ifndef VH_CPU_PIECES_H
#define VH_CPU_PIECES_H

#include "cpu/kernels.h"
#include "kernels/runs.h"

/* This holds the remaining pieces of a word, and the root or label of the next one. */
typedef struct vh_pieces {
    uint64_t left;
    const uint32_t *root;
} vh_pieces;

VH_INLINE vh_pieces vh_pieces_at(const vh_components *components, int64_t row, int64_t word) {
    const int64_t index = row * components->bits.row_words + word;
    const vh_word bits = vh_word_at(components->bits.words, index, word == 0);
    return (vh_pieces){bits.set,
                       components->root + vh_first_piece_run(bits, components->first_run[index])};
}

/* Gives the bits of the next piece, if there is one, and its root. */
VH_INLINE bool vh_next_piece(vh_pieces *pieces, uint64_t *piece, uint32_t *root) {
    if (!pieces->left)
        return false;
    *piece = vh_lowest_run(pieces->left);
    *root = *pieces->root++;
    pieces->left ^= *piece;
    return true;
}

/* A group of 64 runs costs about as much as a row of this many voxels. */
enum { VH_RUN_GROUP_COST = 256 };

/* Distributes the runs among threads in groups of 64, of which the last may be short. */
static inline vh_status vh_for_runs(vh_context *context, const vh_components *components,
                                    vh_rows_fn run, void *shared) {
    return VH_CPU(for_rows)(context, VH_RUN_GROUP_COST, vh_divide_up(components->run_count, 64),
                            run, shared);
}

#endif
