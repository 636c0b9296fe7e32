/* A bit mask in bricks of 8x8x8 voxels. A brick has a word for each subfield, which is the voxels
 * whose x, y and z have the same parities. So no two voxels of a word are neighbours, and a surface
 * fills the words that it crosses equally well in any direction. */
#ifndef VH_KERNELS_BRICKS_H
#define VH_KERNELS_BRICKS_H

#include "kernels/logic.h"
#include "kernels/simple_points.h"

enum { VH_BRICK_SIDE = 8, VH_SUBFIELDS = 8 };

/* The word 8 * brick + subfield holds 4x4x4 voxels, with x fastest. Bit `axis` of a subfield's
 * number is the parity along that axis. */
typedef struct vh_bricks {
    uint64_t *words;
    uint8_t *faces; /* for each brick: the VH_FACE bits of the sides where it has no neighbour */
    int64_t size[3], count;
} vh_bricks;

VH_INLINE vh_bricks vh_bricks_for(int64_t nx, int64_t ny, int64_t nz) {
    vh_bricks bricks = {NULL, NULL, {(nx + 7) / 8, (ny + 7) / 8, (nz + 7) / 8}, 0};
    bricks.count = bricks.size[0] * bricks.size[1] * bricks.size[2];
    return bricks;
}

VH_INLINE int64_t vh_brick_stride(const vh_bricks *bricks, int axis) {
    return axis == 0 ? 1 : axis == 1 ? bricks->size[0] : bricks->size[0] * bricks->size[1];
}

VH_INLINE void vh_place_of_brick(const vh_bricks *bricks, int64_t brick, int64_t at[3]) {
    const int64_t row = vh_quotient(brick, bricks->size[0]);
    at[2] = vh_quotient(row, bricks->size[1]);
    at[1] = row - at[2] * bricks->size[1];
    at[0] = brick - row * bricks->size[0];
}

typedef struct vh_brick_voxel {
    int64_t brick;
    int subfield, bit;
} vh_brick_voxel;

/* Returns a voxel's index within its brick, along an axis. */
VH_INLINE int vh_index_in_brick(int subfield, int bit, int axis) {
    return (bit >> 2 * axis & 3) * 2 + (subfield >> axis & 1);
}

/* Moves a voxel by -1, 0 or 1 along an axis. */
VH_INLINE void vh_move_voxel(const vh_bricks *bricks, vh_brick_voxel *voxel, int axis, int by) {
    const int index = vh_index_in_brick(voxel->subfield, voxel->bit, axis) + by;
    voxel->brick += (index < 0 ? -1 : index / VH_BRICK_SIDE) * vh_brick_stride(bricks, axis);
    voxel->subfield = (voxel->subfield & ~(1 << axis)) | (index & 1) << axis;
    voxel->bit = (voxel->bit & ~(3 << 2 * axis)) | (index & 6) / 2 << 2 * axis;
}

/* Returns the bits of a word that come first along an axis, or last. */
VH_INLINE uint64_t vh_word_side(int axis, bool last) {
    const uint64_t first = axis == 0 ? 0x1111111111111111 : axis == 1 ? 0x000f000f000f000f : 0xffff;
    return last ? first << (3 << 2 * axis) : first;
}

/* Along an axis, one neighbour of each voxel is at the same bit of another word in the brick. The
 * second is one place further in that word: back for an even subfield, and on for an odd one. This
 * returns the step in bricks to where that leads out of the brick, or 0 at the image's edge. */
VH_INLINE int64_t vh_outward_step(const vh_bricks *bricks, int64_t brick, int subfield, int axis) {
    const int odd = subfield >> axis & 1;
    return bricks->faces[brick] & VH_FACE(axis, odd)
               ? 0
               : (2 * odd - 1) * vh_brick_stride(bricks, axis);
}

/* Returns those second neighbours, from the word in the brick and the one beyond it. */
VH_INLINE uint64_t vh_outward_neighbours(uint64_t within, uint64_t beyond, int axis, bool odd,
                                         bool has_beyond) {
    const int place = 1 << 2 * axis;
    const uint64_t side = vh_word_side(axis, odd), carried = has_beyond ? side : 0;
    return odd ? (within >> place & ~side) | (beyond << 3 * place & carried)
               : (within << place & ~side) | (beyond >> 3 * place & carried);
}

/* Gives the neighbours of a word's voxels. The cube is mirrored along the axes on which the
 * subfield is even, so that the outward neighbour is always at the offset 1. */
