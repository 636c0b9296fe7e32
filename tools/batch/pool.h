/* A pool of contexts, which shares the threads, the memory and the GPU among the running items. A
 * context is reused, so that its buffers and its GPU stay ready for the next item. */
#ifndef VH_TOOLS_BATCH_POOL_H
#define VH_TOOLS_BATCH_POOL_H

#include "../options.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct pooled_context {
    vh_context *context;
    size_t bytes; /* the most memory that it may hold */
    int threads;
    struct pooled_context *next_idle;
} pooled_context;

typedef enum gpu_state { GPU_UNTRIED, GPU_STARTING, GPU_READY, GPU_MISSING } gpu_state;

typedef struct context_pool {
    const arguments *args;
    int jobs, threads;
    size_t memory;
    _Atomic gpu_state gpu;
    bool has_gpu_thread;
    pthread_t gpu_thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    size_t tickets, turn; /* Items are served in order, so small ones cannot starve a large one. */
    int busy_contexts, busy_threads;
    size_t busy_bytes;
    pooled_context *idle;
} context_pool;

void pool_open(context_pool *pool, const arguments *args, int jobs, int threads);
void pool_close(context_pool *pool);

/* Waits until those bytes fit or, if they exceed the whole memory, until no other item is running.
 * At most `jobs` threads may call it. Returns NULL when out of memory. */
pooled_context *pool_acquire(context_pool *pool, size_t bytes);
/* Sets the threads and the device of an acquired context, and its share of --gpu-memory. */
vh_status pool_configure(const context_pool *pool, const pooled_context *entry, bool is_alone);
void pool_release(context_pool *pool, pooled_context *entry);
/* A worker that has finished calls this to free an idle context while the others still work. */
void pool_shrink(context_pool *pool);

/* For --device auto, starts the GPU in the background if that many items like this one will repay
 * the start-up. */
void pool_consider_gpu(context_pool *pool, const vh_forecast *forecast, size_t items_left);

#endif
