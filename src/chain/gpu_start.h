/* Starts CUDA on a thread, while the caller reads. */
#ifndef VH_CHAIN_GPU_START_H
#define VH_CHAIN_GPU_START_H

#include "core/context.h"

#include <pthread.h>
#include <stdatomic.h>

/* Initialise it with {0}. */
typedef struct vh_gpu_startup {
    bool begun;
    bool has_thread;
    pthread_t thread;
    int gpu;
    atomic_bool failed;
} vh_gpu_startup;

/* If the context may use only one thread, this starts CUDA before it returns. */
void vh_gpu_start_async(vh_context *context, vh_gpu_startup *startup);
/* Waits for the thread, if there is one. Afterwards vh_gpu_start succeeds or fails quickly. */
void vh_gpu_start_join(vh_gpu_startup *startup);

#endif
