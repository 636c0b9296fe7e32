/* Every mode of every step and measure against plain C, in as little GPU memory as it will take. */
#include "guarded.h"
#include "measure_cases.h"
#include "parity.h"

#include <stdlib.h>

/* A case takes many calls of many slabs each, so only one in so many is run. */
#ifdef VH_SIMULATED_GPU
enum { THINNING = 3 };
#else
enum { THINNING = 11 };
#endif

/* The cases are small, so slabs and slots are made smaller still. */
static void configure(const vh_image *image, uint64_t *random) {
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_OK(vh_context_set_threads(context, 1 + (int)random_below(random, 2)));
    const int64_t voxels = vh_voxels_per_volume(image);
    context->tuning.least_slab_voxels = voxels >> (1 + random_below(random, 5));
    context->tuning.slab_bytes = voxels * 4 >> random_below(random, 8);
    context->tuning.slot_bytes = 2999;
    context->tuning.pinned_reuses = 1;
}

/* The limit starts far too low and rises for as long as the call runs out of memory. */
static void start_ladder(const vh_image *image, uint64_t *random) {
    vh_context_set_gpu_memory(context,
                              16 + vh_image_bytes(image) / (20 + random_below(random, 20)));
}

static bool climbs(vh_status status, const char *name) {
    if (status != VH_ERROR_MEMORY)
        return false;
    ck_assert_msg(strstr(vh_context_error(context), "MiB are needed") &&
                      context->gpu_memory < 64 << 20,
                  "%s: %s", name, vh_context_error(context));
    vh_context_set_gpu_memory(context, context->gpu_memory * 3 / 2);
    return true;
}

static void assert_ended(const char *name, vh_status status, const char *refusal) {
    const char *error = status == VH_OK ? "" : vh_context_error(context);
    ck_assert_msg(status == (refusal[0] ? VH_ERROR_DATA : VH_OK) && strcmp(error, refusal) == 0,
                  "%s: \"%s\", not \"%s\"", name, error, refusal);
    ck_assert(refusal[0] || vh_context_report(context)->device == VH_DEVICE_CUDA);
}

static void check_step(step_case *each) {
    uint64_t random = each->random;
    configure(each->input, &random);
    guarded input = guard(each->input, true, VH_MEMORY_HOST, &random);
    guarded output = guard(each->expected, false, VH_MEMORY_HOST, &random);
    start_ladder(each->input, &random);
    vh_status status;
    do
        status = vh_step_call(context, each->step, input.image, &each->options, &output.image);
    while (climbs(status, each->name));
    assert_ended(each->name, status, each->expected ? "" : each->refusal);
    if (each->expected)
        assert_same_results(each, vh_context_report(context));
    assert_holds(&output, each->expected, each->name, "output");
    assert_holds(&input, each->input, each->name, "input");
}

static void check_measure(measure_case *each) {
    configure(each->first, &each->random);
    start_ladder(each->first, &each->random);
    vh_stats_table *table = NULL;
    vh_comparison *comparison = NULL;
    vh_status status;
    do
        status = measure(context, each, each->first, each->second, &table, &comparison);
    while (climbs(status, each->name));
    assert_ended(each->name, status, each->refusal);
    if (each->table)
        assert_same_table(each, table);
    if (each->comparison)
        assert_same_comparison(each, comparison);
    vh_stats_free(table);
    vh_comparison_free(comparison);
}

START_TEST(steps_in_slabs_give_the_bits_of_plain_c) {
    for_cases(_i, check_step);
}
END_TEST

START_TEST(measures_in_slabs_give_the_bits_of_plain_c) {
    for_measure_cases(_i, check_measure);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    set_case_stride(case_stride() * THINNING);
    TCase *tests = new_case("slab parity");
    tcase_add_loop_test(tests, steps_in_slabs_give_the_bits_of_plain_c, 0, mode_count());
    tcase_add_loop_test(tests, measures_in_slabs_give_the_bits_of_plain_c, 0, MEASURE_MODES);
    return run_case(tests);
}
