/* The CPU and CUDA share this code for geodesic labelling, in which each voxel gets the label of
 * the seed with the cheapest path to it.
 *
 * A path is one integer, with its cost in the high bits and its label in the low bits. A move adds
 * the same amount to every path, so the minimum does not depend on the order of relaxation. */
#ifndef VH_KERNELS_GEODESIC_H
#define VH_KERNELS_GEODESIC_H

#include "core/volume.h"

enum { VH_CLOSED_LEVEL = UINT16_MAX, VH_LONGEST_MOVE = UINT16_MAX };

/* A move adds less than 2^VH_MOVE_BITS to a path. */
enum { VH_MOVE_BITS = 56 };

#define VH_NO_PATH UINT64_MAX

typedef struct vh_move {
    int by[3];
    int cost; /* 1 to VH_LONGEST_MOVE, to which the squared change in level is added */
} vh_move;

typedef struct vh_geodesic {
    vh_volume levels; /* uint16: 0 to vh_top_level(), or VH_CLOSED_LEVEL */
    vh_volume seeds;  /* integers from 0 */
    int label_bits;   /* 1 to 31 */
    int move_count;
    vh_move moves[26]; /* none along an axis of length 1 */
} vh_geodesic;

/* Returns the highest level, which is at least 4095. Large labels leave fewer bits for costs. */
VH_INLINE int vh_top_level(int label_bits) {
    const int bits = (VH_MOVE_BITS - 1 - label_bits) / 2;
    return bits < 16 ? (1 << bits) - 1 : VH_CLOSED_LEVEL - 1;
}

VH_INLINE uint64_t vh_seed_path(const vh_geodesic *geodesic, int64_t index) {
    const int32_t label = vh_key_at(&geodesic->seeds, index);
    const bool open = ((const uint16_t *)geodesic->levels.data)[index] != VH_CLOSED_LEVEL;
    return open && label ? (uint64_t)label : VH_NO_PATH;
}

/* Paths at or above this limit are not extended, since another move could overflow them. */
VH_INLINE uint64_t vh_path_limit(const vh_geodesic *geodesic) {
    return VH_NO_PATH - (UINT64_C(1) << VH_MOVE_BITS);
}

/* Neither level may be VH_CLOSED_LEVEL. */
VH_INLINE uint32_t vh_move_cost(const vh_geodesic *geodesic, int move, int from, int to) {
    const uint32_t change = from - to;
    return geodesic->moves[move].cost + change * change;
}

/* The path must be below the limit. */
VH_INLINE uint64_t vh_extend_path(const vh_geodesic *geodesic, uint64_t path, int move, int from,
                                  int to) {
    return path + ((uint64_t)vh_move_cost(geodesic, move, from, to) << geodesic->label_bits);
}

VH_INLINE bool vh_path_overflowed(const vh_geodesic *geodesic, uint64_t path) {
    return path >= vh_path_limit(geodesic) && path != VH_NO_PATH;
}

VH_INLINE int32_t vh_path_label(const vh_geodesic *geodesic, uint64_t path) {
    return path == VH_NO_PATH ? 0 : (int32_t)(path & ((1U << geodesic->label_bits) - 1));
}

#endif
