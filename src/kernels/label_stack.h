/* These item functions (kernels/items.h) move labels to and from a stack of boxes. A stack is one
 * bit mask that holds the masks of many labels, each in its own padded box, so that one call of a
 * primitive works on all of them. */
#ifndef VH_KERNELS_LABEL_STACK_H
#define VH_KERNELS_LABEL_STACK_H

#include "kernels/label_runs.h"
#include "kernels/points.h"

typedef struct vh_stacked_box {
    vh_box box;       /* in the image, without the padding */
    int64_t shift[3]; /* from a position in the stack to that in the image */
    int32_t label;
    int padding; /* on each side, in reaches of the ball */
} vh_stacked_box;

typedef struct vh_label_stack {
    vh_label_runs runs;
    vh_bits bits;
    int axis;                     /* 1 or 2 */
    const uint32_t *box_of_layer; /* for each position along that axis */
    const vh_stacked_box *boxes;
    bool sets_outside; /* the voxels beyond the image count as part of every label */

    /* These have the image's size. */
    vh_bits taken;      /* the voxels that any label has after the step; it starts as 0 */
    vh_bits background; /* the voxels that a label may gain */
    vh_bits contested;  /* those that several have gained; it starts as 0 */
    vh_volume out;

    const uint32_t *claims_before; /* for each word of the stack */
    vh_points claims;
} vh_label_stack;

/* This says where a word of the stack lies in the image. */
typedef struct vh_stack_word {
    int64_t x, y, z;
    int64_t count; /* of the voxels that are left in the stack's row */
    uint64_t in_box;
    int32_t label;
} vh_stack_word;

VH_INLINE vh_stack_word vh_stack_word_at(const vh_label_stack *stack, int64_t word) {
    const vh_word_place at = vh_place_of_word(&stack->bits, word);
    const vh_stacked_box *own = &stack->boxes[stack->box_of_layer[stack->axis == 1 ? at.y : at.z]];
    const int64_t x = at.x + own->shift[0], y = at.y + own->shift[1], z = at.z + own->shift[2];
    const int64_t *first = own->box.first, *last = own->box.last;
    const bool has_row = y >= first[1] && y <= last[1] && z >= first[2] && z <= last[2];
    const vh_stack_word found = {x,
                                 y,
                                 z,
                                 stack->bits.nx - at.x,
                                 has_row ? vh_bits_between(first[0] - x, last[0] - x) : 0,
                                 own->label};
    return found;
}

VH_INLINE void vh_item_stack_labels(const vh_label_stack *stack, int64_t word) {
    const vh_stack_word at = vh_stack_word_at(stack, word);
    uint64_t own = 0, in_image = 0;
    VH_FOR_LABEL_PIECES(piece, &stack->runs, at, at.count) {
        in_image = piece.window;
        own |= stack->runs.labels[piece.run] == at.label ? piece.bits : 0;
    }
    stack->bits.words[word] =
        own | (stack->sets_outside ? vh_bits_between(0, at.count - 1) & ~in_image : 0);
}

/* Sets the bits of a stack's word in a mask of the image, and returns those that were set already.
 * All of them must lie in the image. */
VH_INLINE uint64_t vh_set_in_image(const vh_bits *mask, vh_stack_word at, uint64_t bits) {
    const int64_t word = (at.z * mask->ny + at.y) * mask->row_words + (at.x >> 6);
    const int shift = (int)(at.x & 63);
    const uint64_t low = bits << shift, high = bits >> 1 >> (63 - shift);
    const uint64_t low_before = low ? vh_atomic_or(&mask->words[word], low) : 0;
    const uint64_t high_before = high ? vh_atomic_or(&mask->words[word + 1], high) : 0;
    return bits & (low_before >> shift | high_before << 1 << (63 - shift));
}

VH_INLINE void vh_item_unstack_bits(const vh_label_stack *stack, int64_t word) {
    if (!stack->bits.words[word])
        return;
    const vh_stack_word at = vh_stack_word_at(stack, word);
    vh_set_in_image(&stack->taken, at, stack->bits.words[word] & at.in_box);
}

/* The first label to gain a voxel is written to it. The stack keeps only the voxels that another
 * label had gained before. */
VH_INLINE void vh_item_claim_voxels(const vh_label_stack *stack, int64_t word) {
    if (!stack->bits.words[word])
        return;
    const vh_stack_word at = vh_stack_word_at(stack, word);
    const uint64_t gained =
        stack->bits.words[word] & at.in_box & vh_word_from(&stack->background, at.x, at.y, at.z);
    const uint64_t late = vh_set_in_image(&stack->taken, at, gained);
    vh_set_in_image(&stack->contested, at, late);
    stack->bits.words[word] = late;
    const int64_t first = (at.z * stack->out.ny + at.y) * stack->out.nx + at.x;
    for (uint64_t left = gained & ~late; left; left &= left - 1)
        vh_set_label(&stack->out, first + VH_LOWEST_BIT(left), at.label);
}

VH_INLINE void vh_item_list_claims(const vh_label_stack *stack, int64_t word) {
    if (!stack->bits.words[word])
        return;
    const vh_stack_word at = vh_stack_word_at(stack, word);
    uint64_t *key = stack->claims.keys + stack->claims_before[word];
    for (uint64_t left = stack->bits.words[word]; left; left &= left - 1)
        *key++ = vh_point_key(&stack->claims, at.label, at.x + VH_LOWEST_BIT(left), at.y, at.z);
}

#endif
