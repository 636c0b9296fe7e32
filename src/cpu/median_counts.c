/* Medians of bytes, by Perreault and Hebert's method. Each column of the window has a histogram
 * that slides down the brick, and the window's histogram is a sliding sum of those. A coarse
 * histogram finds the median's high four bits, and the matching part of the fine one finds the low
 * four. */
#include "cpu/median_digits.h"
#include "cpu/median_histograms.h"
#include "cpu/tiles.h"

/* One spare vector in each fine histogram spreads them over the cache's sets. */
enum { FINE_PITCH = DIGITS + 1 };

/* Below this width, summing a window again is cheaper than the branch for an incremental update. */
enum { MIN_INCREMENTAL_WIDTH = 16 };

/* The coarse histogram of one voxel is a row of the identity matrix. */
#define ONE(digit) [(digit) * (DIGITS + 1)] = 1
#define FOUR(digit) ONE(digit), ONE((digit) + 1), ONE((digit) + 2), ONE((digit) + 3)
static _Alignas(counts) const int16_t identity[DIGITS * DIGITS] = {FOUR(0), FOUR(4), FOUR(8),
                                                                   FOUR(12)};
#define COARSE_OF(byte) (*(const counts *)&identity[0xf0 & (byte)])

typedef struct side {
    int64_t outputs, window;
    int64_t voxel_pitch, output_pitch;
} side;

typedef struct sweep {
    side across, down, deep;
    int64_t columns;
    uint16_t half;         /* how many of a window's voxels sort before its median */
    counts *coarse, *fine; /* for each column */
    counts *histograms;    /* for each output of a row, as are the rest */
    uint16_t *highs, *lows, *places;
    size_t bytes;
} sweep;

/* The cost grows with a column's depth, so the window's shortest side is used as the depth. */
static sweep lay_out(const vh_brick *brick, void *scratch) {
    side sides[3];
    int64_t voxel_pitch = 1, output_pitch = 1;
    int shortest = 0;
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = (side){brick->outputs[axis], brick->window[axis], voxel_pitch, output_pitch};
        voxel_pitch *= vh_brick_length(brick, axis);
        output_pitch *= brick->outputs[axis];
        if (brick->window[axis] <= brick->window[shortest])
            shortest = axis;
    }
    sweep work = {.across = sides[shortest == 0 ? 1 : 0],
                  .down = sides[shortest == 2 ? 1 : 2],
                  .deep = sides[shortest],
                  .half = (uint16_t)(brick->window[0] * brick->window[1] * brick->window[2] / 2)};
    const int64_t outputs = vh_round_up(work.across.outputs, BATCH);
    work.columns = work.across.outputs + work.across.window - 1;
    work.coarse = vh_layout_pointer(scratch, &work.bytes, work.columns * sizeof(counts));
    work.fine = vh_layout_pointer(scratch, &work.bytes, work.columns * FINE_PITCH * sizeof(counts));
    work.histograms = vh_layout_pointer(scratch, &work.bytes, outputs * sizeof(counts));
    work.highs = vh_layout_pointer(scratch, &work.bytes, outputs * sizeof(uint16_t));
    work.lows = vh_layout_pointer(scratch, &work.bytes, outputs * sizeof(uint16_t));
    work.places = vh_layout_pointer(scratch, &work.bytes, outputs * sizeof(uint16_t));
    return work;
}

size_t VH_CPU(count_scratch)(const vh_brick *brick) {
    return lay_out(brick, NULL).bytes;
}

/* Adds a row of the brick to the columns, and with `drops`, takes out the row a window above. */
VH_INLINE void slide_columns(const sweep work, const uint8_t *row, bool drops) {
    const int64_t above = -work.down.window * work.down.voxel_pitch;
    for (int64_t k = 0; k < work.deep.window; k++) {
        const uint8_t *voxel = row + k * work.deep.voxel_pitch;
        int16_t *fine = (int16_t *)work.fine;
#pragma GCC unroll 4
        for (int64_t x = 0; x < work.columns; x++) {
            const size_t added = *voxel, dropped = drops ? voxel[above] : 0;
            counts coarse = work.coarse[x];
            if (drops) {
                coarse -= COARSE_OF(dropped);
                fine[dropped]--;
            }
            work.coarse[x] = coarse + COARSE_OF(added);
            fine[added]++;
            voxel += work.across.voxel_pitch;
            fine += FINE_PITCH * DIGITS;
        }
    }
}

