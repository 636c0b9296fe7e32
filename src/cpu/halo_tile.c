#include "cpu/halo_tile.h"

const float *VH_CPU(load_halo_tile)(const vh_volume *in, const vh_tile *box, int64_t width,
                                    const int radius[3], int64_t row, int64_t plane,
                                    float *floats) {
    const int64_t first = box->start[0] - radius[0], count = width + 2 * (int64_t)radius[0];
    for (int64_t k = 0; k < box->length[2] + 2 * (int64_t)radius[2]; k++) {
        const int64_t z = vh_border_index(box->start[2] - radius[2] + k, in->nz, VH_BORDER_REFLECT);
        for (int64_t j = 0; j < box->length[1] + 2 * (int64_t)radius[1]; j++) {
            const int64_t y =
                vh_border_index(box->start[1] - radius[1] + j, in->ny, VH_BORDER_REFLECT);
            float *to = floats + k * plane + j * row;
            VH_FOR_TYPE(in->type, T, {
                const T *from = (const T *)in->data + (z * in->ny + y) * in->nx;
                VH_LOAD_ROW(T, VH_TO_FLOAT, to, from, in->nx, first, count, VH_BORDER_REFLECT);
            });
        }
    }
    return floats + radius[0] + radius[1] * row + radius[2] * plane;
}

void VH_CPU(limit_tile)(vh_tile_hints *hints, const vh_volume *in, int64_t most_voxels) {
    int64_t *most = hints->most;
    const int64_t size[3] = {in->nx, in->ny, in->nz};
    for (int axis = 0; axis < 3; axis++)
        most[axis] = vh_min(most[axis], size[axis]);
    while (most[0] * most[1] * most[2] > vh_max(most_voxels, hints->multiple[0])) {
        const int across = most[1] > most[2] ? 1 : 2;
        const int axis = most[0] > hints->multiple[0] * most[across] ? 0 : across;
        most[axis] = (most[axis] + 1) / 2;
    }
}
