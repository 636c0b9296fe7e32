/* These item functions are the first half of a watershed. Each voxel takes its least edge, which
 * joins it to a seed or to a basin. kernels/spanning_forest.h then joins the basins.
 *
 * They work on a copy of the flooded box with a closed border, so a neighbour is one addition away.
 * An item is a group of VH_GROUP voxels in a row. */
#ifndef VH_KERNELS_BASINS_H
#define VH_KERNELS_BASINS_H

#include "kernels/atomics.h"
#include "kernels/plateaus.h"

enum { VH_GROUP = 8, VH_NO_LABEL = ~0 };

typedef struct vh_basins {
    vh_volume image, seeds; /* if `seeds.data` is NULL, the greatest values are flooded first */
    vh_bits open;           /* the voxels to flood */
    vh_box box;             /* around them; its first x is a multiple of VH_GROUP */

    int32_t row_groups, slice_rows; /* of the copy, with their borders */
    int32_t guard_groups;           /* closed ones before the box, and after it */
    int32_t strides[3];             /* 0 along an axis of one voxel */

    int32_t *heights; /* keys; the greatest one for a closed voxel */
    /* A negative link is ~label, and a closed voxel has VH_NO_LABEL. Any other is the index of a
     * voxel, and in the end the number of a basin. */
    int32_t *links;
    uint16_t *steps;     /* as in kernels/plateaus.h */
    uint8_t *roots;      /* bits of the voxels that link to themselves */
    uint8_t *front;      /* bits of the flat voxels that are one step from an exit */
    uint8_t *waiting;    /* bits of the other flat voxels */
    vh_ranked_bits rank; /* of the roots */
    int32_t *lowest;     /* for each basin, its least height; may be NULL */
} vh_basins;

/* A group's values are aligned, so that CUDA moves them 16 bytes at a time. */
#define VH_GROUP_OF(values) __builtin_assume_aligned((const void *)(values), 16)

/* Returns the index of the group's first voxel, for an item that counts from the box's start. */
VH_INLINE int32_t vh_group_start(const vh_basins *work, int64_t item) {
    return (int32_t)(item + work->guard_groups) * VH_GROUP;
}

/* Here an item counts from the first guard. */
VH_INLINE void vh_item_load_heights(const vh_basins *work, int64_t item) {
    const vh_box *box = &work->box;
    const uint32_t group = (uint32_t)(item - work->guard_groups), row = group / work->row_groups;
    const int64_t x = box->first[0] + (int64_t)(group % work->row_groups) * VH_GROUP;
    const int64_t y = box->first[1] + row % work->slice_rows;
    const int64_t z = box->first[2] + row / work->slice_rows, source_row = z * work->open.ny + y;
    const bool is_inside =
        item >= work->guard_groups && x <= box->last[0] && y <= box->last[1] && z <= box->last[2];
    const unsigned open =
        is_inside ? work->open.words[source_row * work->open.row_words + x / 64] >> x % 64 & 255
                  : 0;
    const int64_t source = source_row * work->open.nx + x;
    int32_t heights[VH_GROUP] = {0}, labels[VH_GROUP] = {0};
    if (open) {
        /* The last group of the image may be short. */
        const int64_t left = vh_voxel_count(&work->image) - source;
        if (left >= VH_GROUP) {
            VH_FOR_TYPE(work->image.type, T, {
                for (int at = 0; at < VH_GROUP; at++)
                    heights[at] = VH_KEY(T, ((const T *)work->image.data)[source + at]);
            });
            if (work->seeds.data)
                VH_FOR_LABEL_TYPE(work->seeds.type, T, {
                    for (int at = 0; at < VH_GROUP; at++)
                        labels[at] = ((const T *)work->seeds.data)[source + at];
                });
        } else {
            VH_UNROLLED
            for (int at = 0; at < VH_GROUP; at++) {
                heights[at] = at < left ? vh_key_at(&work->image, source + at) : 0;
                labels[at] =
                    at < left && work->seeds.data ? vh_label_at(&work->seeds, source + at) : 0;
            }
        }
    }
    const int32_t first = (int32_t)item * VH_GROUP, flip = work->seeds.data ? 0 : ~0;
    const int32_t minus_zero = work->image.type == VH_FLOAT32 ? -1 : 0;
    int32_t links[VH_GROUP];
    VH_VECTOR_LOOP
    for (int at = 0; at < VH_GROUP; at++) {
        const bool is_open = open >> at & 1;
        heights[at] = is_open ? (heights[at] == minus_zero ? 0 : heights[at]) ^ flip : INT32_MAX;
        links[at] = !is_open ? VH_NO_LABEL : labels[at] ? ~labels[at] : first + at;
    }
    memcpy(VH_GROUP_OF(work->heights + first), heights, sizeof heights);
    memcpy(VH_GROUP_OF(work->links + first), links, sizeof links);
}

