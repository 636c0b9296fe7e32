/* Seeded cases drawn from a step's descriptor, so that a new step is tested as soon as it exists.
 */
#ifndef VH_TESTS_CASES_H
#define VH_TESTS_CASES_H

#include "harness.h"
#include "steps/step.h"

enum { MAX_POINTS = 3, TYPE_COUNT = VH_FLOAT32 + 1 };

typedef struct step_case {
    const vh_step *step;
    vh_image *input;
    vh_any_options options;
    vh_point points[MAX_POINTS];
    vh_image *arguments[VH_MAX_OPTIONS];
    vh_image *expected; /* from plain C on one thread */
    double results[VH_MAX_RESULTS];
    size_t result_count;
    uint64_t random;
    char name[96];
} step_case;

/* The loop that tests of cases run over: one round for each computing step and voxel type. */
int case_rounds(void);

/* Shows `visit` the round's cases: every choice (such as the border), shape and kind of window.
 * VOXHALO_TEST_EVERY=n keeps one case in n, for slow tools. */
void for_cases(int round, void (*visit)(step_case *each));

/* The last report's values for the last volume. */
size_t last_results(const vh_context *from, double results[VH_MAX_RESULTS]);

#endif
