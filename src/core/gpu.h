/* What the core needs of a GPU. cuda/runtime.cu provides it, or gpu_absent.c without CUDA. */
#ifndef VH_CORE_GPU_H
#define VH_CORE_GPU_H

#include "core/context.h"

VH_BEGIN_C

/* Starts context->gpu, unless it is started. The rest may be called only after it succeeded. */
vh_status vh_gpu_start(vh_context *context);

/* NULL when out of memory. */
void *vh_gpu_allocate(int gpu, size_t bytes);
void vh_gpu_release(int gpu, void *data);

/* Copies between any two memories, in stream order, and waits for it. */
vh_status vh_gpu_copy(vh_context *context, void *to, const void *from, size_t bytes);

/* Waits for the stream, and reports what failed on it. */
vh_status vh_gpu_wait(vh_context *context);

/* Whether `data` is memory that the context's GPU holds. */
bool vh_gpu_owns(const vh_context *context, const void *data);

VH_END_C
#endif
