#include "neighbours.h"
#include "per_label.h"

static void fill_mask(const volume *v) {
    const vh_fill_options *options = v->options;
    const int across = options->per_slice >= VH_SLICES_SAGITTAL
                           ? axis_along(v, (int)options->per_slice - VH_SLICES_SAGITTAL)
                           : (int)options->per_slice - VH_SLICES_I;
    const int32_t all_sides = VH_SIDES_I | VH_SIDES_J | VH_SIDES_K;
    const faces meant = faces_of(v, across < 0 ? all_sides : all_sides & ~(VH_SIDES_I << across));
    double *on_face = calloc(v->count, sizeof *on_face);
    for (int64_t index = 0; index < v->count; index++) {
        on_face[index] = touches(v, &meant, index);
        v->values[index] = v->values[index] == 0;
    }
    keep_marked(v, v->values, on_face, neighbours_of(options->connectivity, across));
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = v->values[index] == 0;
    free(on_face);
}

static double millimetres(const volume *v, const int64_t offset[3]) {
    return millimetres_along(v,
                             (double[]){(double)offset[0], (double)offset[1], (double)offset[2]});
}

static void check_fill(const volume *v) {
    if (((const vh_fill_options *)v->options)->per_label) {
        expect_per_label(v, fill_mask, millimetres);
        return;
    }
    fill_mask(v);
    expect_mask(v, v->values);
}

static const workload load = {
    .passes = 6,
    .large_cases = 1,
    PATTERNS(BLOBS, PARCELS, PERCOLATION, DENSE, BLOBS, DENSE, CHECKERBOARD)};

STEP_TEST(fill) = {
    .definition = check_fill,
    .load = &load,
    .modes = {{.options = "per-slice=none", .seed = 45},
              {.options = "per-slice=i", .seed = 46},
              {.options = "per-slice=j", .seed = 47},
              {.options = "per-slice=k", .seed = 48},
              {.options = "per-slice=sagittal", .seed = 49},
              {.options = "per-slice=coronal", .seed = 50},
              {.options = "per-slice=axial", .seed = 51},
              {.options = "per-slice=none per-label", .load = &label_maps},
              {.options = "per-slice=i per-label", .load = &label_maps},
              {.options = "per-slice=j per-label", .load = &label_maps},
              {.options = "per-slice=k sheared per-label", .load = &label_maps}},
};
