/* These item functions (kernels/items.h) measure the lines of a thin mask. A voxel with one or two
 * neighbours is on a line, and one with more belongs to a junction. A sum of the voxels' steps
 * would be up to 15% too long, so the length is that of a polyline through locally averaged
 * positions. */
#ifndef VH_KERNELS_LINE_MEASURES_H
#define VH_KERNELS_LINE_MEASURES_H

#include "kernels/atomics.h"
#include "kernels/logic.h"
#include "kernels/simple_points.h"

#include <math.h>

enum { VH_LINE_LENGTH, VH_LINE_ENDS, VH_LINE_TOTALS };

/* Lengths are whole numbers, in a unit that makes the coarsest spacing this long. */
enum { VH_LINE_UNITS = 1 << 20 };

/* A way leads to one of a voxel's neighbours. */
typedef struct vh_way {
    int64_t step; /* between their places, which are 64 * word + bit */
    int32_t length;
    int8_t offset[3]; /* in the caller's index order, so that the order in memory changes no bit */
} vh_way;

typedef struct vh_line_measures {
    vh_bits skeleton; /* unset at both ends of each axis that is longer than one voxel */
    vh_bits lines;    /* receives the voxels that are on lines */
    uint64_t *totals; /* VH_LINE_TOTALS of them, which start as 0 */
    uint32_t open;    /* a bit for each way that stays in the image; the others have no step */
    vh_way ways[VH_CUBE];
    double products[3][3]; /* of the steps along the axes, in index order */
    int32_t shortest;      /* of the open ways */
} vh_line_measures;

VH_INLINE int64_t vh_line_length(const vh_line_measures *work, const double offset[3]) {
    double square = 0;
    for (int a = 0; a < 3; a++)
        square += offset[a] * (work->products[a][0] * offset[0] + work->products[a][1] * offset[1] +
                               work->products[a][2] * offset[2]);
    return square > 0 ? (int64_t)(sqrt(square) + 0.5) : 0;
}

/* Returns a bit for each way from a set voxel to another. */
VH_INLINE uint32_t vh_ways_from(const vh_line_measures *work, int64_t place) {
    const int skipped = work->skeleton.nx == 1; /* Nothing lies before the first row. */
    const int64_t first = place - 1 + skipped;
    const uint8_t *bytes = (const uint8_t *)work->skeleton.words;
    uint32_t ways = 0;
    VH_UNROLLED
    for (int row = 0; row < 9; row++) {
        const uint8_t *at = bytes + (work->ways[3 * row + 1].step >> 3);
        const uint32_t both = at[first >> 3] | (uint32_t)at[(place + 1) >> 3] << 8;
        ways |= (both >> (first & 7) & 7) << 3 * row;
    }
    return ways << skipped & work->open;
}

VH_INLINE bool vh_is_one_way(uint32_t ways) {
    return ways && !(ways & (ways - 1));
}

/* The weights of the average fall to 0 at this distance along the line. A shorter one leaves some
 * of the steps, and a longer one cuts the bends. */
enum { VH_AVERAGED_REACH = VH_LINE_UNITS / 4 * 11, VH_MOST_AVERAGED_STEPS = 16 };

/* A trail is the line on one side of a step, as far as it has been followed. */
typedef struct vh_trail {
    int64_t place;
    uint32_t onward; /* the ways from there */
    int count;
    uint8_t ways[VH_MOST_AVERAGED_STEPS + 1]; /* The first is the step itself. */
} vh_trail;

VH_INLINE void vh_start_trail(vh_trail *trail, int64_t place, uint32_t neighbours, int way) {
    trail->place = place;
    trail->onward = neighbours & ~(1U << (VH_CUBE - 1 - way));
    trail->count = 1;
    trail->ways[0] = (uint8_t)way;
}

/* Returns one of a trail's ways, or NULL beyond an end or a junction. Ask for them in order. */
VH_INLINE const vh_way *vh_trail_way(const vh_line_measures *work, vh_trail *trail, int index) {
    if (index == trail->count) {
        if (index > 1)
            trail->onward =
                vh_ways_from(work, trail->place) & ~(1U << (VH_CUBE - 1 - trail->ways[index - 1]));
        if (!vh_is_one_way(trail->onward))
            return NULL;
        trail->ways[trail->count++] = (uint8_t)VH_LOWEST_BIT(trail->onward);
        trail->place += work->ways[trail->ways[index]].step;
    }
    return &work->ways[trail->ways[index]];
}

