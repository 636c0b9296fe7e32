#include "pool.h"

#include "util/cgroup.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* This is cudaStreamPerThread. On the default stream, items would wait for each other's kernels. */
#define STREAM_PER_THREAD ((void *)2)

enum { MMAP_THRESHOLD_BYTES = 1 << 20 };

/* These are round figures from an H100: the time that CUDA takes to start, and the time that
 * starting and stopping it add to the whole batch. */
static const double gpu_start_ms = 500, gpu_overhead_ms = 200;

void pool_open(context_pool *pool, const arguments *args, int jobs, int threads) {
    /* By default, malloc would keep freed images of up to 32 MiB in each thread's arena. */
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
    *pool = (context_pool){.args = args,
                           .jobs = jobs,
                           .threads = threads,
                           .memory = args->memory ? args->memory : (size_t)vh_memory_limit() / 2,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
}

static void free_entry(pooled_context *entry) {
    if (entry)
        vh_context_free(entry->context);
    free(entry);
}

static pooled_context *pop_idle(pooled_context **link) {
    pooled_context *entry = *link;
    if (entry)
        *link = entry->next_idle;
    return entry;
}

/* Frees the idle contexts that do not fit in `room`. */
static void trim_idle(context_pool *pool, size_t room) {
    for (pooled_context **link = &pool->idle; *link;) {
        if ((*link)->bytes <= room) {
            room -= (*link)->bytes;
            link = &(*link)->next_idle;
        } else {
            free_entry(pop_idle(link));
        }
    }
}

void pool_close(context_pool *pool) {
    if (pool->has_gpu_thread)
        pthread_join(pool->gpu_thread, NULL);
    trim_idle(pool, 0);
}

static size_t free_bytes(const context_pool *pool) {
    return pool->busy_bytes < pool->memory ? pool->memory - pool->busy_bytes : 0;
}

static bool has_room(const context_pool *pool, size_t bytes) {
    return pool->busy_contexts == 0 ||
           (pool->busy_threads < pool->threads && bytes <= free_bytes(pool));
}

/* An item gets an equal share of the free threads, or its share of the free memory if larger. */
static int share_of_threads(const context_pool *pool, size_t bytes) {
    const double share = fmax(1.0 / (pool->jobs - pool->busy_contexts),
                              (double)bytes / fmax((double)bytes, (double)free_bytes(pool)));
    return (int)fmax(1, round(share * (pool->threads - pool->busy_threads)));
}

/* A context that a much larger item has filled is not reused, as it would keep others waiting. */
static pooled_context *reuse_or_create(context_pool *pool, size_t bytes) {
    pooled_context *entry = pop_idle(&pool->idle);
    if (entry && entry->bytes <= free_bytes(pool) &&
        (entry->bytes / 2 <= bytes || entry->bytes <= pool->memory / (size_t)pool->jobs))
        return entry;
    free_entry(entry);
    entry = calloc(1, sizeof *entry);
    if (entry && (entry->context = vh_context_create()))
        return entry;
    free(entry);
    return NULL;
}

pooled_context *pool_acquire(context_pool *pool, size_t bytes) {
    pthread_mutex_lock(&pool->lock);
    for (const size_t ticket = pool->tickets++; ticket != pool->turn || !has_room(pool, bytes);)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pooled_context *entry = reuse_or_create(pool, bytes);
    if (entry) {
        entry->threads = share_of_threads(pool, bytes);
        entry->bytes = entry->bytes > bytes ? entry->bytes : bytes;
        pool->busy_contexts++;
        pool->busy_threads += entry->threads;
        pool->busy_bytes += entry->bytes;
        trim_idle(pool, free_bytes(pool));
    }
    pool->turn++;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return entry;
}

vh_status pool_configure(const context_pool *pool, const pooled_context *entry, bool is_alone) {
    const arguments *args = pool->args;
    vh_context *context = entry->context;
    vh_context_set_threads(context, entry->threads);
    if (args->given[OPTION_SIMD])
        vh_context_set_simd(context, args->simd);
    const size_t share = args->gpu_memory / (size_t)(is_alone ? 1 : pool->jobs);
    vh_context_set_gpu_memory(context, args->gpu_memory && !share ? 1 : share);
    vh_context_set_cuda_stream(context, STREAM_PER_THREAD); /* NOLINT(performance-no-int-to-ptr) */
    /* Once a context has been set to CUDA, its choice of device no longer counts the start-up. */
    const gpu_state gpu = pool->gpu;
    const bool lacks_gpu =
        gpu == GPU_MISSING ||
        (gpu == GPU_READY && vh_context_set_device(context, VH_DEVICE_CUDA, args->gpu) != VH_OK);
    return vh_context_set_device(context, lacks_gpu ? VH_DEVICE_CPU : args->device, args->gpu);
}

void pool_release(context_pool *pool, pooled_context *entry) {
    pthread_mutex_lock(&pool->lock);
    pool->busy_contexts--;
    pool->busy_threads -= entry->threads;
    pool->busy_bytes -= entry->bytes;
    entry->next_idle = pool->idle;
    pool->idle = entry;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

/* The lock is held meanwhile, so that no item starts on memory that is still in use. */
void pool_shrink(context_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    free_entry(pop_idle(&pool->idle));
    pthread_mutex_unlock(&pool->lock);
}

static void *start_gpu(void *argument) {
    context_pool *pool = argument;
    vh_context *context = vh_context_create();
    const bool works =
        context && vh_context_set_device(context, VH_DEVICE_CUDA, pool->args->gpu) == VH_OK;
    vh_context_free(context);
    pool->gpu = works ? GPU_READY : GPU_MISSING;
    return NULL;
}

void pool_consider_gpu(context_pool *pool, const vh_forecast *forecast, size_t items_left) {
    /* Unlike inflating, steps compete for vector units and memory. They take three times as long
     * when each of 16 hardware threads has an item. */
    const double contention = fmin(1 + (pool->threads - 1) / 8.0, 3);
    const double on_cpu_ms = forecast->read_ms + forecast->cpu_ms * contention;
    const double after_start_ms = on_cpu_ms * (double)items_left / pool->threads - gpu_start_ms;
    const double saved_ms =
        after_start_ms * (1 - (forecast->read_ms + forecast->cuda_ms) / on_cpu_ms);
    /* A context chooses the GPU only for steps that are quicker there even without contention. */
    const bool pays = forecast->cuda_ms < forecast->cpu_ms && saved_ms > gpu_overhead_ms;
    gpu_state untried = GPU_UNTRIED;
    if (pool->args->device == VH_DEVICE_AUTO && pays &&
        atomic_compare_exchange_strong(&pool->gpu, &untried, GPU_STARTING))
        pool->has_gpu_thread = pthread_create(&pool->gpu_thread, NULL, start_gpu, pool) == 0;
}
