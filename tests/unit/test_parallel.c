/* The parallel for, and the threads that a context keeps for it. */
#include "harness.h"

#include "core/parallel.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 5, MAX_TASKS = 40 };

typedef struct register_of_tasks {
    int runs[MAX_TASKS];
    int by_worker[THREADS];
} register_of_tasks;

static void sign(void *shared, int64_t task, int worker) {
    register_of_tasks *done = shared;
    done->runs[task]++;
    done->by_worker[worker]++;
}

START_TEST(each_task_runs_once_as_the_threads_change) {
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        ASSERT_OK(vh_context_set_threads(context, 1 + (int)random_below(&random, THREADS)));
        const int tasks = (int)random_below(&random, MAX_TASKS);
        register_of_tasks done = {0};
        ASSERT_OK(vh_parallel(context, tasks, sign, &done));
        int wrong = 0, signed_for = 0;
        for (int task = 0; task < MAX_TASKS; task++)
            wrong += done.runs[task] != (task < tasks);
        for (int worker = 0; worker < vh_workers(context, tasks); worker++)
            signed_for += done.by_worker[worker];
        ck_assert(wrong == 0 && signed_for == tasks);
    }
}
END_TEST

/* What each worker found, at a moment when all were at work. */
typedef struct meeting {
    pthread_barrier_t all_here;
    pid_t threads[THREADS];
    int rounding[THREADS];
    sigset_t blocked[THREADS];
} meeting;

static void attend(void *shared, int64_t task, int worker) {
    meeting *held = shared;
    pthread_barrier_wait(&held->all_here);
    held->threads[worker] = gettid();
    held->rounding[worker] = fegetround();
    pthread_sigmask(SIG_BLOCK, NULL, &held->blocked[worker]);
}

static bool meet(meeting *held) {
    pthread_barrier_init(&held->all_here, NULL, THREADS);
    const bool met = vh_context_set_threads(context, THREADS) == VH_OK &&
                     vh_parallel(context, THREADS, attend, held) == VH_OK;
    pthread_barrier_destroy(&held->all_here);
    return met;
}

START_TEST(helpers_are_kept) {
    meeting first, second;
    ck_assert(meet(&first) && meet(&second));
    for (int worker = 0; worker < THREADS; worker++) {
        int seen = 0;
        for (int other = 0; other < THREADS; other++)
            seen += second.threads[worker] == first.threads[other];
        ck_assert_int_eq(seen, 1);
    }
}
END_TEST

START_TEST(tasks_round_to_nearest_and_helpers_take_no_signals) {
    meeting held;
    fesetround(FE_UPWARD);
    ck_assert(meet(&held));
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    ck_assert_int_eq(held.rounding[0], FE_TONEAREST);
    ck_assert(!sigismember(&held.blocked[0], SIGINT));
    for (int worker = 1; worker < THREADS; worker++) {
        ck_assert_int_eq(held.rounding[worker], FE_TONEAREST);
        ck_assert(sigismember(&held.blocked[worker], SIGINT));
    }
}
END_TEST

START_TEST(one_task_starts_no_thread) {
    register_of_tasks done = {0};
    ASSERT_OK(vh_context_set_threads(context, THREADS));
    ASSERT_OK(vh_parallel(context, 1, sign, &done));
    ck_assert_ptr_null(context->thread_pool);
}
END_TEST

START_TEST(a_forked_child_frees_the_context_with_or_without_work) {
    meeting held;
    ck_assert(meet(&held));
    const pid_t child = fork();
    if (child == 0) {
        const bool worked = _i == 0 || meet(&held);
        vh_context_free(context);
        _exit(!worked);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    ck_assert(meet(&held));
}
END_TEST

int main(void) {
    TCase *tests = new_case("parallel");
    tcase_add_test(tests, each_task_runs_once_as_the_threads_change);
    tcase_add_test(tests, helpers_are_kept);
    tcase_add_test(tests, tasks_round_to_nearest_and_helpers_take_no_signals);
    tcase_add_test(tests, one_task_starts_no_thread);
    if (may_fork_threads("a_forked_child_frees_the_context_with_or_without_work"))
        tcase_add_loop_test(tests, a_forked_child_frees_the_context_with_or_without_work, 0, 2);
    return run_case(tests);
}
