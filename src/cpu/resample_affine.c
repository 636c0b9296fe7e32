/* Resampling at any rotation. For a row of a tile, vectorised loops find the taps and combine the
 * voxels. A scalar loop between them fetches those, as fast as gather instructions would. */
#include "cpu/simd.h"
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
    union { /* the voxels of one slice, by tap along y and x */
        int32_t whole[WIDTH];
        float real[WIDTH];
    } voxels[2][VH_MAX_TAPS * VH_MAX_TAPS];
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

/* Fetches the voxels of the tap k along z into row->voxels[k % 2]. */
VH_INLINE void fetch(int count, const vh_volume *in, int k, row_taps *restrict row) {
    VH_FOR_TYPE(in->type, T, {
        const T *restrict from = in->data;
        for (int x = 0; x < WIDTH; x++) {
            for (int tap = 0; tap < count * count; tap++) {
                const T *line = from + row->offset[2][k][x] + row->offset[1][tap / count][x];
                const T voxel = line[row->offset[0][tap % count][x]];
                if (VH_IS_FLOAT(T))
                    row->voxels[k % 2][tap].real[x] = (float)voxel;
                else
                    row->voxels[k % 2][tap].whole[x] = (int32_t)voxel;
            }
        }
    });
}

VH_INLINE void blend(int count, const vh_volume *in, row_taps *row, int32_t *restrict keys) {
    float sums[WIDTH] = {0};
    for (int k = 0; k < count; k++) {
        fetch(count, in, k, row);
        for (int tap = 0; in->type != VH_FLOAT32 && tap < count * count; tap++)
            for (int x = 0; x < WIDTH; x++)
                row->voxels[k % 2][tap].real[x] = (float)row->voxels[k % 2][tap].whole[x];
        for (int x = 0; x < WIDTH; x++) {
            float plane = 0;
            for (int j = 0; j < count; j++) {
                float line = 0;
                for (int i = 0; i < count; i++)
                    line = vh_add_tap(i, row->weight[0][i][x],
                                      row->voxels[k % 2][j * count + i].real[x], line);
                plane = vh_add_tap(j, row->weight[1][j][x], line, plane);
            }
            sums[x] = vh_add_tap(k, row->weight[2][k][x], plane, sums[x]);
        }
    }
    for (int x = 0; x < WIDTH; x++)
        keys[x] = vh_float_key(sums[x]);
}

VH_INLINE vh_cell cell_at(const row_taps *row, int x) {
    vh_cell cell = {{0}, {row->weight[0][1][x], row->weight[1][1][x], row->weight[2][1][x]}};
    for (int corner = 0; corner < 8; corner++)
        cell.corner[corner] = row->voxels[corner / 4][corner % 4].whole[x];
    return cell;
}

static void choose_labels(const vh_volume *in, row_taps *row, int32_t *restrict keys) {
    fetch(2, in, 0, row);
    fetch(2, in, 1, row);
    for (int corner = 0; in->type == VH_FLOAT32 && corner < 8; corner++)
        for (int x = 0; x < WIDTH; x++)
            row->voxels[corner / 4][corner % 4].whole[x] =
                VH_SCORE_KEY(float, VH_ENCODING_PLAIN, row->voxels[corner / 4][corner % 4].real[x]);
    uint8_t is_contested[WIDTH];
    for (int x = 0; x < WIDTH; x++) {
        const vh_cell cell = cell_at(row, x);
        keys[x] = vh_nearest_label(&cell);
        is_contested[x] = vh_label_weight(&cell, keys[x]) < 0.5F;
    }
    for (uint64_t left = vh_pack_bits(is_contested); left; left &= left - 1) {
        const vh_cell cell = cell_at(row, VH_LOWEST_BIT(left));
        keys[VH_LOWEST_BIT(left)] = vh_heaviest_label(&cell);
    }
}

static void choose_nearest(const vh_volume *in, row_taps *row, int32_t *restrict keys) {
    fetch(1, in, 0, row);
    memcpy(keys, row->voxels, WIDTH * sizeof *keys);
    for (int x = 0; in->type == VH_FLOAT32 && x < WIDTH; x++)
        keys[x] = vh_float_key(row->voxels[0][0].real[x]);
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
