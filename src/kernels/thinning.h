/* The CPU and CUDA share this code, which thins a mask in the order of its voxels' depths.
 *
 * Pass p marks the simple voxels with a depth of at most p, except for the ends of lines that are
 * kept. It then takes one subfield after another, and removes the marked voxels that are still
 * simple and have not become ends. Those of a subfield are no neighbours, so their order does not
 * matter. A pass looks only at the bricks in which something can have changed. */
#ifndef VH_KERNELS_THINNING_H
#define VH_KERNELS_THINNING_H

#include "core/memory.h"
#include "kernels/atomics.h"
#include "kernels/bricks.h"

#include <math.h>

/* Depths are in units of a third of the finest spacing. So this is also the least depth, and the
 * number of the first pass. Coarser passes leave a tube's line over a voxel from its axis. */
enum { VH_PASSES_PER_VOXEL = 3 };

typedef struct vh_thinning {
    vh_bits bits;
    const float *depths; /* for each voxel of `bits` */
    double steps[3];     /* the spacings in the unit of the depths, in whole quarters */
    double stub;         /* a shorter line is roughness of the surface */
    /* Across thick slices, the depth along a ridge varies by about so many levels. An end waits
     * that long for its line to appear, and may be that much shallower than its neighbour. */
    int slack;
    int subfields[VH_SUBFIELDS]; /* in the order of their turns */
} vh_thinning;

/* A level is a depth that is rounded up, and so the first pass in which its voxel may go. */
typedef struct __attribute__((aligned(16))) vh_levels {
    uint16_t of_bit[64];
} vh_levels;

typedef struct vh_marks {
    uint64_t voxels, ends; /* the second are those of the first that were ends when marked */
} vh_marks;

#define VH_NEVER_DUE UINT32_MAX

typedef struct vh_thinning_work {
    vh_thinning given;
    vh_bricks bricks;
    uint64_t *kept;    /* the ends that stay for good, laid out as the bricks' words */
    vh_levels *levels; /* for each of those words that has a voxel at the start */
    uint32_t *due;     /* for each brick: the next pass that has to look at it */
    uint32_t *list;    /* the bricks of this pass, in any order */
    vh_marks *marks;   /* for each subfield, room for a list of all bricks */
    uint32_t pass;
} vh_thinning_work;

enum {
    VH_BRICK_BYTES = VH_SUBFIELDS * (2 * sizeof(uint64_t) + sizeof(vh_levels) + sizeof(vh_marks)) +
                     2 * sizeof(uint32_t) + 1
};

static inline vh_status vh_start_thinning(vh_context *context, vh_memory memory,
                                          const vh_thinning *given, vh_thinning_work *work) {
    work->given = *given;
    work->bricks = vh_bricks_for(given->bits.nx, given->bits.ny, given->bits.nz);
    work->pass = VH_PASSES_PER_VOXEL;
    const size_t count = work->bricks.count, words = VH_SUBFIELDS * count;
    if (count > UINT32_MAX)
        return vh_fail(context, VH_ERROR_DATA, "the mask is too large to thin; `crop` it first");
    VH_TRY(vh_scratch(context, memory, words * sizeof(uint64_t), &work->bricks.words));
    VH_TRY(vh_scratch(context, memory, count, &work->bricks.faces));
    VH_TRY(vh_scratch(context, memory, words * sizeof *work->kept, &work->kept));
    VH_TRY(vh_scratch(context, memory, words * sizeof *work->levels, &work->levels));
    VH_TRY(vh_scratch(context, memory, count * sizeof *work->due, &work->due));
    VH_TRY(vh_scratch(context, memory, count * sizeof *work->list, &work->list));
    return vh_scratch(context, memory, words * sizeof *work->marks, &work->marks);
}

VH_INLINE void vh_start_brick(const vh_thinning_work *work, int64_t brick) {
    const bool is_used = vh_fill_brick(&work->bricks, &work->given.bits, brick);
    work->due[brick] = is_used ? work->pass : VH_NEVER_DUE;
}

