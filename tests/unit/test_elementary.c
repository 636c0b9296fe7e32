/* Our exp, log and norm against libm's, in its longer type. */
#include "harness.h"

#include "util/elementary.h"

#include <float.h>

enum { ROUNDS = 100000 };

static double fraction(uint64_t *random) {
    return (1.0 + random_below(random, UINT32_MAX)) / UINT32_MAX;
}

/* From 2^-most to 2^most. */
static double any_magnitude(uint64_t *random, int most) {
    const double digits = 1 + fraction(random);
    return ldexp(digits, (int)random_below(random, 2 * most) - most);
}

static double relative_error(double found, long double right) {
    return (double)fabsl(found / right - 1);
}

START_TEST(each_is_right_to_a_few_places) {
    uint64_t random = 1;
    double worst = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double power = -fraction(&random) * (round % 2 ? 700 : 8);
        worst = fmax(worst, relative_error(vh_exp(power), expl(power)));
        const double x = any_magnitude(&random, round % 2 ? 1000 : 1);
        worst = fmax(worst, relative_error(vh_log(x), logl(x)));
        const double y = -x * fraction(&random), z = any_magnitude(&random, 2);
        worst = fmax(worst, relative_error(vh_norm(x, y, z), hypotl(hypotl(x, y), z)));
    }
    ck_assert_double_lt(worst, 3 * DBL_EPSILON);
}
END_TEST

START_TEST(exact_values_are_met) {
    ck_assert(vh_exp(0) == 1 && vh_exp(-746) == 0 && vh_exp(-INFINITY) == 0);
    ck_assert(vh_log(1) == 0);
    ck_assert(vh_norm(0, 0, 0) == 0 && vh_norm(0, -0.7, 0) == 0.7 && vh_norm(2, 3, 6) == 7);
    ck_assert(isinf(vh_norm(1, -INFINITY, 0)) && isnan(vh_norm(NAN, 1, 0)));
}
END_TEST

int main(void) {
    TCase *tests = new_case("elementary");
    tcase_add_test(tests, each_is_right_to_a_few_places);
    tcase_add_test(tests, exact_values_are_met);
    return run_case(tests);
}
