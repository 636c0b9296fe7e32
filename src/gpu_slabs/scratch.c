/* Whole arrays in GPU scratch. */
#include "core/memory.h"
#include "gpu_slabs/primitives.h"

vh_status vh_slabs_upload(vh_context *context, const void *from, size_t bytes, void *pointer) {
    void *copy;
    VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, bytes, &copy));
    memcpy(pointer, &copy, sizeof copy);
    return vh_memory_copy(context, copy, VH_MEMORY_CUDA, from, VH_MEMORY_HOST, bytes);
}

vh_status vh_slabs_download(vh_context *context, void *to, const void *from, size_t bytes) {
    return vh_memory_copy(context, to, VH_MEMORY_HOST, from, VH_MEMORY_CUDA, bytes);
}
