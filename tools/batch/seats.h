/* Shares out threads and memory among the items in progress. A seat is a context, which keeps its
 * pools and its GPU warm from item to item, and the memory that those pools may come to hold. */
#ifndef VH_TOOLS_BATCH_SEATS_H
#define VH_TOOLS_BATCH_SEATS_H

#include "voxhalo/voxhalo.h"

#include <pthread.h>

typedef struct seat {
    vh_context *context;
    size_t bytes;
    int threads;
    struct seat *next; /* among the idle */
} seat;

typedef struct seating {
    int jobs, threads;
    size_t memory;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t freed;
    size_t tickets, turn; /* Items are seated in order, so small ones cannot starve a large one. */
    int busy_seats, busy_threads;
    size_t busy_bytes;
    seat *idle;
} seating;

void seating_open(seating *all, int jobs, int threads, size_t memory);
void seating_close(seating *all);

/* Waits until there is room for those bytes or, if they are over the whole memory, until no other
 * seat is left. At most `jobs` threads may call it. NULL when out of memory. */
seat *take_seat(seating *all, size_t bytes);
void leave_seat(seating *all, seat *taken);
/* For a worker that has no more to do: frees an idle seat while the others still work. */
void retire_seat(seating *all);

#endif
