#include "parity.h"

#include "guarded.h"
#include "measure_cases.h"

#include <stdlib.h>

static vh_memory memory_under_test;
static vh_simd simd_under_test;

static void configure(uint64_t *random) {
    static const int thread_counts[] = {1, 2, 3, 7, 16};
    const int threads = thread_counts[random_below(random, VH_COUNT(thread_counts))];
    ASSERT_OK(vh_context_set_threads(context, threads));
    /* The cases are small, so kernels are cut into parts sooner. */
    context->tuning.launch_visits = INT64_C(1) << (12 + threads);
    if (memory_under_test == VH_MEMORY_CUDA)
        ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    else
        ASSERT_OK(vh_context_set_simd(context, simd_under_test));
}

/* `refusal` is NULL if the call should have succeeded. */
static void assert_status(const char *name, vh_status status, const char *refusal) {
    const char *error = status == VH_OK ? "no error" : vh_context_error(context);
    if (refusal) {
        ck_assert_msg(status == VH_ERROR_DATA && strcmp(error, refusal) == 0,
                      "%s: \"%s\", not \"%s\"", name, error, refusal);
        return;
    }
    ck_assert_msg(status == VH_OK, "%s: %s", name, error);
    ck_assert_int_eq(vh_context_report(context)->device,
                     memory_under_test == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU);
}

/* Compares eight bytes at a time, so NaN must have the same bits, and so must 0. */
static void assert_same_fields(const char *name, const char *what, size_t row, const void *found,
                               const void *wanted, size_t bytes) {
    if (!found != !wanted)
        ck_abort_msg("%s: %s %zu is %s", name, what, row, found ? "one too many" : "missing");
    for (size_t at = 0; found && wanted && at < bytes; at += sizeof(double)) {
        union {
            double real;
            int64_t whole;
        } got, want;
        memcpy(&got, (const char *)found + at, sizeof got);
        memcpy(&want, (const char *)wanted + at, sizeof want);
        if (got.whole != want.whole)
            ck_abort_msg("%s: %s %zu, field %zu is %.17g (%#lx), not %.17g (%#lx)", name, what, row,
                         at / sizeof(double), got.real, (long)got.whole, want.real,
                         (long)want.whole);
    }
}

void assert_same_results(const step_case *each, const vh_report *report) {
    ck_assert_uint_eq(report->result_count, each->result_count);
    for (size_t index = 0; index < each->result_count; index++) {
        const vh_result *found = &report->results[index];
        const kept_result *wanted = &each->results[index];
        ck_assert_msg(strcmp(found->name, wanted->name) == 0 && found->count == wanted->count &&
                          found->per_volume == wanted->per_volume,
                      "%s: result %zu is not %zu of %s", each->name, index, wanted->count,
                      wanted->name);
        assert_same_fields(each->name, "result", index, found->values, wanted->values,
                           wanted->count * sizeof(double));
    }
}

/* A second image is now and then left on the host, to be uploaded by the call. */
static guarded guard_argument(const vh_image *image, uint64_t *random) {
    const vh_memory memory = random_below(random, 4) ? memory_under_test : VH_MEMORY_HOST;
    return guard(image, true, memory, random);
}

static void check_step(step_case *each) {
    uint64_t random = each->random; /* a copy, so that every program draws the same options */
    configure(&random);
    guarded input = guard(each->input, true, memory_under_test, &random);
    guarded output = guard(each->expected, false, memory_under_test, &random);
    guarded arguments[VH_MAX_OPTIONS] = {0};
    vh_any_options options = each->options;
    for (size_t index = 0; index < each->step->option_count; index++) {
        const vh_image **argument = vh_option_image(&each->step->options[index], &options);
        if (argument) {
            arguments[index] = guard_argument(*argument, &random);
            *argument = arguments[index].image;
        }
    }
    assert_status(each->name,
                  vh_step_call(context, each->step, input.image, &options, &output.image),
                  each->expected ? NULL : each->refusal);
    if (each->expected)
        assert_same_results(each, vh_context_report(context));
    assert_holds(&output, each->expected, each->name, "output");
    assert_holds(&input, each->input, each->name, "input");
    for (size_t index = 0; index < each->step->option_count; index++)
        assert_holds(&arguments[index], each->arguments[index], each->name, "argument");
}

void assert_same_table(const measure_case *each, const vh_stats_table *table) {
    for (size_t row = 0; vh_stats_row(table, row) || vh_stats_row(each->table, row); row++)
        assert_same_fields(each->name, "row", row, vh_stats_row(table, row),
                           vh_stats_row(each->table, row), sizeof(vh_label_stats));
}

void assert_same_comparison(const measure_case *each, const vh_comparison *found) {
    const vh_comparison *wanted = each->comparison;
    for (int64_t volume = 0; vh_comparison_difference(wanted, volume); volume++) {
        assert_same_fields(each->name, "difference", volume,
                           vh_comparison_difference(found, volume),
                           vh_comparison_difference(wanted, volume), sizeof(vh_difference));
        for (size_t row = 0; vh_comparison_overlap(found, volume, row) ||
                             vh_comparison_overlap(wanted, volume, row);
             row++)
            assert_same_fields(each->name, "overlap", row,
                               vh_comparison_overlap(found, volume, row),
                               vh_comparison_overlap(wanted, volume, row), sizeof(vh_overlap));
    }
}

static void check_measure(measure_case *each) {
    configure(&each->random);
    guarded first = guard(each->first, true, memory_under_test, &each->random);
    guarded second = guard_argument(each->second, &each->random);
    vh_stats_table *table = NULL;
    vh_comparison *comparison = NULL;
    assert_status(each->name,
                  measure(context, each, first.image, second.image, &table, &comparison),
                  each->refusal[0] ? each->refusal : NULL);
    if (each->table)
        assert_same_table(each, table);
    if (each->comparison)
        assert_same_comparison(each, comparison);
    vh_stats_free(table);
    vh_comparison_free(comparison);
    assert_holds(&first, each->first, each->name, "first image");
    assert_holds(&second, each->second, each->name, "second image");
}

START_TEST(steps_give_the_bits_of_plain_c) {
    for_cases(_i, check_step);
}
END_TEST

START_TEST(measures_give_the_bits_of_plain_c) {
    for_measure_cases(_i, check_measure);
}
END_TEST

static int run_parity(const char *name) {
    TCase *tests = new_case(name);
    tcase_add_loop_test(tests, steps_give_the_bits_of_plain_c, 0, mode_count());
    tcase_add_loop_test(tests, measures_give_the_bits_of_plain_c, 0, MEASURE_MODES);
    return run_case(tests);
}

int run_cpu_parity(vh_simd simd) {
    vh_context *probe = vh_context_create();
    const int skipped =
        vh_context_set_simd(probe, simd) == VH_OK ? 0 : skip_program(vh_context_error(probe));
    vh_context_free(probe);
    simd_under_test = simd;
    return skipped ? skipped : run_parity(vh_simd_name(simd));
}

int run_cuda_parity(void) {
    const int skipped = require_gpu();
    memory_under_test = VH_MEMORY_CUDA;
    return skipped ? skipped : run_parity("cuda");
}

int require_gpu(void) {
    vh_context *probe = vh_context_create();
    const vh_gpu_info *info;
    const int skipped =
        vh_gpu_describe(probe, 0, &info) == VH_OK ? 0 : skip_program(vh_context_error(probe));
    vh_context_free(probe);
    setenv("CK_FORK", "no", 1);
    return skipped;
}