/* This follows vh_start_brick. */
VH_INLINE void vh_start_word(const vh_thinning_work *work, int64_t word) {
    work->kept[word] = 0;
    const uint64_t voxels = work->bricks.words[word];
    if (!voxels)
        return;
    const vh_bits *bits = &work->given.bits;
    int64_t at[3];
    vh_place_of_brick(&work->bricks, word / VH_SUBFIELDS, at);
    for (int axis = 0; axis < 3; axis++)
        at[axis] = VH_BRICK_SIDE * at[axis] + (word >> axis & 1);
    const float *first = work->given.depths + at[0] + bits->nx * (at[1] + bits->ny * at[2]);
    float depths[64];
    VH_UNROLLED
    for (int row = 0; row < 16; row++) {
        VH_UNROLLED
        for (int x = 0; x < 4; x++)
            depths[4 * row + x] = voxels >> (4 * row + x) & 1
                                      ? first[2 * (x + bits->nx * (row % 4 + row / 4 * bits->ny))]
                                      : 0;
    }
    vh_levels *levels = &work->levels[word];
    for (int bit = 0; bit < 64; bit++) {
        const int32_t level = (int32_t)depths[bit] + ((float)(int32_t)depths[bit] < depths[bit]);
        levels->of_bit[bit] = (uint16_t)(level < UINT16_MAX ? level : UINT16_MAX);
    }
}

VH_INLINE int vh_level_of(const vh_thinning_work *work, vh_brick_voxel voxel) {
    return work->levels[VH_SUBFIELDS * voxel.brick + voxel.subfield].of_bit[voxel.bit];
}

/* A line of so many steps is long enough, however deep it lies. */
enum { VH_LEAST_LINE_STEPS = 3, VH_MOST_LINE_STEPS = 64 };

/* Follows the line from an end, and returns whether it is long enough to keep. What is thicker has
 * larger bumps, so half the end's depth is added to the length that it needs. */
VH_INLINE bool vh_keeps_end(const vh_thinning_work *work, vh_brick_voxel voxel) {
    const vh_thinning *given = &work->given;
    const bool is_in_input = work->pass == VH_PASSES_PER_VOXEL;
    const double level = vh_level_of(work, voxel), needed = given->stub + level / 2;
    int offset[3] = {0, 0, 0}, back = VH_CUBE_CENTRE;
    for (int steps = 1; steps <= VH_MOST_LINE_STEPS; steps++) {
        uint64_t cube[VH_CUBE];
        vh_read_cube(&work->bricks, voxel.brick, voxel.subfield, cube);
        const uint32_t ways = vh_neighbours_of_bit(cube, voxel.bit) & ~(1U << back);
        if (VH_POPCOUNT(ways) != 1) /* A short line is kept only if it came without a branch. */
            return !ways && is_in_input;
        const int way = VH_LOWEST_BIT(ways);
        double square = 0;
        back = 0;
        for (int axis = 0; axis < 3; axis++) {
            const int outward = vh_cube_offset(way, axis);
            const int by = voxel.subfield >> axis & 1 ? outward : -outward;
            vh_move_voxel(&work->bricks, &voxel, axis, by);
            /* A move changes the parity, so the way back is mirrored twice. */
            back += (outward + 1) * vh_cube_stride(axis);
            offset[axis] += by;
            const double along = offset[axis] * given->steps[axis];
            square += along * along;
        }
        /* An end that is shallower than its neighbour lies beside the ridge. */
        if (steps == 1 && !is_in_input && vh_level_of(work, voxel) > level + given->slack)
            return false;
        if (steps >= VH_LEAST_LINE_STEPS && square >= needed * needed)
            break;
    }
    return true;
}

