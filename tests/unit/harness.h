/* What every test program shares. */
#ifndef VH_TESTS_HARNESS_H
#define VH_TESTS_HARNESS_H

#include "voxhalo/voxhalo.h"

#include <check.h>
#include <string.h>

/* The exit status that CTest shows as skipped. */
enum { EXIT_SKIPPED = 77 };

/* A fresh CPU context for each test. */
extern vh_context *context;

/* Not ck_assert, which writes to a file each time that it passes. */
#define ASSERT_OK(call) \
    ((call) == VH_OK ? (void)0 : ck_abort_msg("%s: %s", #call, vh_context_error(context)))

#define ASSERT_FAILS(call, status, words)                                                     \
    do {                                                                                      \
        ck_assert_int_eq(call, status);                                                       \
        ck_assert_msg(strstr(vh_context_error(context), words), "no \"%s\" in \"%s\"", words, \
                      vh_context_error(context));                                             \
    } while (0)

/* A test case whose tests get `context`. */
TCase *new_case(const char *name);
/* Runs it and gives main's exit status. Running no test is a failure. */
int run_case(TCase *tests);
/* Says why a whole program is skipped, and gives EXIT_SKIPPED. */
int skip_program(const char *reason);
/* For a test that starts threads in a forked child of a process with threads, which ThreadSanitizer
 * cannot follow. Under it, this says that the test is skipped and gives false. */
bool may_fork_threads(const char *test);

/* VOXHALO_TEST_EVERY=n keeps one case in n of each slow loop, for slow tools. It is 1 if unset. */
int case_stride(void);
/* Adds a loop test from 0 to `count`, but only the one case in case_stride(). */
void add_slow_loop_test(TCase *tests, const TTest *test, int count);
/* VOXHALO_TEST_EXHAUSTIVE=1 asks for every fault, where otherwise a sample is tried. */
bool is_exhaustive(void);
/* VOXHALO_TEST_COSTLY=1 asks for every check of every seeded case, also of the largest. */
bool takes_costly_cases(void);
/* The stride that visits about `samples` of `count` cases, or all in an exhaustive run. It is then
 * multiplied by case_stride(). */
long sampling_stride(long count, long samples);

/* Seeded pseudo-random numbers below `bound`. */
uint32_t random_below(uint64_t *state, uint32_t bound);

#endif
