#include "core/parallel.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Idle workers poll this long before sleeping. A wake-up costs about as much, and the next pass of
 * a step usually comes sooner. */
static const double poll_ms = 0.1;

typedef struct task_list {
    vh_task_fn run;
    void *shared;
    int64_t tasks;
    atomic_int_fast64_t next_task;
    atomic_int next_worker;
} task_list;

struct vh_thread_pool {
    pid_t process;   /* the owner; the threads do not exist in a forked child */
    task_list *work; /* NULL tells the workers to exit */
    sem_t wakeups;   /* posted once for each worker that is needed */
    sem_t finished;  /* posted by each worker when no task is left */
    int count;
    pthread_t threads[VH_MAX_THREADS];
};

int vh_workers(const vh_context *context, int64_t tasks) {
    return (int)vh_max(1, vh_min(context->threads, tasks));
}

static void wait_for(sem_t *semaphore) {
    for (const double until = vh_now_ms() + poll_ms; vh_now_ms() < until; sched_yield())
        if (sem_trywait(semaphore) == 0)
            return;
    while (sem_wait(semaphore) != 0) /* interrupted by a signal */
        continue;
}

static void *run_worker(void *argument) {
    vh_thread_pool *pool = argument;
    fesetenv(FE_DFL_ENV);
    for (wait_for(&pool->wakeups); pool->work; wait_for(&pool->wakeups)) {
        task_list *work = pool->work;
        const int worker = work->next_worker++;
        for (int64_t task = work->next_task++; task < work->tasks; task = work->next_task++)
            work->run(work->shared, task, worker);
        sem_post(&pool->finished);
    }
    return NULL;
}

bool vh_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t index = 0; index < VH_COUNT(faults); index++)
        sigdelset(&blocked, faults[index]);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return started;
}

/* Returns how many workers are available, which is less than `wanted` if threads cannot start. */
static int start_workers(vh_context *context, int wanted) {
    if (wanted == 0)
        return 0;
    if (context->thread_pool && context->thread_pool->process != getpid())
        vh_parallel_close(context);
    if (!context->thread_pool) {
        context->thread_pool = calloc(1, sizeof *context->thread_pool);
        if (!context->thread_pool)
            return 0;
        context->thread_pool->process = getpid();
        sem_init(&context->thread_pool->wakeups, 0, 0);
        sem_init(&context->thread_pool->finished, 0, 0);
    }
    vh_thread_pool *pool = context->thread_pool;
    while (pool->count < wanted && vh_start_thread(&pool->threads[pool->count], run_worker, pool))
        pool->count++;
    return (int)vh_min(pool->count, wanted);
}

static void wake_workers(vh_thread_pool *pool, task_list *work, int woken) {
    pool->work = work;
    for (int index = 0; index < woken; index++)
        sem_post(&pool->wakeups);
}

vh_status vh_parallel(vh_context *context, int64_t tasks, vh_task_fn run, void *shared) {
    return vh_parallel_part(context, 0, 1, tasks, run, shared);
}

vh_status vh_parallel_part(vh_context *context, double from, double to, int64_t tasks,
                           vh_task_fn run, void *shared) {
    task_list work = {.run = run, .shared = shared, .tasks = tasks, .next_worker = 1};
    int woken = start_workers(context, vh_workers(context, tasks) - 1);
    if (woken > 0)
        wake_workers(context->thread_pool, &work, woken);

    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV); /* as in the workers, so that results do not depend on the thread */
    vh_status status = VH_OK;
    for (int64_t task = work.next_task++; task < tasks; task = work.next_task++) {
        status = vh_progress(context, from + (to - from) * (double)task / (double)tasks);
        if (status == VH_OK)
            run(shared, task, 0);
        else
            work.next_task = tasks;
    }
    fesetenv(&callers);
    /* Cancel the wake-ups that no worker has taken yet, to avoid waiting for sleeping threads. */
    while (woken > 0 && sem_trywait(&context->thread_pool->wakeups) == 0)
        woken--;
    for (; woken > 0; woken--)
        wait_for(&context->thread_pool->finished);
    return status;
}

void vh_parallel_close(vh_context *context) {
    vh_thread_pool *pool = context->thread_pool;
    if (pool && pool->process == getpid()) {
        wake_workers(pool, NULL, pool->count);
        for (int index = 0; index < pool->count; index++)
            pthread_join(pool->threads[index], NULL);
        sem_destroy(&pool->wakeups);
        sem_destroy(&pool->finished);
    }
    free(pool);
    context->thread_pool = NULL;
}
