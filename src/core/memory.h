/* Host and GPU memory are pooled. Fresh pages and cudaMalloc cost more than most kernels, so freed
 * blocks are kept for the next step. */
#ifndef VH_CORE_MEMORY_H
#define VH_CORE_MEMORY_H

#include "core/context.h"

VH_BEGIN_C

struct vh_block {
    void *data; /* aligned to at least 64 bytes */
    size_t bytes;
    int sharers; /* its holders besides the first, counted under the pool's lock */
    vh_pool *pool;
    vh_block *next;
};

vh_status vh_block_acquire(vh_context *context, vh_memory memory, size_t bytes, vh_block **out);
/* Adds a holder, who must also release it. */
vh_block *vh_block_share(vh_block *block);
/* Returns a block to its pool, unless it has another holder. Any thread may call this, even after
 * the context is freed. */
void vh_block_release(vh_block *block);

/* Allocates scratch memory, and stores its address in the pointer that `pointer` points to. The
 * engine calls vh_scratch_release after each volume, so primitives need not free it. */
vh_status vh_scratch(vh_context *context, vh_memory memory, size_t bytes, void *pointer);
/* Does the same on the host, and fills the memory with zeros. */
vh_status vh_scratch_zeros(vh_context *context, size_t bytes, void *pointer);
/* Releases the scratch memory allocated since context->scratch was `mark`. It is safe if queued GPU
 * work still uses it: the next user is on the same stream, and freeing waits for the GPU. */
void vh_scratch_release(vh_context *context, const vh_block *mark);
/* If `data` is a scratch block of the same pool as `block`, this exchanges their memory,
 * and returns true. */
bool vh_scratch_exchange(vh_context *context, const void *data, vh_block *block);

/* Returns the bytes that images and scratch memory hold. */
size_t vh_memory_in_use(const vh_context *context, vh_memory memory);
/* Returns how many more bytes the context's GPU limit allows. The card may have fewer. */
size_t vh_gpu_memory_left(const vh_context *context);
/* Fails with VH_ERROR_MEMORY, saying that `what` needs `bytes` more than are in use now. */
vh_status vh_refuse_gpu_memory(vh_context *context, size_t bytes, const char *what);
/* Frees the idle GPU blocks that a new limit has no room for. */
void vh_memory_apply_limit(vh_context *context);

/* Frees the idle blocks; those that images hold are freed with the images. */
void vh_memory_close(vh_context *context);

/* Copies bytes after any queued GPU work, and adds the time of a transfer to the report. */
vh_status vh_memory_copy(vh_context *context, void *to, vh_memory to_memory, const void *from,
                         vh_memory from_memory, size_t bytes);

VH_END_C
#endif
