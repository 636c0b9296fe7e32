/* Distances on a lattice (kernels/lattice.h), a vector of columns at a time.
 *
 * The position of the nearest site is monotonic along a column, which allows divide and conquer:
 * the middle row searches all sites, and each half only those on its side of the middle row's site.
 * A vector's columns search the union of their ranges. On average that is longer by about the
 * vector's width, because the nearest site is the gradient of a convex function, and so cannot
 * change faster across the columns than along the two axes. */
#include "cpu/simd.h"
#include "cpu/strips.h"

/* FAR stands for no site. */
enum { LANES = VH_LANES(int32_t), FAR = VH_LATTICE_FAR };

typedef int32_t vector __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef vector unaligned_vector __attribute__((aligned(sizeof(int32_t)), may_alias));

/* The least and greatest row among the nearest sites of a vector. */
typedef struct span {
    int32_t first, last;
} span;

typedef struct tile {
    vector *heights, *squares; /* columns of vectors, `pitch` apart */
    int64_t pitch;
    span *nearest;              /* by row */
    const int32_t *row_squares; /* by a difference of rows, which may be negative */
} tile;

/* An odd number of cache lines, so that a row spreads over the cache's sets. */
static int64_t pitch_for(int64_t length) {
    return vh_round_up(length, 16 / LANES) | 16 / LANES;
}

size_t VH_CPU(lattice_scratch)(int lanes, int64_t length) {
    return 2 * vh_divide_up(lanes, LANES) * pitch_for(length) * sizeof(vector) +
           length * (sizeof(span) + 2 * sizeof(int32_t));
}

VH_INLINE vector lesser(vector a, vector b) {
    return (vector)vh_min32((vh_int32s)a, (vh_int32s)b);
}

VH_INLINE vector greater(vector a, vector b) {
    return (vector)vh_max32((vh_int32s)a, (vh_int32s)b);
}

VH_INLINE span span_of(vector rows) {
    int32_t each[LANES];
    memcpy(each, &rows, sizeof each);
    span all = {INT32_MAX, INT32_MIN};
#pragma GCC unroll 1 /* unrolled, it would not be vectorised */
    for (int lane = 0; lane < LANES; lane++) {
        VH_LOWER_TO(all.first, each[lane]);
        VH_RAISE_TO(all.last, each[lane]);
    }
    return all;
}

/* Solves every other row among those `stride` apart. The rows between them are already solved. */
VH_INLINE void search_rows(const tile *work, const vector *heights, vector *squares, span rows,
                           span sites, int32_t stride, bool is_finest) {
    for (int32_t row = rows.first + stride - 1; row <= rows.last; row += 2 * stride) {
        const int32_t first =
            row - stride < rows.first ? sites.first : work->nearest[row - stride].first;
        const int32_t last =
            row + stride > rows.last ? sites.last : work->nearest[row + stride].last;
        const int32_t *row_squares = work->row_squares - row;
        vector least = heights[first] + row_squares[first];
        vector at = (vector){0} + first, nearest = at;
        for (int64_t site = first + 1; site <= last; site++) {
            const vector square = heights[site] + row_squares[site];
            at += 1;
            nearest = greater(nearest, at & (square < least));
            least = lesser(least, square);
        }
        squares[row] = least;
        if (!is_finest)
            work->nearest[row] = span_of(nearest);
    }
}

/* Beyond these rows, the vector's voxels are all unset, or the image ends. */
static void measure_rows(const tile *work, int64_t column, span rows, int32_t length) {
    vector *heights = work->heights + column * work->pitch;
    vector *squares = work->squares + column * work->pitch;
    span sites = rows;
    if (rows.first > 0)
        heights[--sites.first] = (vector){0};
    if (rows.last + 1 < length)
        heights[++sites.last] = (vector){0};
    for (int32_t stride = 1 << VH_HIGHEST_BIT(rows.last - rows.first + 1); stride > 1; stride /= 2)
        search_rows(work, heights, squares, rows, sites, stride, false);
    search_rows(work, heights, squares, rows, sites, 1, true);
}

/* The last vector of a row overlaps the one before, if the voxels do not fill it. A strip narrower
 * than a vector repeats its first column. */
VH_INLINE int first_lane(const vh_strip *strip, int column) {
    return (int)vh_max(0, vh_min(column * LANES, strip->lanes - LANES));
}

