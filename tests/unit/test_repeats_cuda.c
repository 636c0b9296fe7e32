/* Atomics finish in another order each time. Every step that uses them must give the CPU's bits a
 * thousand times over, on noise, where threads collide most. */
#include "parity.h"
#include "typed_chain.h"

enum { REPEATS = 1000 };

static const int64_t size[4] = {200, 120, 64, 1};

/* Inputs and arguments, by the steps that make them of even noise from 0 to 999. */
static const struct {
    const char *name, *steps;
} images[] = {
    {"noise", "use input"},
    {"mask", "threshold --upper 349"},
    {"holed", "threshold --lower 350"},
    {"specks", "threshold --upper 0"},
    {"seeds", "threshold --upper 0 label"},
    {"classes", "threshold --classes 5"},
    {"floats", "rescale --slope 0.37"},
    {"wide", "rescale --slope 100003"},
};

static const struct {
    const char *input, *step;
} jobs[] = {
    {"mask", "label"},
    {"mask", "label --connectivity 18"},
    {"mask", "label --connectivity 26"},
    {"mask", "keep --largest 100 --not-touching k"},
    {"mask", "keep --min-volume 4vox"},
    {"holed", "fill"},
    {"holed", "fill --per-slice k"},
    {"holed", "distance --signed"},
    {"mask", "skeleton"},
    {"noise", "hysteresis --low 650 --high 997"},
    {"noise", "grow --seeds @specks --upper 349"},
    {"noise", "grow --seeds @specks --upper 349 --max-volume 50000vox --tighten upper"},
    {"floats", "grow --seeds @specks --confidence 0.7"},
    {"noise", "grow-labels --seeds @seeds"},
    {"noise", "watershed --seeds @seeds"},
    {"holed", "watershed --seeds @seeds"},
    {"holed", "split --depth 0.3"},
    {"noise", "median --size 7"},
    {"noise", "threshold --method otsu"},
    {"noise", "threshold --classes 3 --within @mask"},
    {"floats", "threshold --method li"},
    {"wide", "threshold --method yen"},
};

static vh_image *on_gpu[VH_COUNT(images)];

static void make_images(void) {
    vh_image *noise = NULL;
    ASSERT_OK(vh_image_create(context, VH_INT16, 3, size, VH_MEMORY_HOST, &noise));
    uint64_t random = 1;
    for (int64_t at = 0; at < vh_image_voxel_count(noise); at++)
        ((int16_t *)noise->data)[at] = (int16_t)random_below(&random, 1000);
    for (size_t index = 0; index < VH_COUNT(images); index++) {
        vh_chain *chain = vh_chain_create();
        vh_image *made = NULL;
        append_typed(chain, images[index].steps);
        ASSERT_OK(vh_chain_run(context, chain, noise, &made));
        on_gpu[index] = NULL;
        ASSERT_OK(vh_image_copy(context, made, VH_MEMORY_CUDA, &on_gpu[index]));
        vh_image_free(made);
        vh_chain_free(chain);
    }
    vh_image_free(noise);
}

static void free_images(void) {
    for (size_t index = 0; index < VH_COUNT(images); index++)
        vh_image_free(on_gpu[index]);
}

static const vh_image *image_named(const char *name) {
    size_t index = 0;
    while (strcmp(images[index].name, name) != 0)
        index++;
    return on_gpu[index];
}

/* Overwrites the host image `result`, and gives a digest of the step's figures. */
static uint64_t run(const vh_chain *chain, const vh_image *input, vh_image *result) {
    ASSERT_OK(vh_chain_run(context, chain, input, &result));
    const vh_report *report = vh_context_report(context);
    ck_assert_int_eq(report->device, context->device);
    uint64_t digest = 0;
    for (size_t index = 0; index < report->result_count; index++) {
        for (size_t at = 0; at < report->results[index].count; at++) {
            uint64_t bits;
            memcpy(&bits, &report->results[index].values[at], sizeof bits);
            digest = digest * 1000003 + bits;
        }
    }
    return digest;
}

START_TEST(a_step_gives_the_same_bits_every_time) {
    vh_chain *chain = vh_chain_create();
    for (size_t index = 0; index < VH_COUNT(images); index++)
        ASSERT_OK(vh_chain_add_image(context, chain, images[index].name, on_gpu[index]));
    append_typed(chain, jobs[_i].step);
    const vh_image *input = image_named(jobs[_i].input);
    vh_type type;
    vh_image *expected = NULL, *found = NULL;
    ASSERT_OK(vh_chain_result_type(context, chain, input, &type));
    ASSERT_OK(vh_image_create(context, type, 3, size, VH_MEMORY_HOST, &expected));
    ASSERT_OK(vh_image_create(context, type, 3, size, VH_MEMORY_HOST, &found));
    const uint64_t digest = run(chain, input, expected);
    double least, greatest;
    ASSERT_OK(vh_image_range(context, expected, &least, &greatest, NULL));
    ck_assert_double_lt(least, greatest);

    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    for (int repeat = 0; repeat < REPEATS / case_stride(); repeat++)
        ck_assert_msg(run(chain, input, found) == digest &&
                          memcmp(found->data, expected->data, vh_image_bytes(found)) == 0,
                      "%s: run %d differs from the CPU", jobs[_i].step, repeat);
    vh_image_free(found);
    vh_image_free(expected);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_measure_gives_the_same_bits_every_time) {
    measure_case each = {
        .compares = _i > 0, .bound = NAN, .kind = (vh_compare_kind)_i, .name = "noise"};
    const vh_image *first = image_named("classes");
    const vh_image *second = image_named(each.kind == VH_COMPARE_LABELS ? "mask" : "floats");
    ASSERT_OK(measure(context, &each, first, second, &each.table, &each.comparison));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    for (int repeat = 0; repeat < REPEATS / case_stride(); repeat++) {
        vh_stats_table *table = NULL;
        vh_comparison *comparison = NULL;
        ASSERT_OK(measure(context, &each, first, second, &table, &comparison));
        if (each.compares)
            assert_same_comparison(&each, comparison);
        else
            assert_same_table(&each, table);
        vh_stats_free(table);
        vh_comparison_free(comparison);
    }
    vh_stats_free(each.table);
    vh_comparison_free(each.comparison);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("repeats");
    tcase_add_checked_fixture(tests, make_images, free_images);
    tcase_add_loop_test(tests, a_step_gives_the_same_bits_every_time, 0, VH_COUNT(jobs));
    tcase_add_loop_test(tests, a_measure_gives_the_same_bits_every_time, 0, VH_COMPARE_LABELS + 1);
    return run_case(tests);
}
