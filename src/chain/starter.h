/* Starts CUDA on a thread, while the caller reads. */
#ifndef VH_CHAIN_STARTER_H
#define VH_CHAIN_STARTER_H

#include "core/context.h"

#include <pthread.h>
#include <stdatomic.h>

/* Starts as {0}. */
typedef struct vh_starter {
    bool begun;
    bool has_thread;
    pthread_t thread;
    int gpu;
    atomic_bool failed;
} vh_starter;

/* A context that has only one thread waits here. */
void vh_starter_begin(vh_context *context, vh_starter *starter);
/* Waits for any thread. vh_gpu_start is then quick, to succeed or to say why not. */
void vh_starter_wait(vh_starter *starter);

#endif
