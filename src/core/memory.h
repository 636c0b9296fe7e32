/* Pooled host and GPU memory. Fresh pages and cudaMalloc cost more than most kernels, so freed
 * blocks are kept for the next step. */
#ifndef VH_CORE_MEMORY_H
#define VH_CORE_MEMORY_H

#include "core/context.h"

VH_BEGIN_C

struct vh_block {
    void *data; /* aligned to at least 64 bytes */
    size_t bytes;
    vh_pool *pool;
    vh_block *next;
};

vh_status vh_block_take(vh_context *context, vh_memory memory, size_t bytes, vh_block **out);
/* Any thread may do this, also after the context is gone. */
void vh_block_give_back(vh_block *block);

/* Stores, in the pointer at `pointer`, memory that lasts until it is released below. Steps release
 * after each volume, so kernels never free. */
vh_status vh_scratch(vh_context *context, vh_memory memory, size_t bytes, void *pointer);
/* Releases what was taken since context->scratch was `mark`. Queued GPU work may still be using it:
 * its next user is on the same stream, and freeing waits. */
void vh_scratch_release(vh_context *context, const vh_block *mark);

/* The bytes that images and scratch hold. */
size_t vh_memory_in_use(const vh_context *context, vh_memory memory);
/* How many more the context's limit allows on the GPU. The card may have fewer. */
size_t vh_gpu_memory_left(const vh_context *context);
/* Frees the idle GPU blocks that a new limit has no room for. */
void vh_memory_apply_limit(vh_context *context);

/* Frees the idle blocks; those that images hold are freed with the images. */
void vh_memory_close(vh_context *context);

/* Copies bytes, after the GPU work that is queued; a transfer's time goes into the report. */
vh_status vh_memory_copy(vh_context *context, void *to, vh_memory to_memory, const void *from,
                         vh_memory from_memory, size_t bytes);

VH_END_C
#endif
