/* Distances and competing labels, which cannot be cut: their volumes go to the GPU whole. */
#include "core/memory.h"
#include "gpu_slabs/primitives.h"

static vh_status conclude(vh_context *context, vh_status status, const vh_block *mark, size_t bytes,
                          const char *what) {
    vh_scratch_release(context, mark);
    return status == VH_ERROR_MEMORY ? vh_slabs_refuse(context, bytes + (1 << 20), what) : status;
}

static vh_status distance(vh_context *context, vh_ruler ruler, const vh_volume *out) {
    const size_t bytes = vh_volume_bytes(out);
    vh_volume distances = *out;
    VH_TRY(ruler.negated ? vh_slabs_upload(context, out->data, bytes, &distances.data)
                         : vh_scratch(context, VH_MEMORY_CUDA, bytes, &distances.data));
    if (ruler.offsets == out->data)
        ruler.offsets = distances.data;
    else
        VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, bytes, &ruler.offsets));
    VH_TRY(
        vh_slabs_upload(context, ruler.bits.words, vh_bits_bytes(&ruler.bits), &ruler.bits.words));
    VH_TRY(vh_backend_cuda()->distance(context, &ruler, &distances));
    return vh_slabs_download(context, out->data, distances.data, bytes);
}

vh_status vh_slabs_distance(vh_context *context, const vh_ruler *ruler, const vh_volume *out) {
    const vh_block *mark = context->scratch;
    return conclude(context, distance(context, *ruler, out), mark,
                    VH_DISTANCE_GPU_BYTES * vh_voxel_count(out) + 2 * vh_bits_bytes(&ruler->bits),
                    "distances, which cannot be measured in slabs");
}

static vh_status compete(vh_context *context, vh_contest contest, const vh_volume *out,
                         bool *overflowed) {
    vh_volume labels;
    VH_TRY(vh_scratch_volume(context, VH_MEMORY_CUDA, out, out->type, &labels));
    VH_TRY(vh_slabs_upload(context, contest.levels.data, vh_volume_bytes(&contest.levels),
                           &contest.levels.data));
    VH_TRY(vh_slabs_upload(context, contest.seeds.data, vh_volume_bytes(&contest.seeds),
                           &contest.seeds.data));
    VH_TRY(vh_backend_cuda()->compete(context, &contest, &labels, overflowed));
    return vh_slabs_download(context, out->data, labels.data, vh_volume_bytes(out));
}

vh_status vh_slabs_compete(vh_context *context, const vh_contest *contest, const vh_volume *out,
                           bool *overflowed) {
    const vh_block *mark = context->scratch;
    return conclude(context, compete(context, *contest, out, overflowed), mark,
                    VH_COMPETE_GPU_BYTES * vh_voxel_count(out),
                    "competing labels, which cannot grow in slabs");
}