VH_INLINE void vh_read_cube(const vh_bricks *bricks, int64_t brick, int subfield,
                            uint64_t cube[VH_CUBE]) {
    int64_t steps[3], places[3][3];
    VH_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        steps[axis] = vh_outward_step(bricks, brick, subfield, axis);
        places[axis][0] = ~subfield & 1 << axis;
        places[axis][1] = subfield & 1 << axis;
        places[axis][2] = places[axis][0] + VH_SUBFIELDS * steps[axis];
    }
    const uint64_t *words = bricks->words + VH_SUBFIELDS * brick;
    VH_UNROLLED
    for (int at = 0; at < VH_CUBE; at++)
        cube[at] = words[places[0][at % 3] + places[1][at / 3 % 3] + places[2][at / 9]];
    VH_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        VH_UNROLLED
        for (int at = 0; at < VH_CUBE; at++)
            if (vh_cube_offset(at, axis) == 1)
                cube[at] = vh_outward_neighbours(cube[at - 2 * vh_cube_stride(axis)], cube[at],
                                                 axis, subfield >> axis & 1, steps[axis] != 0);
    }
}

/* These two turn the even bits of a byte into four bits, and back. */
VH_INLINE uint64_t vh_even_bits(uint64_t bytes) {
    bytes &= 0x5555555555555555;
    bytes = (bytes | bytes >> 1) & 0x3333333333333333;
    return (bytes | bytes >> 2) & 0x0f0f0f0f0f0f0f0f;
}

VH_INLINE uint64_t vh_to_even_bits(uint64_t nibbles) {
    nibbles &= 0x0f0f0f0f0f0f0f0f;
    nibbles = (nibbles | nibbles << 2) & 0x3333333333333333;
    return (nibbles | nibbles << 1) & 0x5555555555555555;
}

/* A brick's row is one byte of a bit mask. */
typedef struct vh_brick_rows {
    uint8_t *first;
    int64_t row_bytes, slice_bytes;
    int64_t rows, slices; /* that the image has from here on */
    unsigned faces;
} vh_brick_rows;

VH_INLINE vh_brick_rows vh_rows_of_brick(const vh_bricks *bricks, const vh_bits *bits,
                                         int64_t brick) {
    int64_t at[3];
    vh_place_of_brick(bricks, brick, at);
    vh_brick_rows rows = {(uint8_t *)bits->words,           8 * bits->row_words,
                          8 * bits->row_words * bits->ny,   bits->ny - VH_BRICK_SIDE * at[1],
                          bits->nz - VH_BRICK_SIDE * at[2], 0};
    rows.first += at[0] + VH_BRICK_SIDE * (at[1] * rows.row_bytes + at[2] * rows.slice_bytes);
    for (int axis = 0; axis < 3; axis++)
        rows.faces |= (at[axis] == 0 ? VH_FACE(axis, 0) : 0) |
                      (at[axis] == bricks->size[axis] - 1 ? VH_FACE(axis, 1) : 0);
    return rows;
}

/* Returns one of the 16 rows that the subfields 2 * pair and 2 * pair + 1 share, or NULL. */
VH_INLINE uint8_t *vh_brick_row(const vh_brick_rows *rows, int pair, int row) {
    const int y = row % 4 * 2 + pair % 2, z = row / 4 * 2 + pair / 2;
    return y < rows->rows && z < rows->slices
               ? rows->first + y * rows->row_bytes + z * rows->slice_bytes
               : NULL;
}

/* Fills a brick from a bit mask, and returns whether it has a set voxel. */
VH_INLINE bool vh_fill_brick(const vh_bricks *bricks, const vh_bits *bits, int64_t brick) {
    const vh_brick_rows rows = vh_rows_of_brick(bricks, bits, brick);
    bricks->faces[brick] = (uint8_t)rows.faces;
    uint64_t any = 0;
    for (int pair = 0; pair < VH_SUBFIELDS / 2; pair++) {
        uint64_t bytes[2] = {0, 0};
        VH_UNROLLED
        for (int row = 0; row < 16; row++) {
            const uint8_t *byte = vh_brick_row(&rows, pair, row);
            bytes[row % 2] |= (uint64_t)(byte ? *byte : 0) << row / 2 * 8;
        }
        for (int odd = 0; odd < 2; odd++)
            bricks->words[VH_SUBFIELDS * brick + 2 * pair + odd] =
                vh_even_bits(bytes[0] >> odd) | vh_even_bits(bytes[1] >> odd) << 4;
        any |= bytes[0] | bytes[1];
    }
    return any != 0;
}

VH_INLINE void vh_write_brick(const vh_bricks *bricks, const vh_bits *bits, int64_t brick) {
    const vh_brick_rows rows = vh_rows_of_brick(bricks, bits, brick);
    for (int pair = 0; pair < VH_SUBFIELDS / 2; pair++) {
        const uint64_t *words = bricks->words + VH_SUBFIELDS * brick + 2 * pair;
        const uint64_t bytes[2] = {vh_to_even_bits(words[0]) | vh_to_even_bits(words[1]) << 1,
                                   vh_to_even_bits(words[0] >> 4) | vh_to_even_bits(words[1] >> 4)
                                                                        << 1};
        VH_UNROLLED
        for (int row = 0; row < 16; row++) {
            uint8_t *byte = vh_brick_row(&rows, pair, row);
            if (byte)
                *byte = (uint8_t)(bytes[row % 2] >> row / 2 * 8);
        }
    }
}

#endif
