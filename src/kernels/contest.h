/* Labels that compete for voxels along their cheapest paths. Shared by the CPU and CUDA.
 *
 * A voxel's claim is its path's cost above its label, in one integer. A step adds the same to every
 * claim, so any order of improving them ends with the same least claims. */
#ifndef VH_KERNELS_CONTEST_H
#define VH_KERNELS_CONTEST_H

#include "core/volume.h"

enum { VH_CLOSED_LEVEL = UINT16_MAX, VH_LONGEST_MOVE = UINT16_MAX };

/* A move adds less than 2 to this power to a claim. */
enum { VH_MOVE_BITS = 56 };

#define VH_UNCLAIMED UINT64_MAX

typedef struct vh_move {
    int by[3];
    int cost; /* 1 to VH_LONGEST_MOVE, to which the squared change in level is added */
} vh_move;

typedef struct vh_contest {
    vh_volume levels; /* uint16: 0 to vh_top_level(), or VH_CLOSED_LEVEL */
    vh_volume seeds;  /* integers from 0 */
    int label_bits;   /* 1 to 31 */
    int move_count;
    vh_move moves[26]; /* none along an axis of length 1 */
} vh_contest;

/* Large labels leave less room for a move's cost: 4095 levels at the least. */
VH_INLINE int vh_top_level(int label_bits) {
    const int bits = (VH_MOVE_BITS - 1 - label_bits) / 2;
    return bits < 16 ? (1 << bits) - 1 : VH_CLOSED_LEVEL - 1;
}

VH_INLINE uint64_t vh_first_claim(const vh_contest *contest, int64_t index) {
    const int32_t label = vh_key_at(&contest->seeds, index);
    const bool open = ((const uint16_t *)contest->levels.data)[index] != VH_CLOSED_LEVEL;
    return open && label ? (uint64_t)label : VH_UNCLAIMED;
}

/* Claims from this one up go no further, since another step could overflow them. */
VH_INLINE uint64_t vh_claim_limit(const vh_contest *contest) {
    return VH_UNCLAIMED - (UINT64_C(1) << VH_MOVE_BITS);
}

/* It means something for a claim below the limit and two open levels. */
VH_INLINE uint64_t vh_claim_after(const vh_contest *contest, uint64_t claim, int move, int from,
                                  int to) {
    const uint32_t change = from - to, cost = contest->moves[move].cost + change * change;
    return claim + ((uint64_t)cost << contest->label_bits);
}

VH_INLINE bool vh_claim_overflowed(const vh_contest *contest, uint64_t claim) {
    return claim >= vh_claim_limit(contest) && claim != VH_UNCLAIMED;
}

VH_INLINE int32_t vh_claim_label(const vh_contest *contest, uint64_t claim) {
    return claim == VH_UNCLAIMED ? 0 : (int32_t)(claim & ((1U << contest->label_bits) - 1));
}

#endif
