/* These item functions (kernels/items.h) choose among the components of each label. */
#ifndef VH_KERNELS_LABEL_FILTER_H
#define VH_KERNELS_LABEL_FILTER_H

#include "kernels/label_runs.h"

/* A key has a component's index in its low `index_bits`. Two stable sorts on the bits above put the
 * keys in the order of their labels, and those of one label in the order of decreasing size. */
typedef struct vh_label_filter {
    vh_label_runs runs;
    uint64_t least_voxels;
    unsigned faces;  /* the components that touch these fail */
    int64_t largest; /* keep this many of each label, or 0 for all */
    uint64_t *keys;  /* only with `largest` */
    int index_bits;
    vh_bits chosen; /* a row with a bit for each component; it starts as 0 */
    vh_bits out;
} vh_label_filter;

/* Returns a component's voxels, or 0 if it fails a test. */
VH_INLINE uint64_t vh_passing_voxels(const vh_label_filter *filter, int64_t index) {
    const vh_label_component *component = &filter->runs.components[index];
    const int64_t size[3] = {filter->out.nx, filter->out.ny, filter->out.nz};
    unsigned faces = 0;
    for (int axis = 0; axis < 3; axis++)
        faces |= (component->box.first[axis] == 0 ? VH_FACE(axis, 0) : 0) |
                 (component->box.last[axis] == size[axis] - 1 ? VH_FACE(axis, 1) : 0);
    return faces & filter->faces || component->voxels < filter->least_voxels ? 0
                                                                             : component->voxels;
}

VH_INLINE uint64_t vh_keyed_component(const vh_label_filter *filter, int64_t rank) {
    return filter->keys[rank] & ((UINT64_C(1) << filter->index_bits) - 1);
}

VH_INLINE void vh_item_key_by_size(const vh_label_filter *filter, int64_t index) {
    const uint64_t lack = vh_voxel_count(&filter->runs.volume) - vh_passing_voxels(filter, index);
    filter->keys[index] = lack << filter->index_bits | index;
}

VH_INLINE void vh_item_key_by_label(const vh_label_filter *filter, int64_t rank) {
    const uint64_t index = vh_keyed_component(filter, rank);
    filter->keys[rank] =
        (uint64_t)filter->runs.components[index].label << filter->index_bits | index;
}

VH_INLINE void vh_item_choose_components(const vh_label_filter *filter, int64_t rank) {
    const uint64_t *keys = filter->keys;
    if (filter->largest && rank >= filter->largest &&
        (keys[rank] ^ keys[rank - filter->largest]) >> filter->index_bits == 0)
        return;
    const int64_t index = filter->largest ? (int64_t)vh_keyed_component(filter, rank) : rank;
    if (vh_passing_voxels(filter, index))
        vh_atomic_or(&filter->chosen.words[index / 64], UINT64_C(1) << index % 64);
}

VH_INLINE void vh_item_select_chosen(const vh_label_filter *filter, int64_t word) {
    const vh_word_place at = vh_place_of_word(&filter->out, word);
    uint64_t kept = 0;
    VH_FOR_LABEL_PIECES(piece, &filter->runs, at.x, at.y, at.z) {
        const uint32_t number = filter->runs.numbers[piece.run];
        if (number && filter->chosen.words[(number - 1) / 64] >> (number - 1) % 64 & 1)
            kept |= piece.bits;
    }
    filter->out.words[word] = kept;
}

#endif
