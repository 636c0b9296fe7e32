/* Draws the cases of each step and measure, computes plain C once, and holds everything else to it.
 *
 *     test_steps [definition] [hash] [scalar] [avx2] [avx512] [cuda] [slabs] [STEP...]
 *
 * If no check is named, it makes all that this machine can. If no step is named, it takes all. */
#include "coverage.h"
#include "crcs.h"
#include "definitions.h"
#include "hashes.h"

#include <stdio.h>

/* A bit for each back_end, and two more. */
enum {
    DEFINITION = 1 << BACK_END_COUNT,
    HASH = 2 << BACK_END_COUNT,
    GPU_CHECKS = 1 << ON_CUDA | 1 << IN_SLABS
};

/* The simulated GPU has the CPU's primitives, so a sample of the cases tests the code around them.
 * On a real one, a case in slabs is slow, as it takes many calls of many slabs each. */
#ifdef VH_SIMULATED_GPU
enum { DEFAULT_CHECKS = GPU_CHECKS, CASE_STRIDE = 3, SLAB_STRIDE = 1 };
#else
enum { DEFAULT_CHECKS = 2 * HASH - 1, CASE_STRIDE = 1, SLAB_STRIDE = 11 };
#endif

enum { MEDIUM_VOXELS = 5000, LARGE_VOXELS = 100000 };

static unsigned checks;
static uint32_t sum;
static coverage covered;

static bool takes_every_case(void) {
    return CASE_STRIDE * case_stride() == 1;
}

/* The same for the same case, and unrelated to its shape and type. */
static bool is_one_in(uint32_t count, case_key key) {
    uint64_t random = key.rank;
    return random_below(&random, count) == 0;
}

/* The few large cases are most of the work, so by default only those of the hashes are made. */
static bool is_wanted(case_key key) {
    if (key.rank % (CASE_STRIDE * case_stride()) != 0)
        return false;
    return key.voxels < LARGE_VOXELS || takes_costly_cases() ||
           (is_hashed(key) && is_one_in(CASE_STRIDE, key));
}

static bool checks_definition(case_key key, bool is_slow) {
    if (!(checks & DEFINITION))
        return false;
    if (key.voxels >= LARGE_VOXELS)
        return takes_costly_cases() && !is_slow;
    return key.voxels < MEDIUM_VOXELS || takes_costly_cases() || is_one_in(3, key);
}

/* Scalar code on several threads differs little from plain C and from the other threaded runs. */
static bool checks_back_end(case_key key, back_end where) {
    if (where == ON_SCALAR && !takes_costly_cases() && !is_one_in(4, key))
        return false;
    return checks >> where & 1 && (where != IN_SLABS || is_one_in(SLAB_STRIDE, key));
}

static void check_step_case(step_case *each) {
    if (checks & HASH && is_hashed(each->key))
        sum = crc_of_step_case(sum, each);
    if (checks_definition(each->key, each->test->is_slow))
        assert_meets_definition(each);
    for (back_end where = ON_SCALAR; where < BACK_END_COUNT; where++)
        if (checks_back_end(each->key, where))
            assert_step_parity(each, where);
    if (each->expected && takes_every_case())
        cover(&covered, each);
}

START_TEST(a_step_passes_every_check) {
    const step_mode *mode = mode_at(_i);
    sum = 0;
    covered = (coverage){0};
    covered.tried = for_cases(mode, is_wanted, check_step_case);
    if (takes_every_case())
        assert_covered(&covered, mode);
    if (checks & HASH)
        assert_mode_hash(mode, sum);
}
END_TEST

static void check_measure_case(measure_case *each) {
    if (checks & HASH && is_hashed(each->key))
        sum = crc_of_measure_case(sum, each);
    if (checks_definition(each->key, true))
        assert_measure_meets_definition(each);
    for (back_end where = ON_SCALAR; where < BACK_END_COUNT; where++)
        if (checks_back_end(each->key, where))
            assert_measure_parity(each, where);
}

