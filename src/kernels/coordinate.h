/* This item function (kernels/items.h) writes one row of the affine, applied to each voxel. */
#ifndef VH_KERNELS_COORDINATE_H
#define VH_KERNELS_COORDINATE_H

#include "core/volume.h"

/* An item takes this many voxels of a row. */
enum { VH_COORDINATE_VOXELS = 8 };

typedef struct vh_coordinate_work {
    double row[4];
    int64_t row_items;
    vh_volume out; /* float32 */
} vh_coordinate_work;

VH_INLINE void vh_item_write_coordinates(const vh_coordinate_work *work, int64_t item) {
    const vh_volume *out = &work->out;
    const int64_t row = vh_quotient(item, work->row_items), z = vh_quotient(row, out->ny);
    const int64_t first = (item - row * work->row_items) * VH_COORDINATE_VOXELS;
    const double start =
        work->row[1] * (double)(row - z * out->ny) + work->row[2] * (double)z + work->row[3];
    for (int64_t x = first; x < first + VH_COORDINATE_VOXELS && x < out->nx; x++)
        ((float *)out->data)[row * out->nx + x] = (float)(work->row[0] * (double)x + start);
}

#endif
