/* A build without CUDA: starting fails, so nothing else here is ever reached. */
#include "core/backend.h"
#include "core/gpu.h"

vh_status vh_gpu_start(vh_context *context) {
    return vh_fail(context, VH_ERROR_DEVICE,
                   "no GPU: this voxhalo was built without CUDA; use the CPU, or build it again "
                   "with the CUDA toolkit installed");
}

vh_status vh_gpu_describe(vh_context *context, int gpu, const vh_gpu_info **info) {
    return vh_gpu_start(context);
}

void *vh_gpu_allocate(int gpu, size_t bytes) {
    return NULL;
}

void vh_gpu_release(int gpu, void *data) {}

vh_status vh_gpu_copy(vh_context *context, void *to, const void *from, size_t bytes) {
    return vh_gpu_start(context);
}

vh_status vh_gpu_wait(vh_context *context) {
    return vh_gpu_start(context);
}

bool vh_gpu_owns(const vh_context *context, const void *data) {
    return false;
}

const vh_backend *vh_backend_cuda(void) {
    return NULL;
}
