/* The CPU and CUDA share these operations on bit masks, which compute one word at a time. */
#ifndef VH_KERNELS_LOGIC_H
#define VH_KERNELS_LOGIC_H

#include "core/volume.h"

/* These bits name the image's six faces. */
#define VH_FACE(axis, at_end) (1U << (2 * (axis) + (at_end)))
#define VH_FACES(axis) (3U << 2 * (axis))

typedef enum vh_logic_kind {
    VH_LOGIC_AND,
    VH_LOGIC_OR,
    VH_LOGIC_SUBTRACT,
    VH_LOGIC_INVERT,
    VH_LOGIC_EMPTY,
    VH_LOGIC_SURFACE,   /* the voxels of a that are on `faces` or have an unset 6-neighbour */
    VH_LOGIC_CROP,      /* the box of a that begins at `origin`, unset where it lies beyond a */
    VH_LOGIC_TRANSPOSE, /* a, with x and y exchanged */
    VH_LOGIC_LAST = VH_LOGIC_TRANSPOSE
} vh_logic_kind;

/* The output may be a or b, except for a surface, a crop or a transpose. */
typedef struct vh_logic {
    vh_logic_kind kind;
    vh_bits a, b;
    unsigned faces;
    int64_t origin[3];
} vh_logic;

VH_INLINE uint64_t vh_faces_word(const vh_bits *bits, unsigned faces, int64_t word, int64_t y,
                                 int64_t z) {
    const uint64_t real = vh_real_bits(bits, word);
    const unsigned row_lies_on =
        (y == 0 ? VH_FACE(1, 0) : 0) | (y == bits->ny - 1 ? VH_FACE(1, 1) : 0) |
        (z == 0 ? VH_FACE(2, 0) : 0) | (z == bits->nz - 1 ? VH_FACE(2, 1) : 0);
    if (faces & row_lies_on)
        return real;
    return (faces & VH_FACE(0, 0) && word == 0 ? 1 : 0) |
           (faces & VH_FACE(0, 1) && word == bits->row_words - 1 ? real ^ real >> 1 : 0);
}

/* Returns the voxels with an unset neighbour inside the image. */
VH_INLINE uint64_t vh_exposed_word(const vh_bits *bits, int64_t word, int64_t y, int64_t z) {
    const int64_t row = bits->row_words, plane = row * bits->ny;
    const uint64_t *at = bits->words + z * plane + y * row + word;
    const uint64_t unset = ~at[0] & vh_real_bits(bits, word);
    return unset << 1 | unset >> 1 | (word > 0 ? ~at[-1] >> 63 : 0) |
           (word + 1 < row ? ~at[1] << 63 : 0) | (y > 0 ? ~at[-row] : 0) |
           (y + 1 < bits->ny ? ~at[row] : 0) | (z > 0 ? ~at[-plane] : 0) |
           (z + 1 < bits->nz ? ~at[plane] : 0);
}

/* Returns the 64 bits that begin at (x, y, z). Bits outside the mask are 0. */
VH_INLINE uint64_t vh_word_from(const vh_bits *bits, int64_t x, int64_t y, int64_t z) {
    if (y < 0 || y >= bits->ny || z < 0 || z >= bits->nz)
        return 0;
    const uint64_t *row = bits->words + (z * bits->ny + y) * bits->row_words;
    const int64_t word = x >> 6, shift = x & 63;
    const uint64_t low = word >= 0 && word < bits->row_words ? row[word] : 0;
    const uint64_t high = word >= -1 && word + 1 < bits->row_words ? row[word + 1] : 0;
    return low >> shift | high << 1 << (63 - shift);
}

VH_INLINE uint64_t vh_transposed_word(const vh_bits *bits, int64_t word, int64_t y, int64_t z) {
    const uint64_t *column = bits->words + (z * bits->ny + word * 64) * bits->row_words + y / 64;
    uint64_t gathered = 0;
    for (int bit = 0; bit < 64 && word * 64 + bit < bits->ny; bit++)
        gathered |= (column[bit * bits->row_words] >> y % 64 & 1) << bit;
    return gathered;
}

/* Computes out->words[index], which is the given word of row (y, z). */
VH_INLINE uint64_t vh_logic_word(const vh_logic *logic, const vh_bits *out, int64_t index,
                                 int64_t word, int64_t y, int64_t z) {
    switch (logic->kind) {
    case VH_LOGIC_AND:
        return logic->a.words[index] & logic->b.words[index];
    case VH_LOGIC_OR:
        return logic->a.words[index] | logic->b.words[index];
    case VH_LOGIC_SUBTRACT:
        return logic->a.words[index] & ~logic->b.words[index];
    case VH_LOGIC_INVERT:
        return ~logic->a.words[index] & vh_real_bits(out, word);
    case VH_LOGIC_EMPTY:
        return 0;
    case VH_LOGIC_SURFACE:
        return logic->a.words[index] & (vh_faces_word(out, logic->faces, word, y, z) |
                                        vh_exposed_word(&logic->a, word, y, z));
    case VH_LOGIC_CROP:
        return vh_word_from(&logic->a, logic->origin[0] + word * 64, logic->origin[1] + y,
                            logic->origin[2] + z) &
               vh_real_bits(out, word);
    default:
        return vh_transposed_word(&logic->a, word, y, z);
    }
}

#endif
