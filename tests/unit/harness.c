#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

vh_context *context;

static void set_up(void) {
    context = vh_context_create();
    ck_assert_ptr_nonnull(context);
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CPU, 0));
}

static void tear_down(void) {
    vh_context_free(context);
}

TCase *new_case(const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, 300);
    return tests;
}

int run_case(TCase *tests) {
    Suite *suite = suite_create("voxhalo");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int skip_program(const char *reason) {
    printf("skipped: %s\n", reason);
    return EXIT_SKIPPED;
}

bool may_fork_threads(const char *test) {
#ifdef VH_THREAD_SANITIZER
    printf("skipped: %s, as ThreadSanitizer cannot follow new threads after a fork\n", test);
    fflush(stdout);
    return false;
#else
    return true;
#endif
}

static int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int case_stride(void) {
    const int every = number_in("VOXHALO_TEST_EVERY");
    return every > 1 ? every : 1;
}

void add_slow_loop_test(TCase *tests, const TTest *test, int count) {
    for (int index = 0; index < count; index += case_stride())
        tcase_add_loop_test(tests, test, index, index + 1);
}

bool is_exhaustive(void) {
    return number_in("VOXHALO_TEST_EXHAUSTIVE") > 0;
}

bool takes_costly_cases(void) {
    return number_in("VOXHALO_TEST_COSTLY") > 0;
}

long sampling_stride(long count, long samples) {
    return (is_exhaustive() || count <= samples ? 1 : (count + samples - 1) / samples) *
           case_stride();
}

uint32_t random_below(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    const uint64_t mixed = (*state ^ (*state >> 29)) * 0xbf58476d1ce4e5b9U;
    return (uint32_t)(((mixed >> 32) * bound) >> 32);
}
