#include "core/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

typedef struct team {
    vh_task_fn run;
    void *shared;
    int64_t tasks;
    atomic_int_fast64_t next_task;
    atomic_int next_worker;
} team;

int vh_usable_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (int)vh_min(CPU_COUNT(&cores), VH_MAX_THREADS);
}

int vh_workers(const vh_context *context, int64_t tasks) {
    return (int)vh_max(1, vh_min(context->threads, tasks));
}

static void *help(void *argument) {
    team *work = argument;
    const int worker = work->next_worker++;
    for (int64_t task = work->next_task++; task < work->tasks; task = work->next_task++)
        work->run(work->shared, task, worker);
    return NULL;
}

vh_status vh_parallel(vh_context *context, int64_t tasks, vh_task_fn run, void *shared) {
    team work = {.run = run, .shared = shared, .tasks = tasks, .next_worker = 1};
    pthread_t helpers[VH_MAX_THREADS];
    int helper_count = 0;
    /* If the system grants fewer threads, the others do their share. */
    while (helper_count < vh_workers(context, tasks) - 1 &&
           pthread_create(&helpers[helper_count], NULL, help, &work) == 0)
        helper_count++;

    vh_status status = VH_OK;
    for (int64_t task = work.next_task++; task < tasks; task = work.next_task++) {
        status = vh_progress(context, (double)task / (double)tasks);
        if (status == VH_OK)
            run(shared, task, 0);
        else
            work.next_task = tasks;
    }
    while (helper_count > 0)
        pthread_join(helpers[--helper_count], NULL);
    return status;
}
