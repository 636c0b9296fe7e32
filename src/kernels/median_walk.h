/* Merge networks compute a line of medians, for windows that are 3, 5 or 7 slices long.
 *
 * A slice is the window's cross-section, and has n voxels. Each slice is sorted once. Two
 * neighbouring outputs share all but one of their slices, so the shared slices are merged once.
 * Each median is then selected from the shared list and the output's own slice.
 *
 * `width` and `n` must be constants, so that the compiler keeps the arrays in registers and drops
 * unneeded comparisons. The including file defines `lane`, lane_min and lane_max; in CUDA, `lane`
 * is a template parameter. */
#ifndef VH_KERNELS_MEDIAN_WALK_H
#define VH_KERNELS_MEDIAN_WALK_H

#include "core/voxel.h"
#include "kernels/median_networks.h"

#ifdef __CUDACC__
#define VH_OVER_LANES template <typename lane>
#define VH_WALK_FUNCTION template <typename lane> __device__ __forceinline__
#define VH_WALK struct vh_walk<lane>
#define VH_UNROLL _Pragma("unroll")
#elif defined(VH_SANITIZED)
/* A sanitizer would take minutes to instrument the unrolled networks. They only touch their
 * caller's arrays, and the caller's loads and stores of voxels are still checked. */
#define VH_OVER_LANES
#define VH_WALK_FUNCTION \
    static __attribute__((noinline, no_sanitize("address", "undefined", "thread")))
#define VH_WALK struct vh_walk
#define VH_UNROLL
#else
#define VH_OVER_LANES
#define VH_WALK_FUNCTION VH_INLINE
#define VH_WALK struct vh_walk
#define VH_UNROLL _Pragma("GCC unroll 100")
#endif

enum { VH_MAX_SLICE = 25 };

/* This state starts as zeros. The first width - 1 outputs are invalid, as the window is not
 * full. */
VH_OVER_LANES struct vh_walk {
    lane last_even[VH_MAX_SLICE];
    lane last_odd[VH_MAX_SLICE];
    lane earlier_even[VH_MAX_SLICE];  /* from width 5 */
    lane last_pair[2 * VH_MAX_SLICE]; /* from width 5: last_even and the odd slice before it */
    lane earliest_even[7];            /* width 7, whose slices are rows */
    lane earlier_pair[2 * 7];
    lane shared[4 * VH_MAX_SLICE];
};

#define VH_EXCHANGE(a, b)                      \
    {                                          \
        const lane low = lane_min(v[a], v[b]); \
        v[b] = lane_max(v[a], v[b]);           \
        v[a] = low;                            \
    }

VH_WALK_FUNCTION void vh_copy_lanes(lane *to, const lane *from, int count) {
    VH_UNROLL
    for (int index = 0; index < count; index++)
        to[index] = from[index];
}

/* clang-format off */
/* NOLINTNEXTLINE(readability-function-size): the networks are tables */
VH_WALK_FUNCTION void vh_sort_lanes(lane *v, int n) {
    if (n == 3) { VH_SORT_3(VH_EXCHANGE) }
    if (n == 5) { VH_SORT_5(VH_EXCHANGE) }
    if (n == 7) { VH_SORT_7(VH_EXCHANGE) }
    if (n == 9) { VH_SORT_9(VH_EXCHANGE) }
    if (n == 25) { VH_SORT_25(VH_EXCHANGE) }
}

/* NOLINTNEXTLINE(readability-function-size) */
VH_WALK_FUNCTION void vh_merge_lanes(lane *v, const lane *a, const lane *b, int n) {
    vh_copy_lanes(v, a, n);
    vh_copy_lanes(v + n, b, n);
    if (n == 3) { VH_MERGE_3(VH_EXCHANGE) }
    if (n == 5) { VH_MERGE_5(VH_EXCHANGE) }
    if (n == 7) { VH_MERGE_7(VH_EXCHANGE) }
    if (n == 9) { VH_MERGE_9(VH_EXCHANGE) }
    if (n == 10) { VH_MERGE_10(VH_EXCHANGE) }
    if (n == 14) { VH_MERGE_14(VH_EXCHANGE) }
    if (n == 18) { VH_MERGE_18(VH_EXCHANGE) }
    if (n == 25) { VH_MERGE_25(VH_EXCHANGE) }
    if (n == 50) { VH_MERGE_50(VH_EXCHANGE) }
}
/* clang-format on */

/* The lowest half of the window takes some number of voxels from `own` and the rest from `shared`.
 * The right split is the one whose greatest voxel is least. */
VH_WALK_FUNCTION lane vh_middle_of(const lane *shared, const lane *own, int width, int n) {
    const int rank = width * n / 2;
    lane middle = shared[rank];
    VH_UNROLL
    for (int taken = 1; taken <= n; taken++)
        middle = lane_min(middle, lane_max(shared[rank - taken], own[taken - 1]));
    return middle;
}

/* Call these two functions alternately with sorted slices. Each returns the median of the window
 * that ends with its slice. */
/* NOLINTNEXTLINE(readability-function-size) */
VH_WALK_FUNCTION lane vh_walk_even(VH_WALK *walk, const lane *slice, int width, int n) {
    lane pair[2 * VH_MAX_SLICE];
    lane *v = walk->shared;
    vh_merge_lanes(width == 3 ? v : pair, walk->last_odd, slice, n);
    if (width > 3)
        vh_merge_lanes(v, walk->last_pair, pair, 2 * n);
    const lane *own = width == 3 ? walk->last_even : walk->earlier_even;
    if (width == 7) {
        vh_copy_lanes(v + 4 * n, walk->earlier_pair, 2 * n);
        VH_MERGE_28_14(VH_EXCHANGE)
        own = walk->earliest_even;
    }
    const lane middle = vh_middle_of(v, own, width, n);
    if (width == 7) {
        vh_copy_lanes(walk->earlier_pair, walk->last_pair, 2 * n);
        vh_copy_lanes(walk->earliest_even, walk->earlier_even, n);
    }
    if (width > 3)
        vh_copy_lanes(walk->last_pair, pair, 2 * n);
    vh_copy_lanes(walk->earlier_even, walk->last_even, n);
    vh_copy_lanes(walk->last_even, slice, n);
    return middle;
}

VH_WALK_FUNCTION lane vh_walk_odd(VH_WALK *walk, const lane *slice, int width, int n) {
    vh_copy_lanes(walk->last_odd, slice, n);
    return vh_middle_of(walk->shared, slice, width, n);
}

#endif
