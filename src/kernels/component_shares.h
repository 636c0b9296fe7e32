/* These item functions (kernels/items.h) keep components by the share of their voxels that are in
 * another mask. The counts are integers, so the order of the items does not matter. */
#ifndef VH_KERNELS_COMPONENT_SHARES_H
#define VH_KERNELS_COMPONENT_SHARES_H

#include "kernels/atomics.h"
#include "kernels/runs.h"

/* An item of `count_shares` takes this many words, so that a large component needs few atomics. */
enum { VH_SHARE_WORDS = 16 };

typedef struct vh_component_shares {
    vh_components components;
    const uint64_t *counted; /* the words of the voxels that count */
    const uint64_t *matching;
    double least, greatest;
    uint64_t *totals; /* two for each run, starting as 0: the counted and the matching voxels */
    uint64_t *kept;   /* the number of components; it starts as 0 */
    uint64_t *out;    /* words; they may be `matching` */
} vh_component_shares;

/* A region with no voxel has the share 0. */
VH_INLINE double vh_share(uint64_t part, uint64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

VH_INLINE vh_word vh_component_word(const vh_components *components, int64_t index) {
    const vh_bits *bits = &components->bits;
    return vh_word_at(bits->words, index,
                      index == vh_quotient(index, bits->row_words) * bits->row_words);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the check misses atomic stores. */
VH_INLINE void vh_add_share_counts(uint64_t *totals, uint64_t counted, uint64_t matching) {
    if (counted)
        VH_ATOMIC_ADD(&totals[0], counted);
    if (matching)
        VH_ATOMIC_ADD(&totals[1], matching);
}

VH_INLINE void vh_item_count_shares(const vh_component_shares *shares, int64_t item) {
    const vh_components *components = &shares->components;
    const int64_t first = item * VH_SHARE_WORDS, words = vh_bits_word_count(&components->bits);
    uint64_t root = 0, counted = 0, matching = 0;
    for (int64_t index = first; index < first + VH_SHARE_WORDS && index < words; index++) {
        if (!(components->bits.words[index] & shares->counted[index]))
            continue;
        const vh_word word = vh_component_word(components, index);
        uint32_t run = vh_first_piece_run(word, components->first_run[index]);
        for (uint64_t left = word.set; left; left ^= vh_lowest_run(left), run++) {
            if (components->root[run] != root) {
                vh_add_share_counts(shares->totals + 2 * root, counted, matching);
                root = components->root[run];
                counted = matching = 0;
            }
            const uint64_t piece = vh_lowest_run(left) & shares->counted[index];
            counted += VH_POPCOUNT(piece);
            matching += VH_POPCOUNT(piece & shares->matching[index]);
        }
    }
    vh_add_share_counts(shares->totals + 2 * root, counted, matching);
}

/* From here on, a root's first count says whether its component is kept. */
VH_INLINE void vh_item_judge_shares(const vh_component_shares *shares, int64_t run) {
    if (shares->components.root[run] != run)
        return;
    uint64_t *totals = shares->totals + 2 * run;
    const double share = vh_share(totals[1], totals[0]);
    totals[0] = share >= shares->least && share <= shares->greatest;
    if (totals[0])
        VH_ATOMIC_ADD(shares->kept, 1);
}

VH_INLINE void vh_item_keep_judged(const vh_component_shares *shares, int64_t index) {
    const vh_components *components = &shares->components;
    uint64_t kept = 0;
    if (components->bits.words[index]) {
        const vh_word word = vh_component_word(components, index);
        uint32_t run = vh_first_piece_run(word, components->first_run[index]);
        for (uint64_t left = word.set; left; left ^= vh_lowest_run(left), run++)
            kept |= shares->totals[2 * (uint64_t)components->root[run]] ? vh_lowest_run(left) : 0;
    }
    shares->out[index] = kept;
}

#endif
