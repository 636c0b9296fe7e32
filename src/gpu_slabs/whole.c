/* Distances and geodesic labels cannot run in slabs, so their whole volumes go to the GPU. */
#include "core/memory.h"
#include "gpu_slabs/primitives.h"

static vh_status finish_call(vh_context *context, vh_status status, const vh_block *mark,
                             size_t bytes, const char *what) {
    vh_scratch_release(context, mark);
    return status == VH_ERROR_MEMORY ? vh_refuse_gpu_memory(context, bytes + (1 << 20), what)
                                     : status;
}

static vh_status distance(vh_context *context, vh_distance_params params, const vh_volume *out) {
    const size_t bytes = vh_volume_bytes(out);
    vh_volume distances = *out;
    VH_TRY(params.negated ? vh_slabs_upload(context, out->data, bytes, &distances.data)
                          : vh_scratch(context, VH_MEMORY_CUDA, bytes, &distances.data));
    if (params.offsets == out->data)
        params.offsets = distances.data;
    else
        VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, bytes, &params.offsets));
    VH_TRY(vh_slabs_upload(context, params.bits.words, vh_bits_bytes(&params.bits),
                           &params.bits.words));
    VH_TRY(vh_backend_cuda()->distance(context, &params, &distances));
    return vh_slabs_download(context, out->data, distances.data, bytes);
}

vh_status vh_slabs_distance(vh_context *context, const vh_distance_params *params,
                            const vh_volume *out) {
    const vh_block *mark = context->scratch;
    return finish_call(context, distance(context, *params, out), mark,
                       VH_DISTANCE_GPU_BYTES * vh_voxel_count(out) +
                           2 * vh_bits_bytes(&params->bits),
                       "distances, which cannot be measured in slabs");
}

static vh_status geodesic_labels(vh_context *context, vh_geodesic geodesic, const vh_volume *out,
                                 bool *overflowed) {
    vh_volume labels;
    VH_TRY(vh_scratch_volume(context, VH_MEMORY_CUDA, out, out->type, &labels));
    VH_TRY(vh_slabs_upload(context, geodesic.levels.data, vh_volume_bytes(&geodesic.levels),
                           &geodesic.levels.data));
    VH_TRY(vh_slabs_upload(context, geodesic.seeds.data, vh_volume_bytes(&geodesic.seeds),
                           &geodesic.seeds.data));
    VH_TRY(vh_backend_cuda()->geodesic_labels(context, &geodesic, &labels, overflowed));
    return vh_slabs_download(context, out->data, labels.data, vh_volume_bytes(out));
}

vh_status vh_slabs_geodesic_labels(vh_context *context, const vh_geodesic *geodesic,
                                   const vh_volume *out, bool *overflowed) {
    const vh_block *mark = context->scratch;
    return finish_call(context, geodesic_labels(context, *geodesic, out, overflowed), mark,
                       VH_GEODESIC_GPU_BYTES * vh_voxel_count(out),
                       "geodesic labels, which cannot be computed in slabs");
}
