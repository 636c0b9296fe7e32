#include "kernels/placement.h"

#include "core/gpu.h"
#include "core/memory.h"
#include "kernels/backend.h"

/* Replaces a volume of a packed image with its voxels, in scratch memory. */
static vh_status unpack(vh_context *context, const vh_backend *backend, vh_volume *volume) {
    const vh_bits bits = vh_packed_bits(volume);
    int64_t count;
    VH_TRY(vh_scratch(context, backend->memory, vh_volume_bytes(volume), &volume->data));
    return backend->expand(context, &bits, volume, &count);
}

static bool only_shifts(const vh_index_map *map) {
    return map->from[0] == 0 && map->from[1] == 1 && !map->flipped[0] && !map->flipped[1] &&
           !map->flipped[2];
}

static vh_status shift_bits(vh_context *context, const vh_backend *backend, const vh_volume *in,
                            const vh_index_map *map, const vh_volume *out) {
    const vh_logic crop = {.kind = VH_LOGIC_CROP,
                           .a = vh_packed_bits(in),
                           .origin = {map->start[0], map->start[1], map->start[2]}};
    return backend->logic(context, &crop, (vh_bits[]){vh_packed_bits(out)});
}

static vh_status copy_volumes(vh_context *context, const vh_image *from, const vh_index_map *map,
                              double outside, vh_image *to) {
    const vh_backend *backend = vh_backend_for(context, to->memory);
    const vh_block *mark = context->scratch;
    vh_status status = VH_OK;
    for (int64_t volume = 0; status == VH_OK && volume < to->size[3]; volume++) {
        vh_volume in = vh_image_volume(from, volume), out = vh_image_volume(to, volume);
        if (from->is_packed && !to->is_packed)
            status = unpack(context, backend, &in);
        if (status == VH_OK)
            status = to->is_packed ? shift_bits(context, backend, &in, map, &out)
                                   : backend->reindex(context, &in, map, outside, &out);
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
    const vh_image shape = {.type = image->type,
                            .is_packed = image->is_packed && only_shifts(map),
                            .size = {size[0], size[1], size[2], size[3]}};
    vh_status status = vh_image_create_like(context, &shape, memory, &result);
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
