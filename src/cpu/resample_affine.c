/* Resampling at any rotation. A row of a tile is done in short loops that are each vectorised: one
 * for the taps along each axis, and one for each voxel that an output reads. */
#include "cpu/tiles.h"

enum { WIDTH = 64 };

typedef struct resampling {
    vh_volume in, out;
    const vh_affine *how;
} resampling;

typedef struct row_taps {
    int64_t offset[3][VH_MAX_TAPS][WIDTH]; /* in input voxels */
    float weight[3][VH_MAX_TAPS][WIDTH];
    int32_t is_inside[WIDTH];
} row_taps;

/* Outputs beyond the row's end repeat its last position. Returns whether any is inside. */
VH_INLINE bool find_taps(vh_interpolation interpolation, const resampling *work,
                         const int64_t start[3], int count, row_taps *restrict row) {
    const int64_t size[3] = {work->in.nx, work->in.ny, work->in.nz};
    const int64_t strides[3] = {1, size[0], size[0] * size[1]};
    for (int x = 0; x < WIDTH; x++)
        row->is_inside[x] = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t first = vh_affine_position(work->how, axis, start[0], start[1], start[2]);
        const int64_t step = work->how->matrix[axis][0], stride = strides[axis];
        const int32_t n = (int32_t)size[axis];
        for (int x = 0; x < WIDTH; x++) {
            const int64_t position = first + step * (x < count ? x : count - 1);
            const vh_taps taps = vh_taps_at(interpolation, position, n);
            row->is_inside[x] &= vh_position_is_inside(position, n);
            for (int tap = 0; tap < VH_TAP_COUNT(interpolation); tap++) {
                row->offset[axis][tap][x] = taps.index[tap] * stride;
                row->weight[axis][tap][x] = taps.weight[tap];
            }
        }
    }
    int32_t any = 0;
    for (int x = 0; x < WIDTH; x++)
        any |= row->is_inside[x];
    return any;
}

#define OFFSET(row, i, j, k, x) \
    ((row)->offset[0][i][x] + (row)->offset[1][j][x] + (row)->offset[2][k][x])

VH_INLINE void add_taps(int tap, const float *weights, const float *values, float *restrict sums) {
    for (int x = 0; x < WIDTH; x++)
        sums[x] = vh_add_tap(tap, weights[x], values[x], tap ? sums[x] : 0);
}

static void blend_along_x(int count, const vh_volume *in, const row_taps *row, int j, int k,
                          float *restrict sums) {
    float values[WIDTH];
    for (int i = 0; i < count; i++) {
        VH_FOR_TYPE(in->type, T, {
            for (int x = 0; x < WIDTH; x++)
                values[x] = (float)((const T *)in->data)[OFFSET(row, i, j, k, x)];
        });
        add_taps(i, row->weight[0][i], values, sums);
    }
}

static void blend(int count, const vh_volume *in, const row_taps *row, int32_t *restrict keys) {
    float along[3][WIDTH] = {0};
    for (int k = 0; k < count; k++) {
        for (int j = 0; j < count; j++) {
            blend_along_x(count, in, row, j, k, along[0]);
            add_taps(j, row->weight[1][j], along[0], along[1]);
        }
        add_taps(k, row->weight[2][k], along[1], along[2]);
    }
    for (int x = 0; x < WIDTH; x++)
        keys[x] = vh_float_key(along[2][x]);
}

static void choose_labels(const vh_volume *in, const row_taps *row, int32_t *restrict keys) {
    int32_t corners[8][WIDTH], differences[WIDTH] = {0};
    for (int corner = 0; corner < 8; corner++) {
        VH_FOR_TYPE(in->type, T, {
            const T *from = in->data;
            for (int x = 0; x < WIDTH; x++) {
                const T label = from[OFFSET(row, corner & 1, corner >> 1 & 1, corner >> 2, x)];
                corners[corner][x] = VH_SCORE_KEY(T, VH_ENCODING_PLAIN, label);
            }
        });
        for (int x = 0; x < WIDTH; x++)
            differences[x] |= corners[corner][x] ^ corners[0][x];
    }
    memcpy(keys, corners[0], sizeof corners[0]);
    for (int x = 0; x < WIDTH; x++) {
        if (!differences[x])
            continue;
        vh_cell cell = {{0}, {row->weight[0][1][x], row->weight[1][1][x], row->weight[2][1][x]}};
        for (int corner = 0; corner < 8; corner++)
            cell.corner[corner] = corners[corner][x];
        keys[x] = vh_heaviest_label(&cell);
    }
}

static void choose_nearest(const vh_volume *in, const row_taps *row, int32_t *restrict keys) {
    VH_FOR_TYPE(in->type, T, {
        for (int x = 0; x < WIDTH; x++)
            keys[x] = VH_KEY(T, ((const T *)in->data)[OFFSET(row, 0, 0, 0, x)]);
    });
}

static void resample_row(const resampling *work, const int64_t start[3], int count, row_taps *row) {
    const vh_interpolation interpolation = work->how->interpolation;
    int32_t keys[WIDTH] = {0};
    if (interpolation == VH_INTERPOLATION_NEAREST) {
        if (find_taps(VH_INTERPOLATION_NEAREST, work, start, count, row))
            choose_nearest(&work->in, row, keys);
    } else if (interpolation == VH_INTERPOLATION_CUBIC) {
        if (find_taps(VH_INTERPOLATION_CUBIC, work, start, count, row))
            blend(4, &work->in, row, keys);
    } else if (find_taps(VH_INTERPOLATION_LINEAR, work, start, count, row)) {
        if (interpolation == VH_INTERPOLATION_LABELS)
            choose_labels(&work->in, row, keys);
        else
            blend(2, &work->in, row, keys);
    }
    const vh_volume *out = &work->out;
    VH_FOR_TYPE(out->type, T, {
        T *restrict to = (T *)out->data + (start[2] * out->ny + start[1]) * out->nx + start[0];
        const T outside = VH_TO_VOXEL(T, work->how->outside);
        for (int x = 0; x < count; x++)
            to[x] = row->is_inside[x] ? VH_FROM_KEY(T, keys[x]) : outside;
    });
}

static void resample_tile(const void *shared, const vh_tile *tile, void *scratch) {
    const int64_t *start = tile->start;
    for (int64_t z = start[2]; z < start[2] + tile->length[2]; z++)
        for (int64_t y = start[1]; y < start[1] + tile->length[1]; y++)
            resample_row(shared, (int64_t[]){start[0], y, z}, (int)tile->length[0], scratch);
}

/* Tiles are nearly cubes, so that what they read fits the cache at any rotation. */
vh_status VH_CPU(resample_affine)(vh_context *context, const vh_volume *in, const vh_affine *how,
                                  const vh_volume *out) {
    const vh_tiling tiling = {{out->nx, out->ny, out->nz}, {WIDTH, 32, 32}};
    return VH_CPU(for_tiles)(context, &tiling, sizeof(row_taps), resample_tile,
                             &(resampling){*in, *out, how});
}
