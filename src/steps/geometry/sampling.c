#include "steps/geometry/sampling.h"

#include "util/elementary.h"

/* In voxels. The float32 numbers of a header move an ordinary scan's corners by less. */
#define SNAP_DISTANCE 2e-4
/* In voxels. Sums of such positions fit the fixed point. */
#define FURTHEST_POSITION 0x1p28

/* A position is later cut to 24 bits of fraction. Adding this rounds it, so that thirds and the
 * like land exactly on the centres and faces that they should. */
enum { HALF_A_LAST_BIT = 1 << 7 };

static bool snap_to_half(double *position) {
    const double half = rint(2 * *position) / 2;
    const bool is_near = fabs(*position - half) <= SNAP_DISTANCE;
    *position = is_near ? half : *position;
    return is_near;
}

/* Snaps a row that follows one axis of m voxels, if both outer faces or both end centres lie on
 * the input's faces or centres. */
static void snap_row(double row[4], int column, double m) {
    double first_face = row[3] - row[column] / 2, last_face = first_face + row[column] * m;
    double first = row[3], last = first + row[column] * (m - 1);
    if (snap_to_half(&first_face) && snap_to_half(&last_face)) {
        row[column] = (last_face - first_face) / m;
        row[3] = first_face + row[column] / 2;
    } else if (snap_to_half(&first) && snap_to_half(&last)) {
        row[column] = (last - first) / (m - 1);
        row[3] = first;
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
    vh_sampling made = {.is_separable = true};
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
            snap_row(row, column, (double)made.out[column]);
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
            step += direction[axis] * sampling->rows[axis][column];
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
            edges[3 + edge][axis] = sampling->rows[axis][edge];
        }
    }
    for (int pair = 0; pair < 36; pair++) {
        const double *a = edges[pair / 6], *b = edges[pair % 6];
        double normal[3];
        vh_cross(a, b, normal);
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

static int64_t to_fixed(double position) {
    return llrint(position * (double)VH_POSITION_ONE);
}

void vh_sampling_matrix(const vh_sampling *sampling, int64_t matrix[3][4]) {
    for (int axis = 0; axis < 3; axis++)
        for (int column = 0; column < 4; column++)
            matrix[axis][column] =
                to_fixed(sampling->rows[axis][column]) + (column == 3 ? HALF_A_LAST_BIT : 0);
}

vh_axis_map vh_sampling_axis(const vh_sampling *sampling, int axis) {
    const double start = sampling->rows[axis][3],
                 step = sampling->rows[axis][sampling->follows[axis]];
    const double scaled = step * (double)VH_POSITION_ONE;
    /* The spline passes through the voxels, so an axis that only hits their centres keeps them. */
    return (vh_axis_map){.start = to_fixed(start) + HALF_A_LAST_BIT,
                         .step = (int64_t)floor(scaled),
                         .fine = (uint32_t)fmin((scaled - floor(scaled)) * 0x1p32, UINT32_MAX),
                         .n = (int32_t)sampling->in[axis],
                         .copies = sampling->in[axis] == 1 ||
                                   (start == floor(start) && step == floor(step))};
}

/* These two use the positions that their primitives do, which may differ in the last bit. */
static bool an_end_is_outside(const vh_sampling *sampling, int axis) {
    const vh_axis_map map = vh_sampling_axis(sampling, axis);
    return !vh_axis_is_inside(&map, 0) ||
           !vh_axis_is_inside(&map, sampling->out[sampling->follows[axis]] - 1);
}

static bool a_corner_is_outside(const vh_sampling *sampling) {
    const int64_t *size = sampling->out;
    vh_affine affine;
    vh_sampling_matrix(sampling, affine.matrix);
    for (int corner = 0; corner < 8; corner++) {
        for (int axis = 0; axis < 3; axis++) {
            const int64_t position = vh_affine_position(&affine, axis, (corner & 1) * (size[0] - 1),
                                                        (corner >> 1 & 1) * (size[1] - 1),
                                                        (corner >> 2) * (size[2] - 1));
            if (!vh_position_is_inside(position, (int32_t)sampling->in[axis]))
                return true;
        }
    }
    return false;
}

bool vh_sampling_reaches_outside(const vh_sampling *sampling) {
    if (!sampling->is_separable)
        return a_corner_is_outside(sampling);
    return an_end_is_outside(sampling, 0) || an_end_is_outside(sampling, 1) ||
           an_end_is_outside(sampling, 2);
}
