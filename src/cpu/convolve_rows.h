/* These are the inner loops of a convolution. Vectors run across outputs, never across taps. */
#ifndef VH_CPU_CONVOLVE_ROWS_H
#define VH_CPU_CONVOLVE_ROWS_H

#include "cpu/kernels.h"
#include "cpu/simd.h"

/* Eight independent chains of multiply-adds hide their latency. They cover a BLOCK of one row, or a
 * STEP of a GROUP of rows. */
enum {
    LANES = VH_LANES(float),
    CHAINS = 8,
    BLOCK = CHAINS * LANES,
    GROUP = 4,
    SPAN = CHAINS / GROUP,
    STEP = SPAN * LANES
};

/* Sets out[x] to the weighted sum of line[x + tap]. `count` is rounded up to a BLOCK. */
static void convolve_along(const vh_kernel *kernel, const float *line, float *out, int64_t count) {
    const float *weights = kernel->weights;
    const int64_t last = 2 * kernel->radius;
    for (int64_t x = 0; x < count; x += BLOCK) {
        vh_floats sums[CHAINS];
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = vh_multiply(vh_broadcast(weights[0]), vh_load(line + x + chain * LANES));
        for (int64_t tap = 1; tap <= last; tap++)
            for (int chain = 0; chain < CHAINS; chain++)
                sums[chain] = vh_fma(vh_broadcast(weights[tap]),
                                     vh_load(line + x + tap + chain * LANES), sums[chain]);
        for (int chain = 0; chain < CHAINS; chain++)
            vh_store(out + x + chain * LANES, sums[chain]);
    }
}

/* Adds a row to the sums from `first` to `last`, for which it is tap `index`, `index` - 1 and so
 * on. With `starts`, it is the first tap of the last of them. */
VH_INLINE void add_row(vh_floats sums[GROUP][SPAN], const float *weights, int64_t index,
                       const float *row, int first, int last, bool starts) {
    vh_floats values[SPAN];
    for (int part = 0; part < SPAN; part++) {
        values[part] = vh_load(row + part * LANES);
        VH_KEEP_IN_REGISTER(values[part]);
    }
    for (int output = first; output <= last; output++) {
        const vh_floats weight = vh_broadcast(weights[index - output]);
        for (int part = 0; part < SPAN; part++)
            sums[output][part] = starts && output == last
                                     ? vh_multiply(weight, values[part])
                                     : vh_fma(weight, values[part], sums[output][part]);
    }
}

/* Each row is loaded once for all the outputs that use it. */
VH_INLINE void sum_step(vh_floats sums[GROUP][SPAN], const float *weights, int64_t taps,
                        const float *const *rows, int64_t x) {
    if (taps == 1) {
        for (int output = 0; output < GROUP; output++)
            add_row(sums, weights, output, rows[output] + x, output, output, true);
        return;
    }
    add_row(sums, weights, 0, rows[0] + x, 0, 0, true);
    add_row(sums, weights, 1, rows[1] + x, 0, 1, true);
    add_row(sums, weights, 2, rows[2] + x, 0, 2, true);
    if (taps == 3)
        add_row(sums, weights, 3, rows[3] + x, 1, 3, true);
    else
        add_row(sums, weights, 3, rows[3] + x, 0, 3, true);
    for (int64_t index = GROUP; index < taps; index++)
        add_row(sums, weights, index, rows[index] + x, 0, 3, false);
    if (taps > 3)
        add_row(sums, weights, taps, rows[taps] + x, 1, 3, false);
    add_row(sums, weights, taps + 1, rows[taps + 1] + x, 2, 3, false);
    add_row(sums, weights, taps + 2, rows[taps + 2] + x, 3, 3, false);
}

/* Sets outs[j][x] to the weighted sum of rows[j + tap][offset + x], for a GROUP of j. `count` is
 * rounded up to a STEP. */
VH_INLINE void convolve_steps(const vh_kernel *kernel, const float *const *rows, int64_t offset,
                              float *const outs[GROUP], int64_t count, bool is_result) {
    const float *weights = kernel->weights;
    const int64_t taps = 2 * kernel->radius + 1;
    for (int64_t x = 0; x < count; x += STEP) {
        vh_floats sums[GROUP][SPAN];
        sum_step(sums, weights, taps, rows, offset + x);
        for (int output = 0; output < GROUP; output++) {
            if (is_result)
                __builtin_prefetch(outs[output] + x + 256, 1);
            for (int part = 0; part < SPAN; part++)
                vh_store(outs[output] + x + part * LANES,
                         is_result ? vh_canonical_nan(sums[output][part]) : sums[output][part]);
        }
    }
}

static void convolve_across(const vh_kernel *kernel, const float *const *rows,
                            float *const outs[GROUP], int64_t count) {
    convolve_steps(kernel, rows, 0, outs, count, false);
}

static void convolve_result_steps(const vh_kernel *kernel, const float *const *rows, int64_t offset,
                                  float *const outs[GROUP], int64_t count) {
    convolve_steps(kernel, rows, offset, outs, count, true);
}

/* Filters the last axis. It writes exactly `count` voxels of each row, with the canonical NaN. */
static void convolve_result(const vh_kernel *kernel, const float *const *rows, int64_t offset,
                            float *const outs[GROUP], int64_t count) {
    const int64_t whole = count / STEP * STEP;
    convolve_result_steps(kernel, rows, offset, outs, whole);
    if (whole == count)
        return;
    float ends[GROUP][STEP];
    convolve_result_steps(kernel, rows, offset + whole,
                          (float *[]){ends[0], ends[1], ends[2], ends[3]}, STEP);
    for (int output = 0; output < GROUP; output++)
        memcpy(outs[output] + whole, ends[output], (count - whole) * sizeof(float));
}

#endif
