#include "stencils.h"

#include "core/geometry.h"
#include "draws.h"
#include "neighbours.h"
#include "util/elementary.h"

padded pad_values(const volume *v, const double *values, const int radius[3]) {
    int64_t *sources[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        sources[axis] = extend_axis(v->size[axis], radius[axis], VH_BORDER_REFLECT);
        size[axis] = v->size[axis] + 2 * (int64_t)radius[axis];
    }
    padded around = {.steps = {1, size[0], size[0] * size[1]}};
    double *to = around.storage = calloc(around.steps[2] * size[2], sizeof *to);
    for (int64_t z = 0; z < size[2]; z++)
        for (int64_t y = 0; y < size[1]; y++)
            for (int64_t x = 0; x < size[0]; x++)
                *to++ = as_float(values[(sources[2][z] * v->size[1] + sources[1][y]) * v->size[0] +
                                        sources[0][x]]);
    around.first = around.storage + offset_in(&around, radius[0], radius[1], radius[2]);
    for (int axis = 0; axis < 3; axis++)
        free(sources[axis]);
    return around;
}

const double *padded_at(const volume *v, const padded *around, int64_t index) {
    const int64_t row = index / v->size[0];
    return around->first + index % v->size[0] + row % v->size[1] * around->steps[1] +
           row / v->size[1] * around->steps[2];
}

double given_or_reported(const volume *v, double given, const char *name) {
    return isnan(given) ? *reported(v, name, 1) : given;
}

double noise_of(const volume *v, double given) {
    const double noise = given_or_reported(v, given, "noise");
    return noise < 1e-30 ? 0 : noise;
}

void draw_noise(step_case *each, const vh_option *option, void *field) {
    const double difference = fabs(draw_level(each) - draw_level(each));
    *(double *)field =
        draw_below(each, 20) ? ONE_OF(each, 0.1, 0.3, 1) * fmin(difference, 1e30) + 0.5 : 0;
}

void expect_near(const volume *v, int64_t index, double wanted, double tolerance) {
    const double got = v->result[index];
    if (isfinite(wanted) ? !(fabs(got - wanted) <= tolerance) : !is_same(got, wanted))
        ck_abort_msg("%s: at %ld: %.9g for %.9g, with a tolerance of %g", v->each->name,
                     (long)index, got, wanted, tolerance);
}

double voxels_along(const volume *v, const vh_length lengths[3], int axis) {
    const double unit = lengths[axis].unit == VH_LENGTH_MM ? v->spacing[axis] : 1;
    return v->size[axis] > 1 ? lengths[axis].value / unit : 0;
}

/* The dual basis is the inverse of the metric, times the edges of a voxel. Gauss-Jordan elimination
 * finds it. */
void dual_axes(const volume *v, double axes[3][3]) {
    const vh_image *image = v->each->input;
    const bool is_sheared = vh_grid_is_sheared(image);
    double metric[3][3];
    for (int a = 0; a < 3; a++) {
        for (int row = 0; row < 3; row++)
            axes[a][row] = is_sheared ? image->geometry.affine[row][a] : row == a;
        vh_make_unit(axes[a]);
        for (int row = 0; row < 3; row++)
            axes[a][row] *= v->size[a] > 1 ? v->spacing[a] : 0;
    }
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            metric[a][b] = vh_dot(axes[a], axes[b]) + (a == b && v->size[a] == 1);
    for (int pivot = 0; pivot < 3; pivot++) {
        for (int step = 0; step < 3; step++) {
            const int a = (pivot + step) % 3;
            const double factor = (metric[a][pivot] - (a == pivot)) / metric[pivot][pivot];
            for (int column = 0; column < 3; column++) {
                metric[a][column] -= factor * metric[pivot][column];
                axes[a][column] -= factor * axes[pivot][column];
            }
        }
    }
}
