#include "core/memory.h"

#include "core/gpu.h"
#include "core/transfer.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HOST = -1, HUGE_PAGE = 2 << 20, CACHE_LINE = 64, MAX_IDLE_BLOCKS = 128 };

struct vh_pool {
    pthread_mutex_t lock;
    int gpu; /* or HOST */
    bool closed;
    vh_block *idle; /* newest first */
    size_t used_bytes;
    size_t peak_bytes;
};

/* Page faults on small pages take longer than the kernels, so a block gets whole huge pages once it
 * would fill a quarter of one. */
static void *host_allocate(size_t bytes) {
    const bool large = bytes >= HUGE_PAGE / 4;
#ifndef __SANITIZE_ADDRESS__
    bytes += large ? (HUGE_PAGE - bytes % HUGE_PAGE) % HUGE_PAGE : 0;
#endif
    void *data;
    if (posix_memalign(&data, large ? HUGE_PAGE : CACHE_LINE, bytes) != 0)
        return NULL;
    if (large)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

static void *allocate(const vh_pool *pool, size_t bytes) {
    return pool->gpu == HOST ? host_allocate(bytes) : vh_gpu_allocate(pool->gpu, bytes);
}

/* Keeps the newest idle blocks that fit in `room`, and frees the others. */
static void trim(vh_pool *pool, size_t room) {
    int kept = 0;
    for (vh_block **link = &pool->idle; *link;) {
        vh_block *block = *link;
        if (block->bytes <= room && kept < MAX_IDLE_BLOCKS) {
            room -= block->bytes;
            kept++;
            link = &block->next;
            continue;
        }
        *link = block->next;
        if (pool->gpu == HOST)
            free(block->data);
        else
            vh_gpu_release(pool->gpu, block->data);
        free(block);
    }
}

static vh_block *reuse(vh_pool *pool, size_t bytes, size_t slack) {
#ifdef __SANITIZE_ADDRESS__
    return NULL; /* AddressSanitizer detects overruns only in a block of the exact size. */
#endif
    vh_block **best = NULL;
    for (vh_block **link = &pool->idle; *link; link = &(*link)->next) {
        const size_t size = (*link)->bytes;
        if (size >= bytes && size - bytes <= slack && (!best || size < (*best)->bytes))
            best = link;
    }
    if (!best)
        return NULL;
    vh_block *block = *best;
    *best = block->next;
    return block;
}

/* Returns the idle bytes that may stay beside a new block. A chain needs blocks of many sizes in
 * turn, so the pool may hold twice the most ever used. */
static size_t idle_room(const vh_pool *pool, size_t bytes) {
    const size_t used = pool->used_bytes + bytes;
    return used < pool->peak_bytes ? 2 * pool->peak_bytes - used : pool->peak_bytes;
}

/* A full pool gives a much larger block, rather than free one that a repeated chain needs again. */
static size_t slack_for(const vh_pool *pool, size_t bytes) {
    size_t idle = 0;
    for (const vh_block *block = pool->idle; block; block = block->next)
        idle += block->bytes;
    return idle > idle_room(pool, bytes) ? 3 * bytes : bytes / 4;
}

static vh_block *make_block(vh_pool *pool, size_t bytes, size_t room) {
    vh_block *block = bytes <= room ? malloc(sizeof *block) : NULL;
    if (!block)
        return NULL;
    trim(pool, vh_min_size(room - bytes, idle_room(pool, bytes)));
    *block = (vh_block){.data = allocate(pool, bytes), .bytes = bytes, .pool = pool};
    if (!block->data) {
        trim(pool, 0);
        block->data = allocate(pool, bytes);
    }
    if (block->data)
        return block;
    free(block);
    return NULL;
}

static vh_status open_pool(vh_context *context, vh_memory memory) {
    if (context->pools[memory])
        return VH_OK;
    if (memory == VH_MEMORY_CUDA)
        VH_TRY(vh_gpu_start(context));
    vh_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return vh_fail_memory(context);
    *pool = (vh_pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                      .gpu = memory == VH_MEMORY_CUDA ? context->gpu : HOST};
    context->pools[memory] = pool;
    return VH_OK;
}

size_t vh_memory_in_use(const vh_context *context, vh_memory memory) {
    vh_pool *pool = context->pools[memory];
    if (!pool)
        return 0;
    pthread_mutex_lock(&pool->lock);
    const size_t used = pool->used_bytes;
    pthread_mutex_unlock(&pool->lock);
    return used;
}

size_t vh_gpu_memory_left(const vh_context *context) {
    const size_t limit = context->gpu_memory ? context->gpu_memory : SIZE_MAX;
    return limit - vh_min_size(limit, vh_memory_in_use(context, VH_MEMORY_CUDA));
}

vh_status vh_refuse_gpu_memory(vh_context *context, size_t bytes, const char *what) {
    const size_t total = vh_memory_in_use(context, VH_MEMORY_CUDA) + bytes;
    return vh_fail(
        context, VH_ERROR_MEMORY,
        "out of GPU memory: up to %zu MiB are needed for %s; %s or use the CPU", (total >> 20) + 1,
        what, bytes > vh_gpu_memory_left(context) ? "raise the GPU memory limit" : "free some");
}

void vh_memory_apply_limit(vh_context *context) {
    vh_pool *pool = context->pools[VH_MEMORY_CUDA];
    if (!pool)
        return;
    const size_t room = vh_gpu_memory_left(context);
    pthread_mutex_lock(&pool->lock);
    trim(pool, room);
    pthread_mutex_unlock(&pool->lock);
}

vh_status vh_block_acquire(vh_context *context, vh_memory memory, size_t bytes, vh_block **out) {
    VH_TRY(open_pool(context, memory));
    vh_pool *pool = context->pools[memory];
    const bool on_gpu = memory == VH_MEMORY_CUDA;
    const bool limited = on_gpu && context->gpu_memory;
    const size_t used = vh_memory_in_use(context, memory);
    const size_t room = on_gpu ? vh_gpu_memory_left(context) : SIZE_MAX;
    bytes = bytes ? bytes : 1;

    pthread_mutex_lock(&pool->lock);
    /* Under a limit, what fits must not depend on which blocks happen to be idle. */
    const size_t slack = limited ? 0 : slack_for(pool, bytes);
    vh_block *block = bytes <= room ? reuse(pool, bytes, slack) : NULL;
    if (!block)
        block = make_block(pool, bytes, room);
    if (block)
        pool->used_bytes += block->bytes;
    if (pool->used_bytes > pool->peak_bytes)
        pool->peak_bytes = pool->used_bytes;
    pthread_mutex_unlock(&pool->lock);

    *out = block;
    if (block)
        return VH_OK;
    if (on_gpu) /* A GPU that has had a fault gives no memory either. */
        VH_TRY(vh_gpu_wait(context));
    return vh_fail(context, VH_ERROR_MEMORY, "out of %s: at least %.1f MiB are needed%s",
                   on_gpu ? "GPU memory" : "memory", ((double)used + (double)bytes) / (1 << 20),
                   bytes > room ? "; raise the GPU memory limit or use the CPU"
                   : on_gpu     ? "; free some or use the CPU"
                                : "");
}

/* A closed pool is freed when its last block is returned. */
static void unlock_pool(vh_pool *pool) {
    if (pool->closed)
        trim(pool, 0);
    const bool finished = pool->closed && pool->used_bytes == 0;
    pthread_mutex_unlock(&pool->lock);
    if (finished)
        free(pool);
}

vh_block *vh_block_share(vh_block *block) {
    pthread_mutex_lock(&block->pool->lock);
    block->sharers++;
    pthread_mutex_unlock(&block->pool->lock);
    return block;
}

void vh_block_release(vh_block *block) {
    vh_pool *pool = block->pool;
    pthread_mutex_lock(&pool->lock);
    if (block->sharers > 0) {
        block->sharers--;
    } else {
        pool->used_bytes -= block->bytes;
        block->next = pool->idle;
        pool->idle = block;
    }
    unlock_pool(pool);
}

void vh_memory_close(vh_context *context) {
    vh_scratch_release(context, NULL);
    for (size_t memory = 0; memory < VH_COUNT(context->pools); memory++) {
        vh_pool *pool = context->pools[memory];
        if (!pool)
            continue;
        pthread_mutex_lock(&pool->lock);
        pool->closed = true;
        context->pools[memory] = NULL;
        unlock_pool(pool);
    }
}

vh_status vh_scratch(vh_context *context, vh_memory memory, size_t bytes, void *pointer) {
    vh_block *block;
    VH_TRY(vh_block_acquire(context, memory, bytes, &block));
    block->next = context->scratch;
    context->scratch = block;
    memcpy(pointer, &block->data, sizeof block->data);
    return VH_OK;
}

vh_status vh_scratch_zeros(vh_context *context, size_t bytes, void *pointer) {
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, bytes, pointer));
    memset(context->scratch->data, 0, bytes);
    return VH_OK;
}

