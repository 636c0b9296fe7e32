/* A stand-in for a GPU, linked in place of cuda/, so that the C code which drives one is tested on
 * any machine. It says nothing about CUDA or the kernels. Its memory is malloc's and its primitives
 * are the CPU's, but it stops a test that
 *  - gives a primitive or a copy the wrong kind of memory, or runs past the end of it;
 *  - lets a queue touch memory that a primitive was given since the last wait;
 *  - takes memory from a GPU that is not open, or gives it back to another;
 *  - holds more memory than the limit of the test's context.
 * Queued copies happen only when they are waited for. */
#ifndef VH_TESTS_SIMULATION_H
#define VH_TESTS_SIMULATION_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct simulated_card {
    size_t capacity;            /* of its memory, or 0 for any amount */
    size_t pinnable;            /* likewise, of pinned memory */
    atomic_int failing_copy;    /* counts queued copies down, and the one that reaches 0 fails */
    atomic_size_t held, pinned; /* bytes now */
    size_t peak;                /* of `held` */
    atomic_int queued_copies;   /* so far */
    int last_gpu;               /* the greatest index; all GPUs share the figures above */
    atomic_uint opened_gpus;    /* a bit for each */
} simulated_card;

extern simulated_card card;

/* What cudaSetDevice would have chosen. */
extern _Thread_local int current_gpu;

/* Replaces the primitives. Plain C stands in for those that are NULL. */
struct vh_backend;
void simulate_with(const struct vh_backend *versions);

/* Notes that a primitive is working on those bytes of the card's memory. */
void simulate_use(const void *data, size_t bytes);

#endif
