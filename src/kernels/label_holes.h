/* These item functions (kernels/items.h) find the holes of all labels at once.
 *
 * The runs are sorted by label, and then by position. Between two runs of a label in one row lies a
 * gap, and whatever else lacks that label reaches the end of its row. So a hole is a component of
 * gaps that touches neither such a part nor a face of the image. */
#ifndef VH_KERNELS_LABEL_HOLES_H
#define VH_KERNELS_LABEL_HOLES_H

#include "kernels/label_runs.h"
#include "kernels/points.h"

/* A gap has the number of the sorted run that follows it. */
enum { VH_OUTSIDE_GAP = 0 };

typedef struct vh_label_holes {
    /* Here `numbers` holds the parents of the gaps. The runs' x is the image's `run_axis`, and the
     * other way round. */
    vh_label_runs runs;
    int run_axis;
    unsigned faces;
    int64_t *firsts;  /* for each run: the index of its first voxel; then the number of voxels */
    uint64_t *keys;   /* each has a label above a run's 32 bits */
    uint64_t *claims; /* for each run: how many labels have it in a hole */
    uint64_t *totals; /* the points that are needed, and that are listed; both start as 0 */

    vh_volume out;
    vh_bits contested; /* the voxels in holes of several labels; it starts as 0 */
    vh_points points;  /* one on each such voxel for each of those labels */
} vh_label_holes;

VH_INLINE void vh_item_locate_runs(const vh_label_holes *holes, int64_t word) {
    const vh_label_runs *runs = &holes->runs;
    const vh_word_place at = vh_place_of_word(&runs->starts.bits, word);
    uint32_t run = runs->starts.before[word];
    for (uint64_t left = runs->starts.bits.words[word]; left; left &= left - 1, run++) {
        holes->firsts[run] = at.voxel + VH_LOWEST_BIT(left);
        holes->keys[run] = (uint64_t)runs->labels[run] << 32 | run;
        holes->claims[run] = 0;
    }
    if (word == 0)
        holes->firsts[runs->starts.count] = vh_voxel_count(&runs->volume);
}

typedef struct vh_gap {
    uint32_t first_run, end_run; /* equal if there is no gap before that sorted run */
    int64_t row;
    uint64_t label;
} vh_gap;

VH_INLINE vh_gap vh_gap_before(const vh_label_holes *holes, int64_t index) {
    const uint64_t key = holes->keys[index], label = key >> 32;
    const int64_t nx = holes->runs.volume.nx, row = vh_quotient(holes->firsts[(uint32_t)key], nx);
    const uint64_t earlier = index > 0 ? holes->keys[index - 1] : 0;
    const bool exists =
        label && earlier >> 32 == label && holes->firsts[(uint32_t)earlier] >= row * nx;
    const vh_gap gap = {exists ? (uint32_t)earlier + 1 : (uint32_t)key, (uint32_t)key, row, label};
    return gap;
}

/* Joins a gap to everything that lacks its label from x to before `end_x` in another row. */
VH_INLINE void vh_unite_along_row(const vh_label_holes *holes, uint32_t gap, uint64_t label,
                                  int64_t row, int64_t x, int64_t end_x) {
    const vh_label_runs *runs = &holes->runs;
    const uint32_t run =
        vh_label_run_at(runs, row * runs->starts.bits.row_words + x / 64, (int)(x % 64));
    const int64_t count = runs->starts.count, row_start = row * runs->volume.nx;
    for (int64_t index = vh_first_key_from(holes->keys, count, label << 32 | run); x < end_x;
         index++) {
        const bool is_own = index < count && holes->keys[index] >> 32 == label;
        const int64_t *first = is_own ? &holes->firsts[(uint32_t)holes->keys[index]] : NULL;
        if (!is_own || first[0] > row_start + x) {
            const vh_gap none = {0, 0, 0, 0}, other = is_own ? vh_gap_before(holes, index) : none;
            vh_unite(runs->numbers, gap,
                     other.first_run < other.end_run ? (uint32_t)index : (uint32_t)VH_OUTSIDE_GAP);
        }
        x = is_own ? first[1] - row_start : end_x;
    }
}

