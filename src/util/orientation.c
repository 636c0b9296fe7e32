#include "util/orientation.h"

#include "util/elementary.h"

#include <math.h>

/* Above the rounding of a quaternion stored as floats, and far below any deliberate tilt. */
#define OBLIQUE_SINE 1e-3

enum { POLAR_ITERATIONS = 60 };

/* Takes out shear by Newton's polar iteration: the mean of a matrix and its inverse transpose. */
static bool make_orthogonal(double matrix[3][3]) {
    for (int iteration = 0; iteration < POLAR_ITERATIONS; iteration++) {
        double cofactor[3][3];
        double determinant = 0;
        for (int row = 0; row < 3; row++) {
            const double *up = matrix[(row + 1) % 3];
            const double *down = matrix[(row + 2) % 3];
            for (int axis = 0; axis < 3; axis++)
                cofactor[row][axis] = up[(axis + 1) % 3] * down[(axis + 2) % 3] -
                                      up[(axis + 2) % 3] * down[(axis + 1) % 3];
            determinant += matrix[row][0] * cofactor[row][0];
        }
        if (!(fabs(determinant) > 1e-12))
            return false;
        for (int row = 0; row < 3; row++)
            for (int axis = 0; axis < 3; axis++)
                matrix[row][axis] = (matrix[row][axis] + cofactor[row][axis] / determinant) / 2;
    }
    return true;
}

/* Of the unnamed axes, the one closest to a world axis takes the nearest that is still free. */
static void name_closest_axis(double rotation[3][3], bool row_is_taken[3], vh_orientation *found) {
    int chosen = 0;
    double best = -1;
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3; row++) {
            if (!found->letters[axis] && fabs(rotation[row][axis]) > best) {
                best = fabs(rotation[row][axis]);
                chosen = axis;
            }
        }
    }
    int nearest = 0;
    for (int row = 1; row < 3; row++)
        if (row_is_taken[nearest] ||
            (!row_is_taken[row] && fabs(rotation[row][chosen]) > fabs(rotation[nearest][chosen])))
            nearest = row;
    row_is_taken[nearest] = true;
    found->axis[nearest] = chosen;
    found->reversed[nearest] = rotation[nearest][chosen] < 0;
    found->letters[chosen] = (found->reversed[nearest] ? "LPI" : "RAS")[nearest];
}

vh_orientation vh_find_orientation(const double affine[12]) {
    vh_orientation found = {.axis = {0, 1, 2}};
    double directions[3][3];
    for (int axis = 0; axis < 3; axis++) {
        const double length = vh_norm(affine[axis], affine[4 + axis], affine[8 + axis]);
        int components = 0;
        for (int row = 0; row < 3; row++) {
            directions[row][axis] = affine[4 * row + axis] / length;
            components += fabs(directions[row][axis]) > OBLIQUE_SINE;
        }
        found.oblique = found.oblique || components > 1;
    }
    bool row_is_taken[3] = {false};
    if (make_orthogonal(directions))
        for (int axis = 0; axis < 3; axis++)
            name_closest_axis(directions, row_is_taken, &found);
    return found;
}
