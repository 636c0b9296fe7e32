/* Totals over the pairs of voxels of two volumes. Each worker has its own. */
#include "cpu/kernels.h"
#include "cpu/simd.h"
#include "cpu/squares.h"

typedef struct differing {
    const vh_volume *a, *b;
    double factor;
    vh_gaps *gaps;
} differing;

enum { BLOCK_PAIRS = 512 };

enum { LANES = VH_LANES(double) };

typedef double doubles __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t wholes __attribute__((vector_size(sizeof(doubles))));

VH_INLINE doubles choose(wholes mask, doubles yes, doubles no) {
    return (doubles)(((wholes)yes & mask) | ((wholes)no & ~mask));
}

/* vh_gaps_add on vectors, whose comparisons give -1 for true. */
static vh_gaps find_gaps(const doubles *a, const doubles *b, int vectors, double factor) {
    const doubles zero = {0};
    wholes unlike = {0}, both_set = {0}, both_set_alike = {0}, finite = {0};
    doubles largest = zero, smallest = zero + INFINITY;
    uint64_t sizes[BLOCK_PAIRS];
    for (int at = 0; at < vectors; at++) {
        const doubles gap = (doubles)((wholes)(a[at] - b[at]) & INT64_MAX);
        const doubles counted = choose(gap < INFINITY, gap, zero);
        const wholes both_nan = ~(a[at] <= INFINITY) & ~(b[at] <= INFINITY);
        unlike -= (a[at] != b[at]) & ~both_nan;
        both_set -= (a[at] != 0) & (b[at] != 0);
        both_set_alike -= (a[at] != 0) & (a[at] == b[at]);
        finite -= gap < INFINITY;
        largest = choose(counted > largest, counted, largest);
        smallest = choose((gap > 0) & (gap < smallest), gap, smallest);
        const doubles lifted = counted * factor + VH_LIFT;
        memcpy(sizes + at * LANES, &lifted, sizeof lifted);
    }
    vh_gaps all = VH_EMPTY_GAPS;
    for (int lane = 0; lane < LANES; lane++)
        vh_gaps_join(&all, &(vh_gaps){unlike[lane], both_set[lane], both_set_alike[lane],
                                      finite[lane], 0, largest[lane], smallest[lane]});
    vh_square_sum squares = {0, 0};
    for (int at = 0; factor > 0 && at < vectors * LANES; at++)
        vh_add_square(&squares, (uint32_t)sizes[at]);
    all.squares = vh_square_total(squares);
    return all;
}

/* Here a row is a block of pairs, since the volumes' shapes do not matter. */
static void differ_rows(void *shared, int64_t first, int64_t end, int worker) {
    const differing *work = shared;
    vh_gaps total = VH_EMPTY_GAPS;
    for (int64_t index = first * BLOCK_PAIRS; index < end * BLOCK_PAIRS; index += BLOCK_PAIRS) {
        const int count = (int)vh_min(BLOCK_PAIRS, vh_voxel_count(work->a) - index);
        const int vectors = (int)vh_divide_up(count, LANES);
        doubles a[BLOCK_PAIRS / LANES], b[BLOCK_PAIRS / LANES];
        a[vectors - 1] = b[vectors - 1] = (doubles){0};
        vh_read_values(work->a, index, count, (double *)a);
        vh_read_values(work->b, index, count, (double *)b);
        vh_gaps part = find_gaps(a, b, vectors, work->factor);
        part.finite -= vectors * LANES - count;
        vh_gaps_join(&total, &part);
    }
    vh_gaps_join(&work->gaps[worker], &total);
}

vh_status VH_CPU(differ)(vh_context *context, const vh_volume *a, const vh_volume *b, double factor,
                         vh_gaps *gaps) {
    differing work = {a, b, factor, NULL};
    const int64_t rows = vh_divide_up(vh_voxel_count(a), BLOCK_PAIRS);
    const int workers = VH_CPU(row_workers)(context, BLOCK_PAIRS, rows);
    *gaps = (vh_gaps)VH_EMPTY_GAPS;
    VH_TRY(VH_CPU(worker_copies)(context, workers, gaps, sizeof *gaps, &work.gaps));
    VH_TRY(VH_CPU(for_rows)(context, BLOCK_PAIRS, rows, differ_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        vh_gaps_join(gaps, &work.gaps[worker]);
    return VH_OK;
}
