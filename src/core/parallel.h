/* This is a parallel for loop on a thread pool. A context keeps its threads between calls, and a
 * forked child starts new ones. */
#ifndef VH_CORE_PARALLEL_H
#define VH_CORE_PARALLEL_H

#include "core/context.h"

#include <pthread.h>

/* `worker` is below vh_workers, and no two tasks with the same worker run at once. */
typedef void (*vh_task_fn)(void *shared, int64_t task, int worker);

/* Starts a thread with all signals blocked, except for faults such as SIGSEGV. */
bool vh_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Returns the number of threads that vh_parallel would use for that many tasks. */
int vh_workers(const vh_context *context, int64_t tasks);

/* Runs tasks 0 to tasks - 1 and reports progress between them. Fails only when cancelled. A task
 * must not use the context for another parallel for. */
vh_status vh_parallel(vh_context *context, int64_t tasks, vh_task_fn run, void *shared);
/* The same for one part of a longer task, whose progress goes from `from` to `to`. */
vh_status vh_parallel_part(vh_context *context, double from, double to, int64_t tasks,
                           vh_task_fn run, void *shared);

/* Ends the context's threads. */
void vh_parallel_close(vh_context *context);

#endif
