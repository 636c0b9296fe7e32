/* These item functions (kernels/items.h) list voxels as points, in groups such as their labels. */
#ifndef VH_KERNELS_POINTS_H
#define VH_KERNELS_POINTS_H

#include "kernels/logic.h"

/* A point's key holds its x, y, z and group, from the low bits to the high. */
typedef struct vh_points {
    uint64_t *keys;
    int64_t count;
    int y_shift, z_shift, group_shift;
    /* A sorted list is cut into leaves (kernels/point_tree.h). Both arrays have a further entry. */
    int64_t leaf_count;
    uint32_t *leaf_starts;
    uint8_t *split_levels; /* of the split before each leaf */
} vh_points;

VH_INLINE uint64_t vh_point_key(const vh_points *points, uint64_t group, uint64_t x, uint64_t y,
                                uint64_t z) {
    return group << points->group_shift | z << points->z_shift | y << points->y_shift | x;
}

typedef struct vh_grid_point {
    int64_t x, y, z;
    int32_t group;
} vh_grid_point;

VH_INLINE vh_grid_point vh_point_at(const vh_points *points, int64_t index) {
    const uint64_t key = points->keys[index], one = 1;
    const vh_grid_point point = {
        (int64_t)(key & ((one << points->y_shift) - 1)),
        (int64_t)((key & ((one << points->z_shift) - 1)) >> points->y_shift),
        (int64_t)((key & ((one << points->group_shift) - 1)) >> points->z_shift),
        (int32_t)(key >> points->group_shift)};
    return point;
}

/* Returns the index of the first key that is not below `key`. */
VH_INLINE int64_t vh_first_key_from(const uint64_t *keys, int64_t count, uint64_t key) {
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct vh_surface_work {
    vh_bits changes[3]; /* from select_changes, along each axis */
    unsigned faces;
    vh_bits bits; /* the labelled voxels, of which only the surfaces stay */
} vh_surface_work;

/* A voxel is on its label's surface if it differs from a neighbour across a face. */
VH_INLINE void vh_item_select_surfaces(const vh_surface_work *work, int64_t word) {
    if (!work->bits.words[word])
        return;
    const vh_word_place at = vh_place_of_word(&work->bits, word);
    const vh_bits *changes = work->changes;
    const uint64_t from_earlier = (changes[0].words[word] & (at.x ? UINT64_MAX : ~UINT64_C(1))) |
                                  (at.y ? changes[1].words[word] : 0) |
                                  (at.z ? changes[2].words[word] : 0);
    const uint64_t from_later = vh_word_from(&changes[0], at.x + 1, at.y, at.z) |
                                vh_word_from(&changes[1], at.x, at.y + 1, at.z) |
                                vh_word_from(&changes[2], at.x, at.y, at.z + 1);
    work->bits.words[word] &=
        from_earlier | from_later | vh_faces_word(&work->bits, work->faces, at.x / 64, at.y, at.z);
}

typedef struct vh_listing {
    vh_ranked_bits voxels;
    vh_volume groups; /* labels; without data, every point is in group 0 */
    vh_points points;
} vh_listing;

VH_INLINE void vh_item_list_points(const vh_listing *work, int64_t word) {
    if (!work->voxels.bits.words[word])
        return;
    const vh_word_place at = vh_place_of_word(&work->voxels.bits, word);
    uint64_t *key = work->points.keys + work->voxels.before[word];
    for (uint64_t left = work->voxels.bits.words[word]; left; left &= left - 1) {
        const int bit = VH_LOWEST_BIT(left);
        const int32_t group = work->groups.data ? vh_label_at(&work->groups, at.voxel + bit) : 0;
        *key++ = vh_point_key(&work->points, group, at.x + bit, at.y, at.z);
    }
}

/* An item has this many keys, so that the CPU moves their bits in vectors. */
enum { VH_MOVED_KEYS = 8 };

/* Each move takes the bits of a key under `mask`, and rotates them left. */
typedef struct vh_bit_moves {
    uint64_t *keys;
    int64_t key_count;
    int count;
    uint64_t masks[64];
    uint8_t rotations[64];
} vh_bit_moves;

VH_INLINE void vh_item_move_bits(const vh_bit_moves *moves, int64_t item) {
    uint64_t *keys = moves->keys + item * VH_MOVED_KEYS, own[VH_MOVED_KEYS],
             moved[VH_MOVED_KEYS] = {0};
    const int64_t count = moves->key_count - item * VH_MOVED_KEYS;
    for (int at = 0; at < VH_MOVED_KEYS; at++)
        own[at] = at < count ? keys[at] : 0;
    for (int move = 0; move < moves->count; move++) {
        const uint64_t left = moves->rotations[move], right = (64 - left) % 64;
        VH_VECTOR_LOOP
        for (int at = 0; at < VH_MOVED_KEYS; at++)
            moved[at] |=
                (own[at] & moves->masks[move]) << left | (own[at] & moves->masks[move]) >> right;
    }
    for (int at = 0; at < VH_MOVED_KEYS; at++)
        if (at < count)
            keys[at] = moved[at];
}

#endif