VH_INLINE void vh_item_unite_gaps(const vh_label_holes *holes, int64_t index) {
    const vh_gap gap = vh_gap_before(holes, index);
    if (gap.first_run == gap.end_run)
        return;
    const vh_volume *size = &holes->runs.volume;
    const vh_connectivity connectivity = holes->runs.connectivity;
    const int64_t z = vh_quotient(gap.row, size->ny), y = gap.row - z * size->ny;
    if (vh_faces_word(&holes->runs.starts.bits, holes->faces & ~VH_FACES(0), 0, y, z)) {
        vh_unite(holes->runs.numbers, (uint32_t)index, VH_OUTSIDE_GAP);
        return;
    }
    /* An axis with no faces is flat, or lies across the slices. */
    const int reach_y = (holes->faces & VH_FACES(1)) != 0,
              reach_z = (holes->faces & VH_FACES(2)) != 0;
    const int64_t x = holes->firsts[gap.first_run] - gap.row * size->nx;
    const int64_t end_x = holes->firsts[gap.end_run] - gap.row * size->nx;
    for (int dz = -reach_z; dz <= reach_z; dz++) {
        for (int dy = -reach_y; dy <= reach_y; dy++) {
            const int axes = (dy != 0) + (dz != 0), diagonal = connectivity.max_axes > axes;
            if (axes > 0 && axes <= connectivity.max_axes)
                vh_unite_along_row(holes, (uint32_t)index, gap.label, gap.row + dz * size->ny + dy,
                                   x - diagonal, end_x + diagonal);
        }
    }
}

/* Returns a gap with no runs unless it is part of a hole. */
VH_INLINE vh_gap vh_hole_before(const vh_label_holes *holes, int64_t index) {
    vh_gap gap = vh_gap_before(holes, index);
    if (gap.first_run < gap.end_run &&
        vh_find_root(holes->runs.numbers, (uint32_t)index, true) == VH_OUTSIDE_GAP)
        gap.end_run = gap.first_run;
    return gap;
}

/* The second claim to a run also counts the points of the first. */
VH_INLINE void vh_item_claim_holes(const vh_label_holes *holes, int64_t index) {
    const vh_gap gap = vh_hole_before(holes, index);
    for (uint32_t run = gap.first_run; run < gap.end_run; run++) {
        const uint64_t earlier =
            holes->runs.labels[run] ? 0 : VH_ATOMIC_ADD(&holes->claims[run], 1);
        if (earlier > 0)
            VH_ATOMIC_ADD(&holes->totals[0], (holes->firsts[run + 1] - holes->firsts[run])
                                                 << (earlier == 1));
    }
}

/* `point` is where a contested voxel is to be listed, and otherwise NULL. */
VH_INLINE void vh_fill_voxel(const vh_label_holes *holes, uint64_t label, int64_t along, int64_t y,
                             int64_t z, uint64_t *point) {
    const int64_t x = holes->run_axis == 0 ? along : holes->run_axis == 1 ? y : z;
    y = holes->run_axis == 1 ? along : y;
    z = holes->run_axis == 2 ? along : z;
    const int64_t row = z * holes->out.ny + y;
    if (!point) {
        vh_set_label(&holes->out, row * holes->out.nx + x, (int32_t)label);
        return;
    }
    *point = vh_point_key(&holes->points, label, x, y, z);
    vh_atomic_or(&holes->contested.words[row * holes->contested.row_words + x / 64], UINT64_C(1)
                                                                                         << x % 64);
}

VH_INLINE void vh_item_fill_holes(const vh_label_holes *holes, int64_t index) {
    const vh_gap gap = vh_hole_before(holes, index);
    const vh_volume *size = &holes->runs.volume;
    for (uint32_t run = gap.first_run; run < gap.end_run; run++) {
        if (holes->runs.labels[run])
            continue;
        const int64_t z = vh_quotient(gap.row, size->ny),
                      x = holes->firsts[run] - gap.row * size->nx;
        const int64_t length = holes->firsts[run + 1] - holes->firsts[run];
        uint64_t *points = holes->claims[run] > 1
                               ? holes->points.keys + VH_ATOMIC_ADD(&holes->totals[1], length)
                               : NULL;
        for (int64_t at = 0; at < length; at++)
            vh_fill_voxel(holes, gap.label, x + at, gap.row - z * size->ny, z,
                          points ? points + at : NULL);
    }
}

#endif