/* Returns the bits of a word whose level the pass has reached. The brick is due at the next. */
VH_INLINE uint64_t vh_reached_bits(const vh_thinning_work *work, int64_t word) {
    const vh_levels *levels = &work->levels[word];
    const uint16_t reached = (uint16_t)(work->pass < UINT16_MAX ? work->pass : UINT16_MAX);
    uint16_t next = UINT16_MAX;
    uint8_t flags[64];
    for (int bit = 0; bit < 64; bit++) {
        flags[bit] = levels->of_bit[bit] <= reached;
        const uint16_t waiting = (uint16_t)(levels->of_bit[bit] | -flags[bit]);
        next = waiting < next ? waiting : next;
    }
    uint64_t bits = 0;
    VH_UNROLLED
    for (int first = 0; first < 64; first += 8) {
        uint64_t eight;
        memcpy(&eight, flags + first, sizeof eight);
        bits |= eight * 0x0102040810204080 >> 56 << first; /* The product gathers the flags. */
    }
    if (~bits)
        vh_atomic_lower32(&work->due[word / VH_SUBFIELDS], next);
    return bits;
}

VH_INLINE vh_marks vh_find_marks(const vh_thinning_work *work, int64_t brick, int subfield) {
    const int64_t word = VH_SUBFIELDS * brick + subfield;
    vh_marks marks = {work->bricks.words[word] & ~work->kept[word], 0};
    if (marks.voxels)
        marks.voxels &= vh_reached_bits(work, word);
    if (!marks.voxels)
        return marks;
    uint64_t cube[VH_CUBE];
    vh_read_cube(&work->bricks, brick, subfield, cube);
    marks.voxels &= vh_simple_points(cube);
    const uint64_t ends = vh_tally_is_one(vh_tally_neighbours(cube));
    for (uint64_t left = marks.voxels & ends; left; left &= left - 1) {
        const vh_brick_voxel end = {brick, subfield, VH_LOWEST_BIT(left)};
        const uint32_t judged = vh_level_of(work, end) + work->given.slack;
        const bool waits = work->pass > VH_PASSES_PER_VOXEL && work->pass < judged;
        if (waits)
            vh_atomic_lower32(&work->due[brick], judged);
        else if (vh_keeps_end(work, end))
            work->kept[word] |= UINT64_C(1) << end.bit;
        else
            continue;
        marks.voxels &= ~(UINT64_C(1) << end.bit);
    }
    marks.ends = marks.voxels & ends;
    return marks;
}

/* The bricks' words stay as they are while any is marked. */
VH_INLINE void vh_mark_word(const vh_thinning_work *work, int64_t listed, int subfield) {
    work->marks[subfield * work->bricks.count + listed] =
        vh_find_marks(work, work->list[listed], subfield);
}

/* This changes only its own word, and reads no other of the same subfield. */
VH_INLINE void vh_peel_word(const vh_thinning_work *work, int64_t listed, int subfield) {
    const vh_marks marks = work->marks[subfield * work->bricks.count + listed];
    if (!marks.voxels)
        return;
    const int64_t brick = work->list[listed];
    uint64_t cube[VH_CUBE];
    vh_read_cube(&work->bricks, brick, subfield, cube);
    const uint64_t removed =
        marks.voxels & vh_simple_points(cube) & (marks.ends | vh_tally_neighbours(cube).several);
    work->bricks.words[VH_SUBFIELDS * brick + subfield] = cube[VH_CUBE_CENTRE] & ~removed;
    VH_UNROLLED
    for (int axes = 0; axes < 8; axes++) {
        uint64_t touching = removed;
        int64_t neighbour = brick;
        VH_UNROLLED
        for (int axis = 0; axis < 3; axis++)
            if (axes >> axis & 1) {
                touching &= vh_word_side(axis, subfield >> axis & 1);
                neighbour += vh_outward_step(&work->bricks, brick, subfield, axis);
            }
        if (touching)
            vh_atomic_lower32(&work->due[neighbour], work->pass + 1);
    }
}

#endif
