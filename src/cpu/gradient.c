/* Three convolutions, and then the differences of kernels/gradient.h along the rows. They go slab
 * by slab, since three whole volumes of fresh pages would cost more than the slabs' halos. */
#include "cpu/halo_tile.h"

enum { LANES = VH_LANES(float), HALOS_DEEP = 12, VOXELS_PER_THREAD = 1 << 20 };

typedef struct gradient_work {
    vh_volume smoothed[3];
    vh_slope_matrix matrix;
    int64_t first_row; /* of those that are not halo */
    float *out;
} gradient_work;

/* For each axis, these are the rows whose difference is taken. */
typedef struct row_pairs {
    const float *before[3], *after[3];
} row_pairs;

VH_INLINE vh_floats magnitude_at(const vh_slope_matrix *matrix, const row_pairs *rows, int64_t x) {
    vh_floats slopes[3];
    for (int axis = 0; axis < 3; axis++)
        slopes[axis] = vh_load(rows->after[axis] + x) - vh_load(rows->before[axis] + x);
    return vh_gradient_voxel(matrix, slopes[0], slopes[1], slopes[2]);
}

/* A vector that holds either end of a row is gathered, so that nothing beyond the row is read. */
static vh_floats magnitude_at_end(const vh_slope_matrix *matrix, const row_pairs *rows,
                                  int64_t first, int64_t nx) {
    float before[3][LANES], after[3][LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t x = vh_min(first + lane, nx - 1);
        for (int axis = 0; axis < 3; axis++) {
            before[axis][lane] = rows->before[axis][axis ? x : vh_max(x - 1, 0)];
            after[axis][lane] = rows->after[axis][axis ? x : vh_min(x + 1, nx - 1)];
        }
    }
    const row_pairs gathered = {{before[0], before[1], before[2]}, {after[0], after[1], after[2]}};
    return magnitude_at(matrix, &gathered, 0);
}

static void difference_rows(void *shared, int64_t first, int64_t end, int worker) {
    const gradient_work work = *(const gradient_work *)shared;
    const int64_t nx = work.smoothed->nx, ny = work.smoothed->ny, nz = work.smoothed->nz;
    for (int64_t row = work.first_row + first; row < work.first_row + end; row++) {
        const int64_t y = row % ny, z = row / ny;
        const int64_t back[3] = {0, y > 0, z > 0 ? ny : 0};
        const int64_t ahead[3] = {0, y + 1 < ny, z + 1 < nz ? ny : 0};
        row_pairs rows, inner;
        for (int axis = 0; axis < 3; axis++) {
            const float *data = work.smoothed[axis].data;
            rows.before[axis] = data + (row - back[axis]) * nx;
            rows.after[axis] = data + (row + ahead[axis]) * nx;
            inner.before[axis] = rows.before[axis] + (axis > 0); /* These start at x = 1. */
            inner.after[axis] = rows.after[axis] + (axis > 0 || nx == 1 ? 1 : 2);
        }
        float *out = work.out + row * nx;
        for (int64_t x = 0; x < nx; x += LANES)
            vh_store_result(out + x,
                            x > 0 && x + LANES < nx ? magnitude_at(&work.matrix, &inner, x - 1)
                                                    : magnitude_at_end(&work.matrix, &rows, x, nx),
                            nx - x);
    }
}

vh_status VH_CPU(gradient)(vh_context *context, const vh_volume *in,
                           const vh_gradient_kernels *kernels, const vh_volume *out) {
    const int64_t plane = in->nx * in->ny, halo = kernels->along[2].radius + 1;
    const int64_t least =
        vh_max(HALOS_DEEP * halo, (int64_t)VOXELS_PER_THREAD * context->threads / plane);
    const int64_t slabs = vh_max(1, in->nz / least);
    for (int64_t index = 0; index < slabs; index++) {
        const int64_t first = in->nz * index / slabs, end = in->nz * (index + 1) / slabs;
        const int64_t front = vh_max(first - halo, 0);
        const vh_volume slab = {(char *)in->data + front * plane * vh_type_size(in->type), in->type,
                                in->nx, in->ny, vh_min(end + halo, in->nz) - front};
        gradient_work work = {.matrix = kernels->matrix,
                              .first_row = (first - front) * in->ny,
                              .out = (float *)out->data + front * plane};
        const vh_block *mark = context->scratch;
        vh_progress_part(context, index, slabs + 1);
        vh_progress_hold(context);
        VH_TRY(vh_convolve_for_gradient(context, vh_backend_for(context, VH_MEMORY_HOST), &slab,
                                        kernels, work.smoothed));
        VH_TRY(VH_CPU(for_rows)(context, in->nx, (end - first) * in->ny, difference_rows, &work));
        vh_scratch_release(context, mark);
    }
    return VH_OK;
}
