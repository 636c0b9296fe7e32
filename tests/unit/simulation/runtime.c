#include "core/gpu.h"
#include "simulation.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Check's own assertions are not for other threads. */
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "simulated GPU: not %s\n", #condition), abort()))

#define AMPLE_BYTES ((size_t)1 << 39)

typedef struct region {
    char *data;
    size_t bytes;
    int gpu;
    bool is_pinned;
    atomic_bool is_busy;
    struct region *next;
} region;

typedef struct pending_copy {
    void *to;
    const void *from;
    size_t bytes;
} pending_copy;

simulated_card card;
_Thread_local int current_gpu;
static region *regions;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The region that the bytes begin in, which must hold them all, or NULL. */
static region *find(const void *data, size_t bytes) {
    pthread_mutex_lock(&lock);
    region *found = regions;
    while (found && (uintptr_t)data - (uintptr_t)found->data >= found->bytes)
        found = found->next;
    pthread_mutex_unlock(&lock);
    REQUIRE(!found || (const char *)data + bytes <= found->data + found->bytes);
    return found;
}

static void *add_region(int gpu, size_t bytes, bool is_pinned) {
    REQUIRE(card.opened_gpus >> gpu & 1);
    atomic_size_t *total = is_pinned ? &card.pinned : &card.held;
    const size_t most = is_pinned ? card.pinnable : card.capacity;
    if (*total + bytes > (most ? most : AMPLE_BYTES))
        return NULL;
    region *added = malloc(sizeof *added);
    void *data = NULL;
    if (!added || posix_memalign(&data, 256, bytes) != 0) {
        free(added);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    *added = (region){memset(data, 0xa5, bytes), bytes, gpu, is_pinned, false, regions};
    regions = added;
    *total += bytes;
    card.peak = card.held > card.peak ? card.held : card.peak;
    pthread_mutex_unlock(&lock);
    return data;
}

static void remove_region(int gpu, void *data, bool is_pinned) {
    pthread_mutex_lock(&lock);
    region **link = &regions;
    while (*link && (*link)->data != data)
        link = &(*link)->next;
    region *removed = *link;
    REQUIRE(removed && removed->gpu == gpu && removed->is_pinned == is_pinned);
    *link = removed->next;
    *(is_pinned ? &card.pinned : &card.held) -= removed->bytes;
    pthread_mutex_unlock(&lock);
    free(data);
    free(removed);
}

void simulate_use(const void *data, size_t bytes) {
    region *used = find(data, bytes);
    REQUIRE(used && !used->is_pinned);
    used->is_busy = true;
}

vh_status vh_gpu_describe(vh_context *context, int gpu, const vh_gpu_info **info) {
    static const vh_gpu_info simulated = {.name = "simulated"};
    *info = &simulated;
    return gpu >= 0 && gpu <= card.last_gpu
               ? VH_OK
               : vh_fail(context, VH_ERROR_DEVICE, "no GPU cuda:%d", gpu);
}

int vh_gpu_current(void) {
    return current_gpu;
}

vh_status vh_gpu_open(vh_context *context) {
    const vh_gpu_info *info;
    VH_TRY(vh_gpu_describe(context, context->gpu, &info));
    card.opened_gpus |= 1U << context->gpu;
    return VH_OK;
}

void *vh_gpu_allocate(int gpu, size_t bytes) {
    extern vh_context *context; /* the test's */
    void *data = add_region(gpu, bytes, false);
    REQUIRE(!context->gpu_memory || card.held <= context->gpu_memory);
    return data;
}

void vh_gpu_release(int gpu, void *data) {
    remove_region(gpu, data, false);
}

vh_status vh_gpu_wait(vh_context *context) {
    REQUIRE(context->gpu_started);
    pthread_mutex_lock(&lock);
    for (region *each = regions; each; each = each->next)
        each->is_busy = false;
    pthread_mutex_unlock(&lock);
    return VH_OK;
}

bool vh_gpu_owns(const vh_context *context, const void *data) {
    const region *found = find(data, 0);
    return found && !found->is_pinned && found->gpu == context->gpu;
}

vh_status vh_gpu_copy(vh_context *context, void *to, const void *from, size_t bytes) {
    const region *target = find(to, bytes), *source = find(from, bytes);
    REQUIRE((target && !target->is_pinned) || (source && !source->is_pinned));
    memcpy(to, from, bytes);
    return vh_gpu_wait(context);
}

vh_status vh_gpu_copy_to_pinned(vh_context *context, void *to, const void *from, size_t bytes) {
    REQUIRE(vh_gpu_is_pinned(context->gpu, to));
    return vh_gpu_copy(context, to, from, bytes);
}

void *vh_gpu_pin(int gpu, size_t bytes) {
    return add_region(gpu, bytes, true);
}

void vh_gpu_unpin(int gpu, void *data) {
    remove_region(gpu, data, true);
}

bool vh_gpu_is_pinned(int gpu, const void *data) {
    const region *found = find(data, 0);
    return found && found->is_pinned;
}

void *vh_gpu_open_queue(int gpu) {
    return calloc(1, sizeof(pending_copy));
}

void vh_gpu_close_queue(int gpu, void *queue) {
    REQUIRE(((pending_copy *)queue)->bytes == 0);
    free(queue);
}

int vh_gpu_enqueue(int gpu, void *queue, void *to, const void *from, size_t bytes) {
    const region *target = find(to, bytes), *source = find(from, bytes);
    REQUIRE(target && source && target->is_pinned != source->is_pinned);
    REQUIRE(!target->is_busy && !source->is_busy);
    pending_copy *pending = queue;
    REQUIRE(pending->bytes == 0);
    *pending = (pending_copy){to, from, bytes};
    card.queued_copies++;
    return 0;
}

int vh_gpu_drain(int gpu, void *queue) {
    pending_copy *pending = queue;
    const bool fails = --card.failing_copy == 0;
    if (!fails)
        memcpy(pending->to, pending->from, pending->bytes);
    pending->bytes = 0;
    return fails;
}

vh_status vh_gpu_status(vh_context *context, int failure) {
    return vh_fail(context, VH_ERROR_DEVICE, "cuda:0 failed: as the test asked");
}
