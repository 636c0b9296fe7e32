#include "steps/masks/ball.h"

#include "core/geometry.h"
#include "engine/space.h"

/* In voxels. On an orthogonal grid, all radii below half a voxel give the same ball. */
static const double least_radius = 0.5, least_sheared_radius = 1e-6;

/* Uses the arithmetic of the distance transform, so that both dilation methods agree. */
static bool is_in_ball(const double step[3], int64_t x, int64_t y, int64_t z) {
    const double along[3] = {(double)x * step[0], (double)y * step[1], (double)z * step[2]};
    return (float)sqrt(along[0] * along[0] + along[1] * along[1] + along[2] * along[2]) <=
           VH_BALL_RADIUS;
}

/* The longest offset in the ball along an axis with that step. */
static int64_t reach_of(double step) {
    int64_t reach = (int64_t)fmin((double)VH_BALL_RADIUS / step + 1, INT32_MAX);
    while (reach < INT32_MAX && !is_in_ball((const double[]){step, 0, 0}, reach, 0, 0))
        reach--;
    return reach;
}

/* A radius in voxels defines the ball in index space, where shear has no effect. */
static bool spans_millimetres(const vh_length radius[3], const vh_image *grid, int axis) {
    return radius[vh_index_axis(&grid->geometry, axis)].unit == VH_LENGTH_MM &&
           vh_length_in_voxels(grid, radius, axis) > least_sheared_radius;
}

/* The half-width of the ball's bounding box, from the inverse of the matrix of cosines. */
static int64_t sheared_reach(const vh_ball_shape *ball, int axis) {
    const double *c = ball->cosine;
    const double determinant = 1 + 2 * c[0] * c[1] * c[2] - c[0] * c[0] - c[1] * c[1] - c[2] * c[2];
    const double radii = sqrt((1 - c[axis] * c[axis]) / determinant) * (1 + 2 * FLT_EPSILON);
    return (int64_t)fmin(radii / ball->step[axis], INT32_MAX);
}

vh_ball_shape vh_ball_shape_of(const vh_length radius[3], const vh_image *grid) {
    vh_ball_shape ball = {.is_sheared = false};
    for (int axis = 0; axis < 3; axis++) {
        const int a = (axis + 1) % 3, b = (axis + 2) % 3;
        if (spans_millimetres(radius, grid, a) && spans_millimetres(radius, grid, b))
            ball.cosine[axis] = vh_axis_cosine(&grid->geometry, a, b);
        ball.is_sheared |= ball.cosine[axis] != 0;
    }
    for (int axis = 0; axis < 3; axis++) {
        ball.step[axis] = 1 / fmax(vh_length_in_voxels(grid, radius, axis),
                                   ball.is_sheared ? least_sheared_radius : least_radius);
        ball.reach[axis] = ball.is_sheared ? sheared_reach(&ball, axis) : reach_of(ball.step[axis]);
    }
    return ball;
}

double vh_clip_ball(const vh_ball_shape *ball, const int64_t size[3], int64_t reach[3]) {
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = vh_min(ball->reach[axis], size[axis] - 1);
    return (double)(2 * reach[1] + 1) * (double)(2 * reach[2] + 1);
}

/* The squared length is quadratic in x, so the row's ends are the roots of a quadratic. */
static bool sheared_chord(const vh_ball_shape *ball, int64_t reach, int64_t y, int64_t z,
                          vh_chord *chord) {
    const double radius = VH_BALL_RADIUS + FLT_EPSILON / 2.0; /* the most that rounds to it */
    const double v = (double)y * ball->step[1], w = (double)z * ball->step[2];
    const double middle = -(ball->cosine[2] * v + ball->cosine[1] * w);
    const double discriminant =
        radius * radius + middle * middle - (v * v + w * w + 2 * ball->cosine[0] * v * w);
    if (!(discriminant >= 0))
        return false;
    const double first = fmax(ceil((middle - sqrt(discriminant)) / ball->step[0]), -(double)reach);
    const double last = fmin(floor((middle + sqrt(discriminant)) / ball->step[0]), (double)reach);
    if (first > last)
        return false;
    *chord = (vh_chord){(int32_t)first, (int32_t)last, (int32_t)y, (int32_t)z};
    return true;
}

bool vh_ball_chord(const vh_ball_shape *ball, int64_t reach, int64_t y, int64_t z,
                   vh_chord *chord) {
    if (ball->is_sheared)
        return sheared_chord(ball, reach, y, z, chord);
    int64_t inside = -1, outside = reach + 1;
    while (outside - inside > 1) {
        const int64_t middle = (inside + outside) / 2;
        if (is_in_ball(ball->step, middle, y, z))
            inside = middle;
        else
            outside = middle;
    }
    *chord = (vh_chord){(int32_t)-inside, (int32_t)inside, (int32_t)y, (int32_t)z};
    return inside >= 0;
}
