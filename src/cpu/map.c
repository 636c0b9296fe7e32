/* Pointwise functions of voxel values. Each 64 voxels are converted to doubles, so that loading,
 * mapping and storing are each a short loop that is vectorised. */
#include "cpu/kernels.h"

typedef struct mapping_work {
    const vh_volume *in, *out;
    const vh_mapping *mapping;
    const vh_bits *within;
} mapping_work;

VH_INLINE void map_as(vh_mapping_kind kind, const vh_mapping *mapping, double *restrict values,
                      int count) {
    const vh_mapping own = *mapping; /* Loads that depend on a value would not be vectorised. */
    for (int at = 0; at < count; at++)
        values[at] = vh_map_value(kind, &own, values[at]);
}

/* vh_class_of with its loops exchanged, so that the inner one is vectorised: 3 times as fast. */
static void classify(const vh_mapping *restrict mapping, double *restrict values, int count) {
    const double for_nan = mapping->for_nan;
    double classes[64];
    for (int at = 0; at < count; at++)
        classes[at] = isnan(values[at]) ? for_nan : 0;
    for (int edge = 0; edge < mapping->edge_count; edge++)
        for (int at = 0; at < count; at++)
            classes[at] += values[at] > mapping->edges[edge] ? 1 : 0;
    for (int at = 0; at < count; at++)
        values[at] = classes[at];
}

static void map_values(const vh_mapping *restrict mapping, double *restrict values, int count) {
    if (mapping->kind == VH_MAP_LINE)
        map_as(VH_MAP_LINE, mapping, values, count);
    else if (mapping->kind == VH_MAP_WINDOW)
        map_as(VH_MAP_WINDOW, mapping, values, count);
    else if (mapping->kind == VH_MAP_CLASSES)
        classify(mapping, values, count);
    else
        map_as(VH_MAP_COPY, mapping, values, count);
}

static void map_word(const mapping_work *work, int64_t first, int count, uint64_t inside) {
    double values[64];
    vh_read_values(work->in, first, count, values);
    map_values(work->mapping, values, count);
    const double outside = work->mapping->outside;
    if (inside != UINT64_MAX)
        for (int64_t at = 0; at < count; at++)
            values[at] = inside >> at & 1 ? values[at] : outside;
    VH_FOR_TYPE(work->out->type, T, {
        T *to = (T *)work->out->data + first;
        for (int at = 0; at < count; at++)
            to[at] = VH_TO_VOXEL(T, values[at]);
    });
}

static void map_rows(void *shared, int64_t first, int64_t end, int worker) {
    const mapping_work *work = shared;
    const vh_bits *within = work->within;
    const int64_t nx = work->in->nx;
    for (int64_t row = first; row < end; row++)
        for (int64_t x = 0; x < nx; x += 64)
            map_word(work, row * nx + x, (int)vh_min(64, nx - x),
                     within ? within->words[row * within->row_words + x / 64] : UINT64_MAX);
}

vh_status VH_CPU(map)(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
                      const vh_bits *within, const vh_volume *out) {
    mapping_work work = {in, out, mapping, within};
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, map_rows, &work);
}
