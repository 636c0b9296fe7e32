/* Only the hashes, for other compilers and processors; test_steps checks them too. With --record,
 * this brings hashes.txt up to date. */
#include "crcs.h"
#include "hash_list.h"
#include "hashes.h"

#include <stdio.h>

static back_end last_simd = ON_SCALAR;
static uint32_t sum;

/* The hashes need every case in plain C, but a slow tool may sample the other instruction sets. */
static back_end last_for(case_key key) {
    return key.rank % case_stride() == 0 ? last_simd : ON_SCALAR;
}

static void add_step_case(step_case *each) {
    sum = crc_of_step_case(sum, each);
    for (back_end where = ON_AVX2; where <= last_for(each->key); where++)
        assert_step_parity(each, where);
}

static void add_measure_case(measure_case *each) {
    sum = crc_of_measure_case(sum, each);
    for (back_end where = ON_AVX2; where <= last_for(each->key); where++)
        assert_measure_parity(each, where);
}

START_TEST(steps_give_their_hashes) {
    sum = 0;
    for_cases(mode_at(_i), is_hashed, add_step_case);
    assert_mode_hash(mode_at(_i), sum);
}
END_TEST

START_TEST(measures_give_their_hashes) {
    sum = 0;
    for_measure_cases(_i, is_hashed, add_measure_case);
    assert_measure_hash(_i, sum);
}
END_TEST

int main(int count, char **words) {
    const bool records = count == 2 && strcmp(words[1], "--record") == 0;
    if (count > 1 && !records) {
        fputs("usage: test_hashes [--record]\n", stderr);
        return 2;
    }
    if (records)
        start_recording_hashes();
    while (!records && last_simd < ON_AVX512 && has_back_end(last_simd + 1))
        last_simd++;
    TCase *tests = new_case("hashes");
    tcase_add_loop_test(tests, steps_give_their_hashes, 0, mode_count());
    tcase_add_loop_test(tests, measures_give_their_hashes, 0, MEASURE_MODES);
    add_other_hash_tests(tests, (2U << last_simd) - 1);
    return run_case(tests);
}