bool vh_scratch_exchange(vh_context *context, const void *data, vh_block *block) {
    vh_block *own = context->scratch;
    while (own && own->data != data)
        own = own->next;
    if (!own || own->pool != block->pool)
        return false;
    const vh_block given = *block;
    block->data = own->data;
    block->bytes = own->bytes;
    own->data = given.data;
    own->bytes = given.bytes;
    return true;
}

void vh_scratch_release(vh_context *context, const vh_block *mark) {
    while (context->scratch != mark) {
        vh_block *block = context->scratch;
        context->scratch = block->next;
        vh_block_release(block);
    }
}

vh_status vh_memory_copy(vh_context *context, void *to, vh_memory to_memory, const void *from,
                         vh_memory from_memory, size_t bytes) {
    if (to_memory == VH_MEMORY_HOST && from_memory == VH_MEMORY_HOST) {
        memcpy(to, from, bytes);
        return VH_OK;
    }
    VH_TRY(vh_gpu_start(context));
    if (to_memory == from_memory)
        return vh_gpu_copy(context, to, from, bytes);
    VH_TRY(vh_gpu_wait(context));
    const bool uploads = to_memory == VH_MEMORY_CUDA;
    const vh_transfer transfer = {.uploads = uploads,
                                  .gpu = uploads ? to : (void *)from,
                                  .host = uploads ? (void *)from : to,
                                  .row_bytes = bytes,
                                  .rows = 1,
                                  .slices = 1};
    return vh_transfer_all(context, &transfer, 1);
}
