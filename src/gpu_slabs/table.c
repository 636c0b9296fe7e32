#include "gpu_slabs/primitives.h"

/* The CPU stands in for a primitive that is not listed. `reindex`, `argmax` and `bounding_box` are
 * left out because they cost less on the host, where their data is, than a transfer would. */
/* clang-format off */
#define SLAB_PRIMITIVES(X) \
    X(convolve) X(median) X(stencil) X(gradient) \
    X(value_range) X(histogram) X(sort) X(tabulate) X(sum) X(sum_boxes) \
    X(sum_labels) X(sum_differences) X(map) X(select) X(select_non_zero) X(expand) X(count) \
    X(logic) X(dilate) X(distance) X(find_components) X(keep_seeded) X(filter_components) \
    X(number_components) X(write_labels) X(geodesic_labels) X(resample) X(resample_argmax) \
    X(resample_affine) X(look_up) X(dilate_values)
/* clang-format on */

#define ENTRY(name) .name = vh_slabs_##name,

const vh_backend *vh_backend_slabs(void) {
    static const vh_backend table = {.memory = VH_MEMORY_HOST, SLAB_PRIMITIVES(ENTRY)};
    return &table;
}