START_TEST(a_measure_passes_every_check) {
    sum = 0;
    const double nontrivial = for_measure_cases(_i, is_wanted, check_measure_case);
    ck_assert_msg(!takes_every_case() || nontrivial >= 1.0 / 3,
                  "only %.0f%% of the cases are nontrivial", 100 * nontrivial);
    if (checks & HASH)
        assert_measure_hash(_i, sum);
}
END_TEST

static bool has_mode_for(const vh_step *step, const vh_option *option, int choice) {
    for (int index = 0; index < mode_count(); index++)
        if (mode_at(index)->step == step && mode_choice(mode_at(index), option) == choice)
            return true;
    return false;
}

START_TEST(every_step_has_a_definition_and_every_choice_a_mode) {
    for (size_t index = 0; vh_step_at(index); index++) {
        const vh_step *step = vh_step_of(vh_step_at(index));
        if (step->info.kind != VH_STEP_IMAGE)
            continue;
        ck_assert_msg(test_of(step) && test_of(step)->definition,
                      "%s needs a STEP_TEST with a definition and a mode, in tests/unit/steps",
                      step->info.name);
        for (size_t at = 0; at < step->option_count; at++) {
            const vh_option_info *option = &step->options[at].info;
            for (int choice = 0; option->choices && option->choices[choice]; choice++)
                ck_assert_msg(has_mode_for(step, &step->options[at], choice),
                              "%s needs a mode with %s=%s", step->info.name, option->name,
                              option->choices[choice]);
        }
    }
}
END_TEST

static unsigned check_named(const char *word) {
    for (back_end where = ON_SCALAR; where < BACK_END_COUNT; where++)
        if (strcmp(word, back_end_names[where]) == 0)
            return 1U << where;
    return strcmp(word, "definition") == 0 ? DEFINITION : strcmp(word, "hash") == 0 ? HASH : 0;
}

/* Says which of the checks are skipped, and gives the others. */
static unsigned possible_checks(unsigned wanted) {
    for (back_end where = ON_SCALAR; where < BACK_END_COUNT; where++)
        if (wanted >> where & 1 && !has_back_end(where))
            wanted &= ~(1U << where);
    if (wanted & HASH && !takes_every_case()) {
        skip_program("hash: it needs every case");
        wanted &= ~HASH;
    }
    fflush(stdout);
    return wanted;
}

/* False if there is no such step. */
static bool add_tests_of(TCase *tests, const char *name) {
    bool found = false;
    for (int mode = 0; mode < MEASURE_MODES; mode++) {
        if (strcmp(mode_compares(mode) ? "compare" : "stats", name) == 0) {
            tcase_add_loop_test(tests, a_measure_passes_every_check, mode, mode + 1);
            found = true;
        }
    }
    for (int index = 0; index < mode_count(); index++) {
        if (strcmp(mode_at(index)->step->info.name, name) == 0) {
            tcase_add_loop_test(tests, a_step_passes_every_check, index, index + 1);
            found = true;
        }
    }
    return found;
}

int main(int count, char **words) {
    unsigned named = 0;
    for (int index = 1; index < count; index++)
        named |= check_named(words[index]);
    checks = possible_checks(named ? named : DEFAULT_CHECKS);
    if (named & ~checks)
        return EXIT_SKIPPED;
    TCase *tests = new_case("steps");
    tcase_add_checked_fixture(tests, NULL, free_slab_context);
    bool takes_all_steps = true;
    for (int index = 1; index < count; index++) {
        if (check_named(words[index]))
            continue;
        takes_all_steps = false;
        if (!add_tests_of(tests, words[index])) {
            fprintf(stderr, "%s is neither a check nor a step with a test\n", words[index]);
            return EXIT_FAILURE;
        }
    }
    if (takes_all_steps) {
        tcase_add_test(tests, every_step_has_a_definition_and_every_choice_a_mode);
        tcase_add_loop_test(tests, a_step_passes_every_check, 0, mode_count());
        tcase_add_loop_test(tests, a_measure_passes_every_check, 0, MEASURE_MODES);
        if (checks & HASH)
            add_other_hash_tests(tests, checks | 1 << ON_SCALAR);
    }
    return run_case(tests);
}