/* Sums all the window's columns but the last. */
VH_INLINE void start_sum(counts *sum, const counts *columns, int64_t pitch, int64_t window) {
    counts total = {0};
    for (int64_t x = 0; x < window - 1; x += 2)
        total += columns[x * pitch] + columns[(x + 1) * pitch];
    *sum = total;
}

static void sum_coarse(const sweep work) {
    const counts *last = work.coarse + work.across.window - 1;
    counts sum;
    start_sum(&sum, work.coarse, 1, work.across.window);
#pragma GCC unroll 4
    for (int64_t x = 0; x < work.across.outputs; x++) {
        const counts whole = sum + last[x];
        sum = whole - work.coarse[x];
        work.histograms[x] = whole;
    }
}

/* A high digit's sum is updated lazily: only while the median has that digit. */
static void sum_fine(const sweep work) {
    const int64_t window = work.across.window;
    counts sums[DIGITS];
    int64_t summed_at[DIGITS];
    for (int high = 0; high < DIGITS; high++)
        summed_at[high] = -window;
    for (int64_t x = 0; x < work.across.outputs;) {
        const int high = work.highs[x];
        const counts *first = work.fine + high, *last = first + (window - 1) * FINE_PITCH;
        counts sum;
        if (2 * (x - summed_at[high]) > window || window < MIN_INCREMENTAL_WIDTH) {
            start_sum(&sum, first + x * FINE_PITCH, FINE_PITCH, window);
        } else {
            sum = sums[high];
            for (int64_t at = summed_at[high]; at < x; at++)
                sum += last[at * FINE_PITCH] - first[at * FINE_PITCH];
        }
        do {
            const counts whole = sum + last[x * FINE_PITCH];
            sum = whole - first[x * FINE_PITCH];
            work.histograms[x] = whole;
        } while (++x < work.across.outputs && work.highs[x] == high);
        sums[high] = sum;
        summed_at[high] = x;
    }
}

static void find_row_digits(const sweep work, uint16_t *digits) {
    for (int64_t x = 0; x < work.across.outputs; x += BATCH)
        find_digits(work.histograms + x, work.places + x, digits + x);
}

static void find_row(const sweep work) {
    for (int64_t x = 0; x < work.across.outputs; x++)
        work.places[x] = work.half;
    sum_coarse(work);
    find_row_digits(work, work.highs);
    sum_fine(work);
    find_row_digits(work, work.lows);
}

static void store_row(const sweep work, int64_t first, uint8_t *restrict medians,
                      uint16_t *restrict places) {
    const int64_t pitch = work.across.output_pitch;
    for (int64_t x = 0; x < work.across.outputs; x++)
        medians[first + x * pitch] = (uint8_t)(work.highs[x] * DIGITS + work.lows[x]);
    for (int64_t x = 0; places && x < work.across.outputs; x++)
        places[first + x * pitch] = work.places[x];
}

void VH_CPU(count_medians)(const vh_brick *brick, const uint8_t *bytes, void *scratch,
                           uint8_t *medians, uint16_t *places) {
    const sweep work = lay_out(brick, scratch);
    for (int64_t z = 0; z < work.deep.outputs; z++) {
        const uint8_t *row = bytes + z * work.deep.voxel_pitch;
        memset(work.coarse, 0, work.columns * sizeof(counts));
        memset(work.fine, 0, work.columns * FINE_PITCH * sizeof(counts));
        for (int64_t y = 1 - work.down.window; y < work.down.outputs; y++) {
            if (y <= 0)
                slide_columns(work, row, false);
            else
                slide_columns(work, row, true);
            row += work.down.voxel_pitch;
            if (y < 0)
                continue;
            find_row(work);
            store_row(work, z * work.deep.output_pitch + y * work.down.output_pitch, medians,
                      places);
        }
    }
}
