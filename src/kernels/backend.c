#include "kernels/backend.h"

#include "core/image.h"
#include "core/memory.h"

const vh_backend *vh_backend_for(const vh_context *context, vh_memory memory) {
    if (memory == VH_MEMORY_CUDA)
        return vh_backend_cuda();
#ifdef VH_HAVE_AVX512
    if (context->simd == VH_SIMD_AVX512)
        return vh_backend_avx512();
#endif
#ifdef VH_HAVE_AVX2
    if (context->simd == VH_SIMD_AVX2)
        return vh_backend_avx2();
#endif
    return vh_backend_scalar();
}

#define FILL_ENTRY(name) table.name = table.name ? table.name : fallback->name;

vh_backend vh_backend_complete(vh_backend table, const vh_backend *fallback) {
    VH_PRIMITIVES(FILL_ENTRY)
    return table;
}

vh_volume vh_image_volume(const vh_image *image, int64_t index) {
    const size_t bytes = vh_image_bytes(image) / image->size[3];
    return (vh_volume){(char *)image->data + index * bytes, image->type, image->size[0],
                       image->size[1], image->size[2]};
}

vh_stack vh_image_stack(const vh_image *image) {
    return (vh_stack){vh_image_volume(image, 0), image->size[3], image->encoding};
}

vh_status vh_scratch_bits(vh_context *context, vh_memory memory, const vh_volume *like,
                          vh_bits *bits) {
    *bits = vh_packed_bits(like);
    return vh_scratch(context, memory, vh_bits_bytes(bits), &bits->words);
}

vh_status vh_scratch_volume(vh_context *context, vh_memory memory, const vh_volume *like,
                            vh_type type, vh_volume *volume) {
    *volume = (vh_volume){NULL, type, like->nx, like->ny, like->nz};
    return vh_scratch(context, memory, vh_volume_bytes(volume), &volume->data);
}

vh_status vh_check_run_count(vh_context *context, uint32_t run_count) {
    if (run_count < UINT32_MAX)
        return VH_OK;
    return vh_fail(context, VH_ERROR_DATA,
                   "the mask falls into more than 4294967294 runs along i; filter the image first "
                   "or work on parts of it");
}
