/* One GPU for all items, whose start-up is paid once. */
#ifndef VH_TOOLS_BATCH_SHARED_GPU_H
#define VH_TOOLS_BATCH_SHARED_GPU_H

#include "../options.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum gpu_state { GPU_UNTRIED, GPU_STARTING, GPU_READY, GPU_MISSING } gpu_state;

/* Starts as {.typed = ...}. */
typedef struct shared_gpu {
    const arguments *typed;
    _Atomic gpu_state state;
    bool has_thread;
    pthread_t thread;
} shared_gpu;

/* For --device auto: starts it on a thread of its own, if so many more items like this one should
 * repay that. The CPU works on meanwhile. */
void consider_gpu(shared_gpu *gpu, const vh_forecast *item, size_t items_left, int threads);

/* Gives a context its device for the next item, and one part in `sharers` of --gpu-memory. */
vh_status offer_gpu(const shared_gpu *gpu, vh_context *context, int sharers);

void close_gpu(shared_gpu *gpu);

#endif
