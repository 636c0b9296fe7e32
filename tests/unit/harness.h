/* What every test program shares. */
#ifndef VH_TESTS_HARNESS_H
#define VH_TESTS_HARNESS_H

#include "voxhalo/voxhalo.h"

#include <check.h>
#include <string.h>

/* A fresh CPU context for each test. */
extern vh_context *context;

#define ASSERT_OK(call) ck_assert_msg((call) == VH_OK, "%s: %s", #call, vh_context_error(context))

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
/* Says why a whole program is skipped, and gives the exit status that CTest shows as skipped. */
int skip_program(const char *reason);
/* For a test that starts threads in a forked child of a process with threads, which ThreadSanitizer
 * cannot follow. Under it, this says that the test is skipped and gives false. */
bool may_fork_threads(const char *test);

/* Seeded pseudo-random numbers below `bound`. */
uint32_t random_below(uint64_t *state, uint32_t bound);

#endif
