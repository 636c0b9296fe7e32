/* What the seeded cases of `bias` cannot show: its progress, and options that only C can give. */
#include "patterns.h"

#include <math.h>

enum { MAX_CALLS = 4096 };

typedef struct history {
    double done[MAX_CALLS];
    int count;
} history;

static bool record(void *user, const char *task, double done) {
    history *calls = user;
    ck_assert_int_lt(calls->count, MAX_CALLS);
    calls->done[calls->count++] = done;
    return true;
}

static vh_image *make_tissue(void) {
    uint64_t random = 1;
    return make_image(VH_UINT16, (int64_t[]){30, 20, 10, 1}, TISSUE, &random);
}

/* The passes before and after the fit are one task each, and so report only 0. */
START_TEST(progress_rises_over_all_levels) {
    static history calls;
    vh_image *image = make_tissue(), *result = NULL;
    vh_bias_options options = VH_BIAS_OPTIONS;
    options.convergence = 0;
    vh_context_set_progress(context, record, &calls);
    ASSERT_OK(vh_bias(context, image, &options, &result));
    int first = 0, rises = 0;
    while (first < calls.count && calls.done[first] == 0)
        first++;
    while (first + rises + 1 < calls.count &&
           calls.done[first + rises + 1] > calls.done[first + rises])
        rises++;
    ck_assert_int_ge(rises, options.levels * options.iterations);
    ck_assert(calls.done[first] < 0.01 && calls.done[first + rises] > 0.99);
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

static bool until_halfway(void *user, const char *task, double done) {
    return done < 0.5;
}

START_TEST(the_fit_can_be_cancelled) {
    vh_image *image = make_tissue(), *result = NULL;
    vh_context_set_progress(context, until_halfway, NULL);
    ck_assert_int_eq(vh_bias(context, image, NULL, &result), VH_ERROR_CANCELLED);
    ck_assert_ptr_null(result);
    vh_image_free(image);
}
END_TEST

START_TEST(half_given_options_are_refused) {
    vh_image *image = make_tissue(), *result = NULL;
    vh_bias_options options = VH_BIAS_OPTIONS;
    options.shrink[0] = 2;
    ASSERT_FAILS(vh_bias(context, image, &options, &result), VH_ERROR_ARGUMENT, "at least 1");
    options = (vh_bias_options)VH_BIAS_OPTIONS;
    options.convergence = NAN;
    ASSERT_FAILS(vh_bias(context, image, &options, &result), VH_ERROR_ARGUMENT, "NaN");
    vh_image_free(image);
}
END_TEST

int main(void) {
    TCase *tests = new_case("bias");
    tcase_add_test(tests, progress_rises_over_all_levels);
    tcase_add_test(tests, the_fit_can_be_cancelled);
    tcase_add_test(tests, half_given_options_are_refused);
    return run_case(tests);
}
