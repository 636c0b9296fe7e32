/* Back ends work on single volumes of voxels or of bits. This header is both C11 and CUDA C++. */
#ifndef VH_CORE_VOLUME_H
#define VH_CORE_VOLUME_H

#include "core/context.h"
#include "core/voxel.h"

typedef struct vh_volume {
    void *data;
    vh_type type;
    int64_t nx, ny, nz;
} vh_volume;

VH_INLINE int64_t vh_voxel_count(const vh_volume *volume) {
    return volume->nx * volume->ny * volume->nz;
}

/* This is for code that mixes types, where a loop for each pair of types would be too large. */
VH_INLINE double vh_value_at(const vh_volume *volume, int64_t index) {
    VH_FOR_TYPE(volume->type, T, return ((const T *)volume->data)[index]);
}

VH_INLINE void vh_read_values(const vh_volume *volume, int64_t first, int count, double *values) {
    VH_FOR_TYPE(volume->type, T, {
        const T *from = (const T *)volume->data + first;
        for (int at = 0; at < count; at++)
            values[at] = from[at];
    });
}

VH_INLINE int32_t vh_key_at(const vh_volume *volume, int64_t index) {
    VH_FOR_TYPE(volume->type, T, return VH_KEY(T, ((const T *)volume->data)[index]));
}

/* These two take a volume of any type that holds exact labels. */
VH_INLINE int32_t vh_label_at(const vh_volume *volume, int64_t index) {
    VH_FOR_TYPE(volume->type, T, return (int32_t)((const T *)volume->data)[index]);
}

VH_INLINE void vh_set_label(const vh_volume *volume, int64_t index, int32_t label) {
    VH_FOR_TYPE(volume->type, T, ((T *)volume->data)[index] = (T)label);
}

/* An index map says where each output voxel comes from. Output voxel r takes the input voxel whose
 * index along the input axis from[a] is start[a] + r[a], or start[a] - r[a] if flipped[a]. */
typedef struct vh_index_map {
    int from[3];
    bool flipped[3];
    int64_t start[3];
} vh_index_map;

/* Returns the map that keeps the axes, and begins at the input voxel `start`. */
VH_INLINE vh_index_map vh_shift_map(const int64_t start[3]) {
    const vh_index_map map = {{0, 1, 2}, {false, false, false}, {start[0], start[1], start[2]}};
    return map;
}

/* A box of voxels includes both `first` and `last`. */
typedef struct vh_box {
    int64_t first[3], last[3];
} vh_box;

/* clang-format off */
#define VH_EMPTY_BOX {{INT64_MAX, INT64_MAX, INT64_MAX}, {-1, -1, -1}}
/* clang-format on */

/* Returns the smallest box that holds both. */
VH_INLINE vh_box vh_box_join(vh_box a, vh_box b) {
    for (int axis = 0; axis < 3; axis++) {
        a.first[axis] = b.first[axis] < a.first[axis] ? b.first[axis] : a.first[axis];
        a.last[axis] = b.last[axis] > a.last[axis] ? b.last[axis] : a.last[axis];
    }
    return a;
}

/* A bit mask has one bit for each voxel, least significant first. Each row starts on a new word,
 * and its padding bits are 0. */
typedef struct vh_bits {
    uint64_t *words;
    int64_t nx, ny, nz;
    int64_t row_words;
} vh_bits;

VH_INLINE int64_t vh_bits_word_count(const vh_bits *bits) {
    return bits->row_words * bits->ny * bits->nz;
}

/* Returns the bits of a row's word that are voxels and not padding. */
VH_INLINE uint64_t vh_real_bits(const vh_bits *bits, int64_t word) {
    return word + 1 < bits->row_words ? UINT64_MAX : UINT64_MAX >> (-bits->nx & 63);
}

#ifdef __CUDA_ARCH__
#define VH_POPCOUNT(word) __popcll(word)
#define VH_LOWEST_BIT(word) (__ffsll((long long)(word)) - 1)
#define VH_HIGHEST_BIT(word) (63 - __clzll((long long)(word)))
#else
#define VH_POPCOUNT(word) __builtin_popcountll(word)
#define VH_LOWEST_BIT(word) __builtin_ctzll(word)
#define VH_HIGHEST_BIT(word) (63 - __builtin_clzll(word))
#endif

/* Returns the bits from `first` to `last` that a word has. Either may lie beyond it. */
VH_INLINE uint64_t vh_bits_between(int64_t first, int64_t last) {
    if (first > 63 || last < 0)
        return 0;
    return UINT64_MAX << (first > 0 ? first : 0) & UINT64_MAX >> (last < 63 ? 63 - last : 0);
}

/* This is the position of a word's first voxel, and its index in a volume. */
typedef struct vh_word_place {
    int64_t x, y, z, voxel;
} vh_word_place;

/* A division in 32 bits is several times faster. */
VH_INLINE int64_t vh_quotient(int64_t a, int64_t b) {
    return (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
}

VH_INLINE vh_word_place vh_place_of_word(const vh_bits *bits, int64_t word) {
    const int64_t row = vh_quotient(word, bits->row_words), z = vh_quotient(row, bits->ny);
    const int64_t x = (word - row * bits->row_words) * 64;
    const vh_word_place place = {x, row - z * bits->ny, z, row * bits->nx + x};
    return place;
}

/* The set bits of this mask are numbered from 0 in memory order. */
typedef struct vh_ranked_bits {
    vh_bits bits;
    uint32_t *before; /* for each word: how many set bits come before it */
    uint32_t count;   /* it stops at UINT32_MAX, and the ranks are then invalid */
} vh_ranked_bits;

VH_INLINE uint32_t vh_rank_of_bit(const vh_ranked_bits *ranked, int64_t word, int bit) {
    return ranked->before[word] + VH_POPCOUNT(ranked->bits.words[word] << 1 << (63 - bit));
}

#endif
