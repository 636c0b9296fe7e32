/* The CPU's driver for pointwise functions. It converts a block of each input to floats or doubles,
 * so that loading, mapping and storing are each a short loop that is vectorised. */
#include "cpu/kernels.h"
#include "cpu/simd.h"

enum { BLOCK = 128 };

typedef struct mapping_work {
    const vh_volume *in, *out;
    int input_count;
    const vh_mapping *mapping;
    const vh_bits *within;
    bool in_float;
} mapping_work;

#define REAL float
#include "cpu/map_template.h"
#define REAL double
#include "cpu/map_template.h"

static void map_range(const mapping_work *work, int64_t first, int64_t count,
                      const uint64_t *within) {
    for (int64_t done = 0; done < count; done += BLOCK)
        (work->in_float ? map_block_float : map_block_double)(work, first + done,
                                                              (int)vh_min(BLOCK, count - done),
                                                              within ? within + done / 64 : NULL);
}

static void map_rows(void *shared, int64_t first, int64_t end, int worker) {
    const mapping_work *work = shared;
    const vh_bits *within = work->within;
    const int64_t nx = work->out->nx;
    if (!within) {
        map_range(work, first * nx, (end - first) * nx, NULL);
        return;
    }
    for (int64_t row = first; row < end; row++)
        map_range(work, row * nx, nx, within->words + row * within->row_words);
}

vh_status VH_CPU(map)(vh_context *context, const vh_volume *in, const vh_mapping *mapping,
                      const vh_bits *within, const vh_volume *out) {
    mapping_work work = {.in = in,
                         .out = out,
                         .input_count = vh_map_input_count(mapping->kind),
                         .mapping = mapping,
                         .within = within,
                         .in_float = vh_maps_in_float(mapping->kind, in, out)};
    return VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, map_rows, &work);
}
