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

#endif