/* Gives the shift from the voxel at which `own` starts to the weighted mean of those around it. It
 * takes as many from each side, so an end stays where it is. */
VH_INLINE void vh_shift_on_line(const vh_line_measures *work, vh_trail *own, vh_trail *other,
                                double shift[3]) {
    int32_t weight = 2 * VH_AVERAGED_REACH, offsets[3] = {0, 0, 0};
    int64_t total = weight, sums[3] = {0, 0, 0};
    for (int index = 0; index < VH_MOST_AVERAGED_STEPS && weight > 2 * work->shortest; index++) {
        const vh_way *a = vh_trail_way(work, own, index + 1), *b = vh_trail_way(work, other, index);
        if (!a || !b || a->length + b->length >= weight)
            break;
        weight -= a->length + b->length;
        total += (int64_t)2 * weight;
        for (int axis = 0; axis < 3; axis++) {
            offsets[axis] += a->offset[axis] + b->offset[axis];
            sums[axis] += (int64_t)weight * offsets[axis];
        }
    }
    const double share = 1 / (double)total;
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = (double)sums[axis] * share;
}

/* Gives the shift from a junction's voxel to the mean of it and its neighbours in the junction. */
VH_INLINE void vh_shift_in_junction(const vh_line_measures *work, int64_t place, uint32_t ways,
                                    double shift[3]) {
    int count = 1, sums[3] = {0, 0, 0};
    for (; ways; ways &= ways - 1) {
        const vh_way *way = &work->ways[VH_LOWEST_BIT(ways)];
        if (VH_POPCOUNT(vh_ways_from(work, place + way->step)) <= 2)
            continue;
        count++;
        for (int axis = 0; axis < 3; axis++)
            sums[axis] += way->offset[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = (double)sums[axis] / count;
}

/* Returns the length from a voxel on a line to its later neighbours there, and to junctions. */
VH_INLINE int64_t vh_length_from(const vh_line_measures *work, int64_t place) {
    const uint32_t ways = vh_ways_from(work, place);
    int64_t length = 0;
    for (uint32_t left = ways; left; left &= left - 1) {
        const int way = VH_LOWEST_BIT(left);
        const int64_t next = place + work->ways[way].step;
        const bool to_line = work->lines.words[next >> 6] >> (next & 63) & 1;
        if (to_line && way < VH_CUBE_CENTRE)
            continue;
        const uint32_t onward = vh_ways_from(work, next);
        vh_trail behind, ahead;
        vh_start_trail(&behind, place, ways, VH_CUBE - 1 - way);
        vh_start_trail(&ahead, next, onward, way);
        double from[3], to[3];
        vh_shift_on_line(work, &behind, &ahead, from);
        if (to_line)
            vh_shift_on_line(work, &ahead, &behind, to);
        else
            vh_shift_in_junction(work, next, onward, to);
        for (int axis = 0; axis < 3; axis++)
            to[axis] = to[axis] - from[axis] + work->ways[way].offset[axis];
        length += vh_line_length(work, to);
    }
    return length;
}

VH_INLINE void vh_item_find_lines(const vh_line_measures *work, int64_t word) {
    const uint64_t voxels = work->skeleton.words[word];
    work->lines.words[word] = 0;
    if (!voxels)
        return;
    const vh_word_place at = vh_place_of_word(&work->skeleton, word);
    uint64_t cube[VH_CUBE];
    VH_UNROLLED
    for (int way = 0; way < VH_CUBE; way++)
        cube[way] = vh_word_from(&work->skeleton, at.x + vh_cube_offset(way, 0),
                                 at.y + vh_cube_offset(way, 1), at.z + vh_cube_offset(way, 2));
    const vh_tally neighbours = vh_tally_neighbours(cube);
    work->lines.words[word] = voxels & neighbours.any & ~neighbours.over_two;
    const uint64_t ends = VH_POPCOUNT(voxels & vh_tally_is_one(neighbours));
    if (ends)
        VH_ATOMIC_ADD(&work->totals[VH_LINE_ENDS], ends);
}

VH_INLINE void vh_item_measure_lines(const vh_line_measures *work, int64_t word) {
    uint64_t length = 0;
    for (uint64_t left = work->lines.words[word]; left; left &= left - 1)
        length += vh_length_from(work, 64 * word + VH_LOWEST_BIT(left));
    if (length)
        VH_ATOMIC_ADD(&work->totals[VH_LINE_LENGTH], length);
}

#endif
