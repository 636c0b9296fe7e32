#include "cpu/resample_rows.h"

enum { LANES = VH_LANES(float) };

void VH_CPU(prepare_row_taps)(const vh_separable *how, const vh_tile *tile, vh_row_taps *row) {
    const vh_taps *taps = how->axes[0].taps + tile->start[0];
    const int64_t count = tile->length[0];
    const int tap_count = VH_TAP_COUNT(how->interpolation);
    int64_t last;
    vh_taps_span(taps, count, tap_count, &row->first, &last);
    row->length = last - row->first + 1;
    row->width = vh_round_up(count, LANES);
    row->is_near = true;
    for (int tap = 0; tap < tap_count; tap++) {
        for (int64_t start = 0; start < count; start += LANES) {
            int32_t base = INT32_MAX;
            for (int64_t x = start; x < vh_min(start + LANES, count); x++)
                base = (int32_t)vh_min(base, taps[x].index[tap]);
            row->base[tap][start / LANES] = (int32_t)(base - row->first);
            for (int64_t x = start; x < start + LANES; x++) {
                const vh_taps *own = &taps[vh_min(x, count - 1)];
                row->index[tap][x] = own->index[tap] - base;
                row->weight[tap][x] = own->weight[tap];
                row->is_near &= row->index[tap][x] < 2 * LANES;
            }
        }
    }
}

void VH_CPU(fill_outside)(const vh_separable *how, const vh_tile *tile, int64_t y, int64_t z,
                          const vh_volume *out) {
    const vh_axis_taps *axes = how->axes;
    const int64_t first = tile->start[0], end = first + tile->length[0];
    const bool crosses =
        y >= axes[1].first && y < axes[1].end && z >= axes[2].first && z < axes[2].end;
    const int64_t enters = crosses ? vh_min(axes[0].first, end) : end;
    const int64_t leaves = crosses ? vh_max(axes[0].end, first) : end;
    if (enters <= first && leaves >= end)
        return;
    VH_FOR_TYPE(out->type, T, {
        T *row = (T *)out->data + (z * out->ny + y) * out->nx;
        const T outside = VH_TO_VOXEL(T, how->outside);
        for (int64_t x = first; x < enters; x++)
            row[x] = outside;
        for (int64_t x = leaves; x < end; x++)
            row[x] = outside;
    });
}
