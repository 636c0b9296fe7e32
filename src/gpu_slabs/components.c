/* A component can span the volume, so the bit mask and the runs stay whole on the GPU, and
 * vh_components points there. Only the labels are written in slabs. */
#include "core/memory.h"
#include "gpu_slabs/pass.h"
#include "gpu_slabs/primitives.h"
#include "kernels/runs.h"

#include <inttypes.h>
#include <stdio.h>

/* Upper bounds on each primitive's GPU bytes per run, for the out-of-memory message. */
enum { FIND_BYTES = 4, NUMBER_BYTES = 5, FILTER_BYTES = 9, RANK_BYTES = 27 };

/* Memory for prefix sums, and for the smallest slabs of the step's later passes. */
static const size_t spare_bytes = 2 << 20;

static vh_status refuse(vh_context *context, const vh_block *mark, const vh_bits *bits,
                        uint64_t runs, size_t bytes) {
    char what[64];
    snprintf(what, sizeof what, "a bit mask and its %" PRIu64 " runs", runs);
    vh_scratch_release(context, mark);
    return vh_refuse_gpu_memory(context, bytes + spare_bytes + 2 * sizeof(int32_t) * bits->nx,
                                what);
}

/* Ends a primitive that took `bytes_per_run`, and at most one more mask, since `mark`. */
static vh_status finish_call(vh_context *context, vh_status status, const vh_block *mark,
                             const vh_components *components, size_t bytes_per_run) {
    if (status == VH_ERROR_MEMORY)
        return refuse(context, mark, &components->bits, components->run_count,
                      vh_bits_bytes(&components->bits) + bytes_per_run * components->run_count);
    vh_scratch_release(context, mark);
    return status;
}

static uint64_t count_runs(const vh_bits *bits) {
    uint64_t runs = 0;
    for (int64_t index = 0; index < vh_bits_word_count(bits); index++)
        runs += VH_POPCOUNT(
            vh_run_starts(vh_word_at(bits->words, index, index % bits->row_words == 0)));
    return runs;
}

vh_status vh_slabs_find_components(vh_context *context, const vh_bits *bits,
                                   vh_connectivity connectivity, vh_components *components) {
    const vh_block *mark = context->scratch;
    vh_bits uploaded = *bits;
    vh_status status = vh_slabs_upload(context, bits->words, vh_bits_bytes(bits), &uploaded.words);
    if (status == VH_OK)
        status = vh_backend_cuda()->find_components(context, &uploaded, connectivity, components);
    if (status != VH_ERROR_MEMORY)
        return status;
    /* This mask, its run index, a second mask, and the needs of whichever primitive comes next. */
    const uint64_t runs = count_runs(bits);
    return refuse(context, mark, bits, runs,
                  vh_bits_bytes(bits) * 21 / 8 + runs * (FIND_BYTES + RANK_BYTES));
}

/* Moves a primitive's output to the GPU. If it also reads a mask, that shares the memory. */
static vh_status upload_or_take(vh_context *context, const vh_bits **mask, vh_bits *out) {
    if (!*mask)
        return vh_scratch(context, VH_MEMORY_CUDA, vh_bits_bytes(out), &out->words);
    VH_TRY(vh_slabs_upload(context, (*mask)->words, vh_bits_bytes(out), &out->words));
    *mask = out;
    return VH_OK;
}

static vh_status keep_seeded(vh_context *context, const vh_components *components, vh_seeds seeds,
                             bool invert, const vh_bits *out) {
    vh_bits both = *out;
    VH_TRY(upload_or_take(context, &seeds.mask, &both));
    VH_TRY(vh_backend_cuda()->keep_seeded(context, components, &seeds, invert, &both));
    return vh_slabs_download(context, out->words, both.words, vh_bits_bytes(out));
}

vh_status vh_slabs_keep_seeded(vh_context *context, const vh_components *components,
                               const vh_seeds *seeds, bool invert, const vh_bits *out) {
    const vh_block *mark = context->scratch;
    return finish_call(context, keep_seeded(context, components, *seeds, invert, out), mark,
                       components, RANK_BYTES); /* `keep` calls filter_components next */
}

static vh_status filter_components(vh_context *context, const vh_components *components,
                                   vh_component_filter filter, const vh_bits *out, int64_t *count) {
    vh_bits both = *out;
    VH_TRY(upload_or_take(context, &filter.excluded, &both));
    VH_TRY(vh_backend_cuda()->filter_components(context, components, filter, &both, count));
    return vh_slabs_download(context, out->words, both.words, vh_bits_bytes(out));
}

vh_status vh_slabs_filter_components(vh_context *context, const vh_components *components,
                                     vh_component_filter filter, const vh_bits *out,
                                     int64_t *count) {
    const vh_block *mark = context->scratch;
    return finish_call(context, filter_components(context, components, filter, out, count), mark,
                       components, filter.largest ? RANK_BYTES : FILTER_BYTES);
}

vh_status vh_slabs_number_components(vh_context *context, const vh_components *components,
                                     int64_t *count) {
    const vh_block *mark = context->scratch;
    return finish_call(context, vh_backend_cuda()->number_components(context, components, count),
                       mark, components, NUMBER_BYTES);
}

static vh_status write_labels_slab(vh_context *context, const vh_slab *slab, void *shared) {
    vh_components rows = *(const vh_components *)shared;
    const int64_t skipped = (slab->start[2] * rows.bits.ny + slab->start[1]) * rows.bits.row_words;
    rows.bits.words += skipped;
    rows.first_run += skipped;
    rows.bits.ny = slab->out.size[1];
    rows.bits.nz = slab->out.size[2];
    return vh_backend_cuda()->write_labels(context, &rows, VH_AS_VOLUME(slab->out));
}

/* Without a halo, slices are cut only once a slab is down to one, so a slab's rows are in order. */
vh_status vh_slabs_write_labels(vh_context *context, const vh_components *components,
                                const vh_volume *out) {
    const vh_pass pass = {.out = vh_array_of_volume(out),
                          .whole_axes = 1,
                          .run = write_labels_slab,
                          .shared = (void *)components};
    const vh_block *mark = context->scratch;
    return finish_call(context, vh_pass_run(context, &pass), mark, components, 0);
}
