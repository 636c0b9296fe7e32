/* Evaluates the spline of a bias field along pieces of rows. */
#ifndef VH_CPU_BIAS_ROWS_H
#define VH_CPU_BIAS_ROWS_H

#include "cpu/kernels.h"
#include "kernels/bias_arithmetic.h"

/* A whole number of a mask's words. */
enum { VH_BIAS_PIECE = 512 };

/* The rows of one span along y blend the same four rows, which this keeps. */
typedef struct vh_spline_walk {
    const vh_spline *spline;
    int64_t x, z;
    int count, span;
    float rows[4 * VH_BIAS_PIECE];
} vh_spline_walk;

static inline void vh_spline_fill_lines(const vh_spline *spline) {
    const int64_t nx = spline->axes[0].points;
    for (int64_t line = 0; line < vh_spline_line_count(spline); line++)
        for (int64_t x = 0; x < nx; x++)
            spline->lines[line * nx + x] = vh_spline_on_line(spline, x, line);
}

/* Starts on the piece that begins at x. The spline's lines must be filled. */
static inline void vh_spline_walk_start(vh_spline_walk *walk, const vh_spline *spline, int64_t x) {
    const int count = (int)vh_min(VH_BIAS_PIECE, spline->axes[0].points - x);
    *walk = (vh_spline_walk){.spline = spline, .x = x, .z = -1, .count = count};
}

/* Readies the rows, and returns the taps with which vh_spline_walk_at blends them. */
VH_INLINE vh_spline_taps vh_spline_walk_to(vh_spline_walk *walk, int64_t y, int64_t z) {
    const vh_spline_taps along_y = walk->spline->axes[1].taps[y];
    if (z == walk->z && along_y.first == walk->span)
        return along_y;
    const vh_spline spline = *walk->spline;
    const vh_spline_taps along_z = spline.axes[2].taps[z];
    for (int tap = 0; tap < 4; tap++)
        for (int at = 0; at < walk->count; at++)
            walk->rows[tap * VH_BIAS_PIECE + at] =
                vh_spline_on_plane(&spline, &along_z, walk->x + at, along_y.first + tap);
    walk->z = z;
    walk->span = along_y.first;
    return along_y;
}

VH_INLINE float vh_spline_walk_at(const vh_spline_walk *walk, const vh_spline_taps *taps, int at) {
    return vh_spline_blend(taps, walk->rows + at, VH_BIAS_PIECE);
}

#endif
