/* Both CPU methods of the distance transform work on strips. A strip is the 64 columns of one word,
 * along y or z. Its rows are copied into a tile in the cache, and empty words are skipped. */
#ifndef VH_CPU_STRIPS_H
#define VH_CPU_STRIPS_H

#include "cpu/kernels.h"
#include "kernels/lattice.h"
#include "kernels/runs.h"

/* A strip's pointers point to its first row. */
typedef struct vh_strip {
    const uint64_t *words;
    const vh_nearest_unset *nearest_unset;
    uint32_t *between; /* the output of the pass along y, and input of that along z */
    float *out;
    int64_t word_stride, voxel_stride;
    int32_t length, first_x;
    int lanes, axis;
    bool is_last, negated;
} vh_strip;

/* Each method says how many scratch bytes a worker needs for strips of that size. */
size_t VH_CPU(envelope_scratch)(int lanes, int64_t length);
void VH_CPU(envelope_strip)(const vh_distance_params *params, const vh_strip *strip, void *scratch);

size_t VH_CPU(lattice_scratch)(int lanes, int64_t length);
void VH_CPU(lattice_strip)(const vh_lattice *lattice, const vh_strip *strip, void *scratch);

VH_INLINE uint64_t vh_strip_word(const vh_strip *strip, int64_t at) {
    return at < strip->length ? strip->words[at * strip->word_stride] : 0;
}

/* The rows of a strip lie too far apart for the hardware prefetcher. */
VH_INLINE void vh_strip_prefetch(const vh_strip *strip, const void *voxels, int64_t at) {
    const int64_t later = at + 6;
    if (vh_strip_word(strip, later))
        for (int lane = 0; lane < strip->lanes; lane += 16)
            __builtin_prefetch((const float *)voxels + later * strip->voxel_stride + lane);
}

enum { VH_OFFSET_BURST = 8, VH_ROW_OFFSETS = 64 + VH_OFFSET_BURST };

/* Finds the distance from each lane to the row's nearest unset voxel. Runs are written in
 * fixed-size bursts, whose excess is 0. */
VH_INLINE void vh_strip_row_offsets(const vh_strip *strip, int64_t at,
                                    uint32_t offsets[restrict VH_ROW_OFFSETS]) {
    const vh_nearest_unset nearest_unset = strip->nearest_unset[at * strip->word_stride];
    uint64_t left = vh_strip_word(strip, at);
    for (int burst = 0; burst < 64; burst += VH_OFFSET_BURST)
        memset(offsets + burst, 0, VH_OFFSET_BURST * sizeof *offsets);
    for (uint64_t run; left; left ^= run) {
        run = vh_lowest_run(left);
        const int first = VH_LOWEST_BIT(run), end = first + VH_POPCOUNT(run);
        const int32_t before = first > 0 ? first - 1 : nearest_unset.before - strip->first_x;
        const int32_t after = end < strip->lanes ? end : nearest_unset.after - strip->first_x;
        const uint32_t none_before = first == 0 && nearest_unset.before < 0 ? VH_NO_OFFSETS : 0;
        const uint32_t none_after =
            end == strip->lanes && nearest_unset.after < 0 ? VH_NO_OFFSETS : 0;
        for (int burst = first; burst < end; burst += VH_OFFSET_BURST) {
            uint32_t *to = offsets + burst;
#pragma GCC unroll 1 /* unrolled, it would not be vectorised */
            for (int lane = 0; lane < VH_OFFSET_BURST; lane++) {
                const int32_t ahead = after - burst - lane;
                const uint32_t on = (uint32_t)(ahead > 0 ? ahead : 0) | none_after;
                const uint32_t back = ((uint32_t)burst - before + lane) | none_before;
                to[lane] = back < on ? back : on;
            }
        }
    }
}

/* Writes a row of the result from its squares, which are 0 at unset voxels. */
VH_INLINE void vh_strip_store_roots(const vh_strip *strip, int64_t at,
                                    const double *restrict squares) {
    float *out = strip->out + at * strip->voxel_stride;
    const uint64_t set = vh_strip_word(strip, at);
    const float sign = strip->negated ? -1 : 1;
    float mixed[64];
    float *to = strip->negated && set != UINT64_MAX ? mixed : out;
    for (int lane = 0; lane < strip->lanes; lane++)
        to[lane] = sign * (float)sqrt(squares[lane]);
    for (uint64_t left = to == out ? 0 : set; left; left &= left - 1)
        out[VH_LOWEST_BIT(left)] = mixed[VH_LOWEST_BIT(left)];
}

#endif
