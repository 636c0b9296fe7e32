#include "steps/geometry/sampling.h"

#include "core/memory.h"
#include "util/elementary.h"

/* In voxels. The float32 numbers of a header move an ordinary scan's corners by less. */
#define SNAP_DISTANCE 2e-4
/* In voxels. Sums of such positions fit the fixed point. */
#define FURTHEST_POSITION 0x1p28

/* This rounds a position to its 24 bits of fraction, which are cut off later. */
enum { HALF_A_LAST_BIT = 1 << 7 };

static bool snap_to_half(double *position) {
    const double half = rint(2 * *position) / 2;
    const bool is_near = fabs(*position - half) <= SNAP_DISTANCE;
    *position = is_near ? half : *position;
    return is_near;
}

/* Snaps a row that follows one axis of m voxels, if both outer faces or both end centres lie on
 * the input's faces or centres. */
static void snap_row(double row[4], int column, double m, double *divisor) {
    double first_face = row[3] - row[column] / 2, last_face = first_face + row[column] * m;
    double first = row[3], last = first + row[column] * (m - 1);
    if (snap_to_half(&first_face) && snap_to_half(&last_face)) {
        *divisor = 2 * m;
        row[column] = 2 * (last_face - first_face);
        row[3] = 2 * m * first_face + (last_face - first_face);
    } else if (snap_to_half(&first) && snap_to_half(&last)) {
        *divisor = m - 1;
        row[column] = last - first;
        row[3] = first * (m - 1);
    }
}

/* Returns the only output axis that a row follows, or -1 if there is none, or 3 for several. */
static int drop_slight_turns(double row[4], const int64_t size[3]) {
    int followed = -1;
    for (int column = 0; column < 3; column++) {
        const double from_centre = row[column] * ((double)size[column] - 1) / 2;
        if (fabs(from_centre) <= SNAP_DISTANCE) {
            row[3] += from_centre;
            row[column] = 0;
        } else {
            followed = followed < 0 ? column : 3;
        }
    }
    return followed;
}

vh_sampling vh_sampling_of(const vh_image *grid, const vh_lattice_change *change) {
    vh_sampling made = {.divisors = {1, 1, 1}, .is_separable = true};
    memcpy(made.in, grid->size, sizeof made.in);
    memcpy(made.out, change->size, sizeof made.out);
    memcpy(made.rows, change->matrix, sizeof made.rows);
    unsigned taken = 0;
    for (int axis = 0; axis < 3; axis++) {
        double *row = made.rows[axis];
        made.shrinking[axis] = vh_norm(row[0], row[1], row[2]);
        const int column = made.follows[axis] = drop_slight_turns(row, made.out);
        if (column < 0) {
            snap_to_half(&row[3]);
            continue;
        }
        if (column < 3)
            snap_row(row, column, (double)made.out[column], &made.divisors[axis]);
        made.is_separable &= column < 3 && !(taken >> column & 1);
        taken |= 1U << column;
    }
    for (int axis = 0; axis < 3 && made.is_separable; axis++) {
        if (made.follows[axis] < 0)
            made.follows[axis] = taken >> axis & 1 ? VH_LOWEST_BIT(~taken) : axis;
        taken |= 1U << made.follows[axis];
    }
    return made;
}

/* Returns the position of the middle of the output, and how far from it the centres reach. */
static double middle_along(const vh_sampling *sampling, const double direction[3], double *reach) {
    double middle = 0;
    *reach = 0;
    for (int column = 0; column < 4; column++) {
        double step = 0;
        for (int axis = 0; axis < 3; axis++)
            step += direction[axis] * sampling->rows[axis][column] / sampling->divisors[axis];
        const double half = column < 3 ? step * ((double)sampling->out[column] - 1) / 2 : 0;
        middle += column < 3 ? half : step;
        *reach += fabs(half);
    }
    return middle;
}

bool vh_sampling_is_in_range(const vh_sampling *sampling) {
    bool is_in_range = true;
    for (int axis = 0; axis < 3; axis++) {
        double reach;
        const double middle =
            middle_along(sampling, (double[]){axis == 0, axis == 1, axis == 2}, &reach);
        is_in_range &= fabs(middle) + reach <= FURTHEST_POSITION;
    }
    return is_in_range;
}

