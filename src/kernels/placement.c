#include "kernels/placement.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "kernels/backend.h"

static vh_status copy_volumes(vh_context *context, const vh_image *from, const vh_index_map *map,
                              double outside, vh_image *to) {
    const vh_backend *backend = vh_backend_for(context, to->memory);
    const vh_block *mark = context->scratch;
    vh_status status = VH_OK;
    for (int64_t volume = 0; status == VH_OK && volume < to->size[3]; volume++) {
        const vh_volume in = vh_image_volume(from, volume), out = vh_image_volume(to, volume);
        status = backend->reindex(context, &in, map, outside, &out);
    }
    /* The source may be freed next, also after a failure. */
    const vh_status waited = to->memory == VH_MEMORY_CUDA ? vh_gpu_wait(context) : VH_OK;
    vh_scratch_release(context, mark);
    return status == VH_OK ? waited : status;
}

vh_status vh_image_reindex(vh_context *context, const vh_image *image, const vh_image *grid,
                           const vh_index_map *map, double outside, vh_memory memory,
                           vh_image **out) {
    const int64_t size[4] = {grid->size[0], grid->size[1], grid->size[2], image->size[3]};
    if (vh_change_is_identity(&(vh_grid_change){*map, {size[0], size[1], size[2]}}, image->size))
        return vh_image_place(context, image, memory, out);
    vh_image *placed = NULL, *result = NULL;
    vh_status status = vh_image_create(context, image->type, 4, size, memory, &result);
    if (status == VH_OK)
        status = vh_image_place(context, image, memory, &placed);
    if (status == VH_OK)
        status = copy_volumes(context, placed, map, outside, result);
    vh_image_free(placed);
    if (status != VH_OK) {
        vh_image_free(result);
        return status;
    }
    result->geometry = grid->geometry;
    result->content = image->content;
    result->holds_components = image->holds_components;
    result->label_names = vh_label_names_retain(image->label_names);
    *out = result;
    return VH_OK;
}
