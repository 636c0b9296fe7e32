/* Totals over the pairs of voxels of two volumes. Each worker has its own. */
#include "cpu/kernels.h"
#include "cpu/simd.h"
#include "cpu/squares.h"

typedef struct difference_work {
    const vh_volume *a, *b;
    double factor;
    vh_difference_sums *differences;
} difference_work;

enum { BLOCK_PAIRS = 512 };

enum { LANES = VH_LANES(double) };

typedef double doubles __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t integers __attribute__((vector_size(sizeof(doubles))));

VH_INLINE doubles choose(integers mask, doubles yes, doubles no) {
    return (doubles)(((integers)yes & mask) | ((integers)no & ~mask));
}

/* vh_difference_sums_add on vectors, whose comparisons give -1 for true. */
static vh_difference_sums sum_pairs(const doubles *a, const doubles *b, int vectors,
                                    double factor) {
    const doubles zero = {0};
    integers differing = {0}, both_set = {0}, both_set_equal = {0}, finite = {0};
    doubles largest = zero, smallest = zero + INFINITY;
    uint64_t magnitudes[BLOCK_PAIRS];
    for (int at = 0; at < vectors; at++) {
        const doubles difference = (doubles)((integers)(a[at] - b[at]) & INT64_MAX);
        const doubles counted = choose(difference < INFINITY, difference, zero);
        const integers both_nan = ~(a[at] <= INFINITY) & ~(b[at] <= INFINITY);
        differing -= (a[at] != b[at]) & ~both_nan;
        both_set -= (a[at] != 0) & (b[at] != 0);
        both_set_equal -= (a[at] != 0) & (a[at] == b[at]);
        finite -= difference < INFINITY;
        largest = choose(counted > largest, counted, largest);
        smallest = choose((difference > 0) & (difference < smallest), difference, smallest);
        const doubles biased = counted * factor + VH_ROUNDING_BIAS;
        memcpy(magnitudes + at * LANES, &biased, sizeof biased);
    }
    vh_difference_sums all = VH_EMPTY_DIFFERENCE_SUMS;
    for (int lane = 0; lane < LANES; lane++)
        vh_difference_sums_join(&all, &(vh_difference_sums){differing[lane], both_set[lane],
                                                            both_set_equal[lane], finite[lane], 0,
                                                            largest[lane], smallest[lane]});
    vh_square_sum squares = {0, 0};
    for (int at = 0; factor > 0 && at < vectors * LANES; at++)
        vh_add_square(&squares, (uint32_t)magnitudes[at]);
    all.squares = vh_square_total(squares);
    return all;
}

/* Here a row is a block of pairs, since the volumes' shapes do not matter. */
static void difference_rows(void *shared, int64_t first, int64_t end, int worker) {
    const difference_work *work = shared;
    vh_difference_sums total = VH_EMPTY_DIFFERENCE_SUMS;
    for (int64_t index = first * BLOCK_PAIRS; index < end * BLOCK_PAIRS; index += BLOCK_PAIRS) {
        const int count = (int)vh_min(BLOCK_PAIRS, vh_voxel_count(work->a) - index);
        const int vectors = (int)vh_divide_up(count, LANES);
        doubles a[BLOCK_PAIRS / LANES], b[BLOCK_PAIRS / LANES];
        a[vectors - 1] = b[vectors - 1] = (doubles){0};
        vh_read_values(work->a, index, count, (double *)a);
        vh_read_values(work->b, index, count, (double *)b);
        vh_difference_sums part = sum_pairs(a, b, vectors, work->factor);
        part.finite -= vectors * LANES - count;
        vh_difference_sums_join(&total, &part);
    }
    vh_difference_sums_join(&work->differences[worker], &total);
}

vh_status VH_CPU(sum_differences)(vh_context *context, const vh_volume *a, const vh_volume *b,
                                  double factor, vh_difference_sums *differences) {
    difference_work work = {a, b, factor, NULL};
    const int64_t rows = vh_divide_up(vh_voxel_count(a), BLOCK_PAIRS);
    const int workers = VH_CPU(row_workers)(context, BLOCK_PAIRS, rows);
    *differences = (vh_difference_sums)VH_EMPTY_DIFFERENCE_SUMS;
    VH_TRY(VH_CPU(worker_copies)(context, workers, differences, sizeof *differences,
                                 &work.differences));
    VH_TRY(VH_CPU(for_rows)(context, BLOCK_PAIRS, rows, difference_rows, &work));
    for (int worker = 0; worker < workers; worker++)
        vh_difference_sums_join(differences, &work.differences[worker]);
    return VH_OK;
}