/* Two boxes are apart if and only if a plane along two of their edges separates them. */
bool vh_sampling_overlaps(const vh_sampling *sampling) {
    double edges[6][3];
    for (int edge = 0; edge < 3; edge++) {
        for (int axis = 0; axis < 3; axis++) {
            edges[edge][axis] = edge == axis;
            edges[3 + edge][axis] = sampling->rows[axis][edge] / sampling->divisors[axis];
        }
    }
    for (int pair = 0; pair < 36; pair++) {
        const double *a = edges[pair / 6], *b = edges[pair % 6];
        const double normal[3] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                                  a[0] * b[1] - a[1] * b[0]};
        double reach, gap = middle_along(sampling, normal, &reach);
        for (int axis = 0; axis < 3; axis++) {
            gap -= normal[axis] * ((double)sampling->in[axis] - 1) / 2;
            reach += fabs(normal[axis]) * (double)sampling->in[axis] / 2;
        }
        if (fabs(gap) > reach)
            return false;
    }
    return true;
}

static int64_t to_fixed(const vh_sampling *sampling, int axis, double position) {
    return llrint(position / sampling->divisors[axis] * (double)VH_POSITION_ONE);
}

void vh_sampling_matrix(const vh_sampling *sampling, int64_t matrix[3][4]) {
    for (int axis = 0; axis < 3; axis++)
        for (int column = 0; column < 4; column++)
            matrix[axis][column] = to_fixed(sampling, axis, sampling->rows[axis][column]) +
                                   (column == 3 ? HALF_A_LAST_BIT : 0);
}

static int64_t separable_position(const vh_sampling *sampling, int axis, int64_t index) {
    const double *row = sampling->rows[axis];
    return to_fixed(sampling, axis, row[3] + row[sampling->follows[axis]] * (double)index) +
           HALF_A_LAST_BIT;
}

bool vh_sampling_reaches_outside(const vh_sampling *sampling) {
    vh_affine affine;
    vh_sampling_matrix(sampling, affine.matrix);
    bool reaches = false;
    for (int corner = 0; corner < 8; corner++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = corner >> axis & 1 ? sampling->out[axis] - 1 : 0;
        for (int axis = 0; axis < 3; axis++) {
            const int64_t position =
                sampling->is_separable
                    ? separable_position(sampling, axis, at[sampling->follows[axis]])
                    : vh_affine_position(&affine, axis, at[0], at[1], at[2]);
            reaches |= !vh_position_is_inside(position, (int32_t)sampling->in[axis]);
        }
    }
    return reaches;
}

bool vh_sampling_hits_centres(const vh_sampling *sampling, int axis) {
    bool hits = true;
    for (int column = 0; column < 4; column++)
        hits &= fmod(sampling->rows[axis][column], sampling->divisors[axis]) == 0;
    return hits || sampling->in[axis] == 1;
}

vh_status vh_sampling_taps(vh_context *context, const vh_sampling *sampling,
                           vh_interpolation interpolation, int axis, vh_axis_taps *taps) {
    const int64_t count = sampling->out[sampling->follows[axis]];
    const int32_t n = (int32_t)sampling->in[axis];
    /* The spline passes through the voxels, so such an axis keeps them and has no coefficients. */
    const bool copies =
        interpolation == VH_INTERPOLATION_CUBIC && vh_sampling_hits_centres(sampling, axis);
    vh_taps *table;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *table, &table));
    *taps = (vh_axis_taps){table, count, 0};
    for (int64_t index = 0; index < count; index++) {
        const int64_t position = separable_position(sampling, axis, index);
        const int32_t own = vh_clamp_index(vh_nearest_index(position), 0, n - 1);
        table[index] = copies ? (vh_taps){{own, own, own, own}, {0.25F, 0.25F, 0.25F, 0.25F}}
                              : vh_taps_at(interpolation, position, n);
        if (vh_position_is_inside(position, n)) {
            taps->first = vh_min(taps->first, index);
            taps->end = index + 1;
        }
    }
    return VH_OK;
}
