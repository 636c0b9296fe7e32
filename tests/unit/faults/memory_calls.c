/* The program's own malloc is also that of glibc, libpng, zlib and Jansson. */
#include "injector.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* NOLINTBEGIN(*-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

#define EXPORTED __attribute__((visibility("default")))

/* A sanitizer's allocator if there is one, else glibc's. */
#define DECLARE_REAL(name)                 \
    extern __typeof__(name) __libc_##name; \
    extern __typeof__(name) __interceptor_##name __attribute__((weak))
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

DECLARE_REAL(malloc);
DECLARE_REAL(calloc);
DECLARE_REAL(realloc);
DECLARE_REAL(memalign);
DECLARE_REAL(free);

enum { MOST_BLOCKS = 1 << 16 };

static void *held[MOST_BLOCKS];
static atomic_long held_count;
static atomic_flag busy = ATOMIC_FLAG_INIT;
/* False while glibc or a sanitizer sets up a thread: they keep what they allocate, and must get it.
 */
static _Thread_local bool is_watched;

__attribute__((constructor)) static void watch_main_thread(void) {
    is_watched = true;
}

long blocks_held(void) {
    return held_count;
}

static void lock(void) {
    while (atomic_flag_test_and_set(&busy))
        sched_yield();
}

static void *remember(void *block) {
    if (!block || !is_armed() || !is_watched)
        return block;
    lock();
    if (held_count == MOST_BLOCKS)
        abort();
    held[held_count++] = block;
    atomic_flag_clear(&busy);
    return block;
}

static void forget(const void *block) {
    if (!block || held_count == 0)
        return;
    lock();
    long at = held_count - 1;
    while (at >= 0 && held[at] != block)
        at--;
    if (at >= 0)
        held[at] = held[--held_count];
    atomic_flag_clear(&busy);
}

static bool refuses(const char *call) {
    if (!is_armed() || !is_watched || !must_fail(FAULT_MEMORY, call))
        return false;
    errno = ENOMEM;
    return true;
}

EXPORTED void *malloc(size_t bytes) {
    return refuses("malloc") ? NULL : remember(REAL(malloc)(bytes));
}

EXPORTED void *calloc(size_t count, size_t bytes) {
    return refuses("calloc") ? NULL : remember(REAL(calloc)(count, bytes));
}

EXPORTED void *realloc(void *block, size_t bytes) {
    if (refuses("realloc"))
        return NULL;
    forget(block);
    return remember(REAL(realloc)(block, bytes));
}

EXPORTED void *reallocarray(void *block, size_t count, size_t bytes) {
    return __builtin_mul_overflow(count, bytes, &bytes) ? NULL : realloc(block, bytes);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t bytes) {
    *block = refuses("posix_memalign") ? NULL : remember(REAL(memalign)(alignment, bytes));
    return *block ? 0 : ENOMEM;
}

EXPORTED void free(void *block) {
    forget(block);
    REAL(free)(block);
}

typedef struct errand {
    void *(*run)(void *);
    void *argument;
} errand;

static void *run_watched(void *given) {
    const errand own = *(errand *)given;
    REAL(free)(given);
    is_watched = true;
    void *result = own.run(own.argument);
    is_watched = false;
    return result;
}

extern __typeof__(pthread_create) __real_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    if (must_fail(FAULT_MEMORY, "pthread_create"))
        return EAGAIN;
    errand *given = REAL(malloc)(sizeof *given);
    *given = (errand){run, argument};
    is_watched = false;
    const int error = __real_pthread_create(thread, attributes, run_watched, given);
    is_watched = true;
    return error;
}

/* NOLINTEND(*-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
