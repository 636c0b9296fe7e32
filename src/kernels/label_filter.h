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
    uint8_t *is_kept; /* for each component */
    uint64_t *totals; /* of the kept voxels and components; both start as 0 */
    vh_volume out;    /* it starts as a copy of the labels */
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
    const bool is_outranked =
        filter->largest && rank >= filter->largest &&
        (keys[rank] ^ keys[rank - filter->largest]) >> filter->index_bits == 0;
    const int64_t index = filter->largest ? (int64_t)vh_keyed_component(filter, rank) : rank;
    const uint64_t voxels = is_outranked ? 0 : vh_passing_voxels(filter, index);
    filter->is_kept[index] = voxels > 0;
    if (voxels > 0) {
        VH_ATOMIC_ADD(&filter->totals[0], voxels);
        VH_ATOMIC_ADD(&filter->totals[1], 1);
    }
}

/* From here on, only the runs that are to be erased have a number. */
VH_INLINE void vh_item_mark_dropped(const vh_label_filter *filter, int64_t run) {
    const uint32_t number = filter->runs.numbers[run];
    filter->runs.numbers[run] = number && !filter->is_kept[number - 1];
}

VH_INLINE void vh_item_erase_dropped(const vh_label_filter *filter, int64_t word) {
    const vh_label_runs *runs = &filter->runs;
    uint32_t is_needed = 0;
    for (uint32_t run = vh_label_run_at(runs, word, 0); run <= vh_label_run_at(runs, word, 63);
         run++)
        is_needed |= runs->numbers[run];
    if (!is_needed)
        return;
    const vh_word_place at = vh_place_of_word(&runs->starts.bits, word);
    VH_FOR_LABEL_PIECES(piece, runs, at, 64) {
        for (uint64_t left = runs->numbers[piece.run] ? piece.bits : 0; left; left &= left - 1)
            vh_set_label(&filter->out, at.voxel + VH_LOWEST_BIT(left), 0);
    }
}

#endif
