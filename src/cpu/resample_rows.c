#include "cpu/resample_rows.h"

enum { LANES = VH_LANES(float) };

static void count_from_bases(vh_row_taps *row, int tap) {
    for (int64_t start = 0; start < row->width; start += LANES) {
        int32_t *index = row->index[tap] + start, base = INT32_MAX;
        for (int lane = 0; lane < LANES; lane++)
            base = index[lane] < base ? index[lane] : base;
        row->base[tap][start / LANES] = (int32_t)(base - row->first);
        for (int lane = 0; lane < LANES; lane++) {
            index[lane] -= base;
            row->is_near &= index[lane] < 2 * LANES;
        }
    }
}

void VH_CPU(prepare_row_taps)(const vh_separable *how, const vh_tile *tile, vh_row_taps *row) {
    const int64_t count = tile->length[0];
    int64_t last;
    vh_axis_span(how->interpolation, how->axes, tile->start[0], count, &row->first, &last);
    row->length = last - row->first + 1;
    row->width = vh_round_up(count, LANES);
    row->enters = row->leaves = tile->start[0] + count;
    for (int64_t x = 0; x < row->width; x++) {
        const int64_t output = tile->start[0] + vh_min(x, count - 1);
        const vh_taps taps = vh_axis_taps(how->interpolation, how->axes, output);
        for (int tap = 0; tap < VH_MAX_TAPS; tap++) {
            row->index[tap][x] = taps.index[tap];
            row->weight[tap][x] = taps.weight[tap];
        }
        if (vh_axis_is_inside(how->axes, output)) {
            row->enters = vh_min(row->enters, output);
            row->leaves = output + 1;
        }
    }
    row->is_near = true;
    for (int tap = 0; tap < VH_TAP_COUNT(how->interpolation); tap++)
        count_from_bases(row, tap);
}

void VH_CPU(fill_outside)(const vh_separable *how, const vh_tile *tile, const vh_row_taps *row,
                          int64_t y, int64_t z, const vh_volume *out) {
    const int64_t first = tile->start[0], end = first + tile->length[0];
    const bool crosses = vh_axis_is_inside(&how->axes[1], y) && vh_axis_is_inside(&how->axes[2], z);
    const int64_t enters = crosses ? row->enters : end, leaves = crosses ? row->leaves : end;
    if (enters <= first && leaves >= end)
        return;
    VH_FOR_TYPE(out->type, T, {
        T *to = (T *)out->data + (z * out->ny + y) * out->nx;
        const T outside = VH_TO_VOXEL(T, how->outside);
        for (int64_t x = first; x < enters; x++)
            to[x] = outside;
        for (int64_t x = leaves; x < end; x++)
            to[x] = outside;
    });
}
