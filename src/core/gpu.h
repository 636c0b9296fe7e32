/* This is the core's interface to the GPU. The first two functions are in gpu.c. The others are in
 * cuda/runtime.cu, or in gpu_absent.c for a build without CUDA. None of them changes the calling
 * thread's current device. */
#ifndef VH_CORE_GPU_H
#define VH_CORE_GPU_H

#include "core/context.h"

VH_BEGIN_C

/* Sets context->gpu to the calling thread's current device, unless one is named or started. */
void vh_gpu_choose(vh_context *context);

/* Chooses the GPU and opens it, unless it is started and has had no fault. */
vh_status vh_gpu_start(vh_context *context);

/* Fails unless context->gpu is usable. Call the functions below only after this has succeeded. */
vh_status vh_gpu_open(vh_context *context);

/* Returns NULL when out of memory. */
void *vh_gpu_allocate(int gpu, size_t bytes);
void vh_gpu_release(int gpu, void *data);

/* Copies between any two kinds of memory on the context's stream, and waits for the copy. */
vh_status vh_gpu_copy(vh_context *context, void *to, const void *from, size_t bytes);

/* Does the same from the GPU to memory from vh_gpu_pin, and sooner if the bytes are few. */
vh_status vh_gpu_copy_to_pinned(vh_context *context, void *to, const void *from, size_t bytes);

/* Waits for the stream, and reports what failed on it. */
vh_status vh_gpu_wait(vh_context *context);

/* Returns whether `data` points into the memory of the context's GPU. */
bool vh_gpu_owns(const vh_context *context, const void *data);

/* Allocates pinned (page-locked) host memory for DMA. Returns NULL when out of memory. */
void *vh_gpu_pin(int gpu, size_t bytes);
void vh_gpu_unpin(int gpu, void *data);
bool vh_gpu_is_pinned(int gpu, const void *data);

/* A queue is an independent stream for copies between pinned and GPU memory. Opening one returns
 * NULL on failure. Any thread may use a queue, so the functions return 0 or an error code, which
 * vh_gpu_status turns into a status and a message. */
void *vh_gpu_open_queue(int gpu);
void vh_gpu_close_queue(int gpu, void *queue);
int vh_gpu_enqueue(int gpu, void *queue, void *to, const void *from, size_t bytes);
int vh_gpu_drain(int gpu, void *queue);
vh_status vh_gpu_status(vh_context *context, int failure);

VH_END_C
#endif
