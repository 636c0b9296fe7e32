/* Whole arrays in GPU scratch, and the error when there is no room. */
#include "core/memory.h"
#include "gpu_slabs/primitives.h"

vh_status vh_slabs_refuse(vh_context *context, size_t bytes, const char *what) {
    const size_t total = vh_memory_in_use(context, VH_MEMORY_CUDA) + bytes;
    return vh_fail(
        context, VH_ERROR_MEMORY,
        "out of GPU memory: up to %zu MiB are needed for %s; %s or use the CPU", (total >> 20) + 1,
        what, bytes > vh_gpu_memory_left(context) ? "raise the GPU memory limit" : "free some");
}

vh_status vh_slabs_upload(vh_context *context, const void *from, size_t bytes, void *pointer) {
    void *copy;
    VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, bytes, &copy));
    memcpy(pointer, &copy, sizeof copy);
    return vh_memory_copy(context, copy, VH_MEMORY_CUDA, from, VH_MEMORY_HOST, bytes);
}

vh_status vh_slabs_download(vh_context *context, void *to, const void *from, size_t bytes) {
    return vh_memory_copy(context, to, VH_MEMORY_HOST, from, VH_MEMORY_CUDA, bytes);
}