/* Links each voxel that is no seed to its lowest neighbour, if that is lower. Otherwise the voxel
 * is flat. */
VH_INLINE void vh_item_link_downhill(const vh_basins *work, int64_t item) {
    const int32_t first = vh_group_start(work, item);
    int32_t links[VH_GROUP];
    uint32_t flat = 0;
    VH_VECTOR_LOOP
    for (int at = 0; at < VH_GROUP; at++) {
        const int32_t *height = work->heights + first + at;
        int32_t lowest = *height, move = 0;
        VH_UNROLLED
        for (int side = 0; side < VH_NEIGHBOURS; side++) {
            const int32_t offset = vh_side_offset(work->strides, side), other = height[offset];
            move = other < lowest ? offset : move;
            lowest = other < lowest ? other : lowest;
        }
        const int32_t link = work->links[first + at];
        links[at] = link < 0 ? link : link + move;
        flat |= (uint32_t)(links[at] == first + at) << at;
    }
    memcpy(VH_GROUP_OF(work->links + first), links, sizeof links);
    work->roots[first / VH_GROUP] = (uint8_t)flat;
}

/* Finds the flat voxels beside an exit: an open voxel of the same height that is not flat. */
VH_INLINE void vh_item_find_exits(const vh_basins *work, int64_t item) {
    const int32_t first = vh_group_start(work, item);
    const uint32_t flat = work->roots[first / VH_GROUP];
    uint32_t front = 0;
    uint16_t steps[VH_GROUP];
    VH_VECTOR_LOOP
    for (int at = 0; at < VH_GROUP; at++)
        steps[at] = flat >> at & 1 ? VH_UNREACHED : 0;
    memcpy(VH_GROUP_OF(work->steps + first), steps, sizeof steps);
    if (flat) {
        VH_VECTOR_LOOP
        for (int at = 0; at < VH_GROUP; at++) {
            const int32_t voxel = first + at;
            uint32_t has_exit = 0;
            VH_UNROLLED
            for (int side = 0; side < VH_NEIGHBOURS; side++) {
                const int32_t other = voxel + vh_side_offset(work->strides, side);
                has_exit |= (work->heights[other] == work->heights[voxel]) &
                            (work->links[other] != other) & (work->links[other] != VH_NO_LABEL);
            }
            front |= has_exit << at;
        }
    }
    work->front[first / VH_GROUP] = (uint8_t)(flat & front);
    work->waiting[first / VH_GROUP] = (uint8_t)(flat & ~front);
}

/* Links each flat voxel to the first neighbour of its height with the fewest steps, unless that has
 * as many and comes later. Those that are left are the roots of the basins. */
VH_INLINE void vh_item_link_flat(const vh_basins *work, int64_t item) {
    const int32_t first = vh_group_start(work, item);
    uint32_t roots = 0;
    for (uint32_t flat = work->roots[first / VH_GROUP]; flat; flat &= flat - 1) {
        const int at = VH_LOWEST_BIT(flat);
        const int32_t voxel = first + at;
        int32_t fewest = work->steps[voxel] + 1, move = 0;
        VH_UNROLLED
        for (int side = 0; side < VH_NEIGHBOURS; side++) {
            const int32_t offset = vh_side_offset(work->strides, side), other = voxel + offset;
            if (offset && work->heights[other] == work->heights[voxel] &&
                (work->heights[voxel] < INT32_MAX ||
                 VH_ATOMIC_LOAD(&work->links[other]) != VH_NO_LABEL) &&
                work->steps[other] < fewest) {
                fewest = work->steps[other];
                move = offset;
            }
        }
        const bool is_root = move == 0 || (move > 0 && fewest == work->steps[voxel]);
        VH_ATOMIC_STORE(&work->links[voxel], is_root ? voxel : voxel + move);
        roots |= (uint32_t)is_root << at;
    }
    work->roots[first / VH_GROUP] = (uint8_t)roots;
}

/* Replaces the links to roots by the numbers of their basins. */
VH_INLINE void vh_item_number_basins(const vh_basins *work, int64_t item) {
    const int32_t first = vh_group_start(work, item);
    int32_t links[VH_GROUP];
    memcpy(links, VH_GROUP_OF(work->links + first), sizeof links);
    VH_UNROLLED
    for (int at = 0; at < VH_GROUP; at++) {
        const int32_t root = links[at] < 0 ? 0 : links[at];
        const int32_t basin = (int32_t)vh_rank_of_bit(&work->rank, root >> 6, root & 63);
        links[at] = links[at] < 0 ? links[at] : basin;
        if (work->lowest && root == first + at)
            work->lowest[basin] = work->heights[root];
    }
    memcpy(VH_GROUP_OF(work->links + first), links, sizeof links);
}

#endif
