/* The GPU interface for a build without CUDA. vh_gpu_open fails, so the rest is never called. */
#include "core/gpu.h"
#include "kernels/backend.h"

int vh_gpu_current(void) {
    return 0;
}

vh_status vh_gpu_open(vh_context *context) {
    return vh_fail(context, VH_ERROR_DEVICE,
                   "no GPU: this voxhalo was built without CUDA; use the CPU, or build it again "
                   "with the CUDA toolkit installed");
}

vh_status vh_gpu_describe(vh_context *context, int gpu, const vh_gpu_info **info) {
    return vh_gpu_open(context);
}

void *vh_gpu_allocate(int gpu, size_t bytes) {
    return NULL;
}

void vh_gpu_release(int gpu, void *data) {}

vh_status vh_gpu_copy(vh_context *context, void *to, const void *from, size_t bytes) {
    return vh_gpu_open(context);
}

vh_status vh_gpu_copy_to_pinned(vh_context *context, void *to, const void *from, size_t bytes) {
    return vh_gpu_open(context);
}

vh_status vh_gpu_wait(vh_context *context) {
    return vh_gpu_open(context);
}

bool vh_gpu_owns(const vh_context *context, const void *data) {
    return false;
}

void *vh_gpu_pin(int gpu, size_t bytes) {
    return NULL;
}

void vh_gpu_unpin(int gpu, void *data) {}

bool vh_gpu_is_pinned(int gpu, const void *data) {
    return false;
}

void *vh_gpu_open_queue(int gpu) {
    return NULL;
}

void vh_gpu_close_queue(int gpu, void *queue) {}

int vh_gpu_enqueue(int gpu, void *queue, void *to, const void *from, size_t bytes) {
    return -1;
}

int vh_gpu_drain(int gpu, void *queue) {
    return -1;
}

vh_status vh_gpu_status(vh_context *context, int failure) {
    return vh_gpu_open(context);
}

const vh_backend *vh_backend_cuda(void) {
    return NULL;
}