VH_INLINE void load_row(const tile *work, const vh_strip *strip, int32_t x_weight, int64_t at) {
    uint32_t own[VH_ROW_OFFSETS];
    const uint32_t *from = own;
    if (strip->axis == 1) {
        vh_strip_row_offsets(strip, at, own);
        for (int lane = 0; lane < 64; lane++)
            own[lane] = own[lane] == VH_NO_OFFSETS ? FAR : own[lane] * own[lane] * x_weight;
    } else if (strip->lanes < LANES) {
        memcpy(own, strip->between + at * strip->voxel_stride, strip->lanes * sizeof *own);
    } else {
        from = strip->between + at * strip->voxel_stride;
    }
    for (int lane = strip->lanes; lane < LANES; lane++)
        own[lane] = own[0];
    for (int column = 0; column * LANES < strip->lanes; column++) {
        work->heights[column * work->pitch + at] =
            *(const unaligned_vector *)(from + first_lane(strip, column));
        work->squares[column * work->pitch + at] = (vector){0};
    }
}

VH_INLINE void store_row(const tile *work, const vh_strip *strip, double unit, int64_t at) {
    int32_t own[64];
    for (int column = 0; column * LANES < strip->lanes; column++)
        *(unaligned_vector *)(own + first_lane(strip, column)) =
            work->squares[column * work->pitch + at];
    if (!strip->is_last) {
        for (int lane = 0; lane < strip->lanes; lane++)
            strip->between[at * strip->voxel_stride + lane] = (uint32_t)own[lane];
        return;
    }
    double squares[64];
    for (int lane = 0; lane < strip->lanes; lane++)
        squares[lane] = own[lane] * (unit * unit) + (own[lane] == FAR ? INFINITY : 0);
    vh_strip_store_roots(strip, at, squares);
}

/* The lowest bit of each vector's share of the word, where that share is not empty. */
VH_INLINE uint64_t occupied_columns(const vh_strip *strip, uint64_t set) {
    const int last = (strip->lanes - 1) / LANES;
    const uint64_t vector_bits = (UINT64_C(1) << LANES) - 1;
    const uint64_t of_last = (set >> first_lane(strip, last) & vector_bits) << last * LANES;
    set |= of_last;
    for (int shift = 1; shift < LANES; shift *= 2)
        set |= set >> shift;
    return set & UINT64_MAX / vector_bits;
}

VH_INLINE void measure_strip(const vh_lattice *lattice, vh_strip strip, void *scratch) {
    const int64_t pitch = pitch_for(strip.length), cells = vh_divide_up(strip.lanes, LANES) * pitch;
    tile work = {.heights = scratch, .squares = (vector *)scratch + cells, .pitch = pitch};
    work.nearest = (span *)(work.squares + cells);
    int32_t *row_squares = (int32_t *)(work.nearest + strip.length) + strip.length;
    for (int32_t rows = 1 - strip.length; rows < strip.length; rows++)
        row_squares[rows] = rows * rows * lattice->weights[strip.axis];
    work.row_squares = row_squares;

    int32_t run_starts[64 / LANES] = {0};
    uint64_t before = 0;
    for (int32_t at = 0; at <= strip.length; at++) {
        const uint64_t set = vh_strip_word(&strip, at), occupied = occupied_columns(&strip, set);
        if (strip.axis == 2)
            vh_strip_prefetch(&strip, strip.between, at);
        if (set)
            load_row(&work, &strip, lattice->weights[0], at);
        for (uint64_t left = before ^ occupied; left; left &= left - 1) {
            const int column = VH_LOWEST_BIT(left) / LANES;
            if (occupied >> VH_LOWEST_BIT(left) & 1)
                run_starts[column] = at;
            else
                measure_rows(&work, column, (span){run_starts[column], at - 1}, strip.length);
        }
        before = occupied;
    }
    for (int64_t at = 0; at < strip.length; at++) {
        vh_strip_prefetch(&strip, strip.is_last ? (void *)strip.out : strip.between, at);
        if (vh_strip_word(&strip, at))
            store_row(&work, &strip, lattice->unit, at);
    }
}

void VH_CPU(lattice_strip)(const vh_lattice *lattice, const vh_strip *strip, void *scratch) {
    vh_strip full = *strip;
    full.lanes = 64; /* As a constant, this unrolls the loops over a row. */
    if (strip->lanes == 64)
        measure_strip(lattice, full, scratch);
    else
        measure_strip(lattice, *strip, scratch);
}
