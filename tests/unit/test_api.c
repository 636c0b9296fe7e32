/* The promises of the public headers. */
#include "draws.h"

#include <fenv.h>
#include <sys/wait.h>
#include <unistd.h>

static const int64_t size[4] = {70, 66, 40, 1};

static vh_image *tissue(void) {
    uint64_t random = 3;
    return make_image(VH_INT16, size, TISSUE, &random);
}

START_TEST(a_wrapped_array_is_grown_into_the_callers_mask) {
    int16_t voxels[2][4] = {{5, 5, 0, 5}, {0, 6, 0, 5}};
    uint8_t mask[2][4];
    vh_image *image = NULL, *out = NULL;
    ASSERT_OK(
        vh_image_wrap(context, VH_INT16, 2, (int64_t[]){4, 2}, VH_MEMORY_HOST, voxels, &image));
    ASSERT_OK(vh_image_wrap(context, VH_UINT8, 2, (int64_t[]){4, 2}, VH_MEMORY_HOST, mask, &out));
    vh_grow_options options = VH_GROW_OPTIONS;
    options.seed = &(vh_point){{0, 0, 0}, VH_SPACE_VOXEL};
    options.seed_count = 1;
    options.tolerance = 1;
    ASSERT_OK(vh_grow(context, image, &options, &out));
    ck_assert_mem_eq(mask, ((uint8_t[]){1, 1, 0, 0, 0, 1, 0, 0}), sizeof mask);
    ck_assert_int_eq(vh_image_content(out), VH_CONTENT_MASK);
    ck_assert(vh_context_result(context, "voxels") == 3 &&
              vh_context_result(context, "upper") == 6);
    ck_assert(isnan(vh_context_result(context, "components")));
    vh_image_free(out);
    vh_image_free(image);
}
END_TEST

START_TEST(unfit_outputs_are_refused) {
    vh_image *image = tissue(), *same = image, *wrong = NULL;
    ASSERT_FAILS(vh_median(context, image, NULL, &same), VH_ERROR_ARGUMENT, "overlaps");
    ASSERT_OK(vh_image_create(context, VH_UINT8, 3, size, VH_MEMORY_HOST, &wrong));
    ASSERT_FAILS(vh_median(context, image, NULL, &wrong), VH_ERROR_ARGUMENT, "must be int16");
    ASSERT_FAILS(vh_median(context, image, NULL, NULL), VH_ERROR_ARGUMENT, "NULL");
    vh_image_free(wrong);
    vh_image_free(image);
}
END_TEST

START_TEST(impossible_sizes_are_refused) {
    vh_image *image = NULL;
    const int64_t huge[] = {INT64_C(1) << 32, INT64_C(1) << 32}, empty[] = {4, 0};
    ASSERT_FAILS(vh_image_create(context, VH_UINT8, 2, huge, VH_MEMORY_HOST, &image),
                 VH_ERROR_MEMORY, "too large");
    ASSERT_FAILS(vh_image_create(context, VH_UINT8, 2, empty, VH_MEMORY_HOST, &image),
                 VH_ERROR_ARGUMENT, "axis 1");
    ck_assert_ptr_null(image);
}
END_TEST

START_TEST(options_from_an_older_release_get_defaults_for_the_rest) {
    vh_image *image = tissue(), *result = NULL;
    vh_threshold_options options = VH_THRESHOLD_OPTIONS;
    options.lower = -1000;
    options.method = (vh_threshold_method)99;
    ASSERT_FAILS(vh_threshold(context, image, &options, &result), VH_ERROR_ARGUMENT, "--method");
    options.struct_size = offsetof(vh_threshold_options, method);
    ASSERT_OK(vh_threshold(context, image, &options, &result));
    ck_assert(vh_context_result(context, "voxels") == (double)vh_image_voxel_count(image));
    options.struct_size = 0;
    ASSERT_FAILS(vh_threshold(context, image, &options, &result), VH_ERROR_ARGUMENT, "struct_size");
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

START_TEST(descriptors_fit_their_structs) {
    for (size_t index = 0; vh_step_at(index); index++) {
        const vh_step *step = vh_step_of(vh_step_at(index));
        ck_assert_ptr_eq(vh_step_named(step->info.name), &step->info);
        ck_assert_uint_le(step->option_count, VH_MAX_OPTIONS);
        for (size_t at = 0; at < step->option_count; at++) {
            /* A step that only recalls an image has no defaults. */
            ck_assert(step->defaults || step->info.kind == VH_STEP_RECALL);
            const size_t struct_size =
                step->defaults ? *(const size_t *)step->defaults : sizeof(vh_any_options);
            ck_assert_uint_le(struct_size, sizeof(vh_any_options));
            ck_assert_uint_le(step->options[at].offset + field_size(step->options[at].info.kind),
                              struct_size);
            ck_assert(!step->options[at].is_operand || at + 1 == step->option_count);
        }
    }
}
END_TEST

static bool stop_on_third_call(void *user, const char *task, double done) {
    ck_assert_str_eq(task, "median");
    return ++*(int *)user < 3;
}

START_TEST(a_cancelled_step_leaves_the_context_usable) {
    vh_image *image = tissue(), *result = NULL;
    int calls = 0;
    ASSERT_OK(vh_context_set_threads(context, 1));
    vh_context_set_progress(context, stop_on_third_call, &calls);
    ASSERT_FAILS(vh_median(context, image, NULL, &result), VH_ERROR_CANCELLED, "cancelled");
    ck_assert(calls == 3 && !result);
    vh_context_set_progress(context, NULL, NULL);
    ASSERT_OK(vh_median(context, image, NULL, &result));
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

START_TEST(an_image_outlives_its_context) {
    vh_image *image = tissue(), *result = NULL, *expected = NULL;
    vh_context *other = vh_context_create();
    ck_assert_int_eq(vh_median(other, image, NULL, &result), VH_OK);
    ck_assert(!other->gpu_started);
    vh_context_free(other);
    ASSERT_OK(vh_median(context, image, NULL, &expected));
    ck_assert(memcmp(result->data, expected->data, vh_image_bytes(result)) == 0);
    vh_image_free(expected);
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

START_TEST(threads_work_in_a_forked_child) {
    vh_image *image = tissue(), *result = NULL;
    ASSERT_OK(vh_context_set_threads(context, 4));
    ASSERT_OK(vh_median(context, image, NULL, &result));
    const pid_t child = fork();
    if (child == 0)
        _exit(vh_median(context, image, NULL, &result));
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

START_TEST(the_callers_rounding_changes_no_bit) {
    vh_image *image = tissue(), *result = NULL, *expected = NULL;
    vh_gaussian_options options = VH_GAUSSIAN_OPTIONS;
    options.sigma[0].value = options.sigma[1].value = options.sigma[2].value = 1;
    ASSERT_OK(vh_context_set_threads(context, 3));
    ASSERT_OK(vh_gaussian(context, image, &options, &expected));
    fesetround(FE_UPWARD);
    ASSERT_OK(vh_gaussian(context, image, &options, &result));
    ck_assert_int_eq(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    ck_assert(memcmp(result->data, expected->data, vh_image_bytes(result)) == 0);
    vh_image_free(expected);
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

START_TEST(an_affine_gives_spacing_and_world_seeds) {
    uint8_t voxels[3][4][5] = {0};
    voxels[2][1][3] = 1;
    const double affine[12] = {0, -2, 0, 10, 0.5, 0, 0, 20, 0, 0, 3, 30};
    vh_image *image = NULL, *mask = NULL;
    ASSERT_OK(
        vh_image_wrap(context, VH_UINT8, 3, (int64_t[]){5, 4, 3}, VH_MEMORY_HOST, voxels, &image));
    ASSERT_FAILS(vh_image_set_affine(context, image, (double[12]){0}), VH_ERROR_ARGUMENT,
                 "invertible");
    ASSERT_OK(vh_image_set_affine(context, image, affine));
    vh_grow_options options = VH_GROW_OPTIONS;
    options.seed = &(vh_point){{-8.9, -21.4, 36}, VH_SPACE_LPS};
    options.seed_count = 1;
    options.lower = 1;
    ASSERT_OK(vh_grow(context, image, &options, &mask));
    ck_assert_mem_eq(vh_image_data(mask), voxels, sizeof voxels);
    double spacing[3];
    vh_image_spacing(mask, spacing);
    ck_assert(spacing[0] == 0.5 && spacing[1] == 2 && spacing[2] == 3);
    vh_image_free(mask);
    vh_image_free(image);
}
END_TEST

int main(void) {
    TCase *tests = new_case("api");
    tcase_add_test(tests, a_wrapped_array_is_grown_into_the_callers_mask);
    tcase_add_test(tests, unfit_outputs_are_refused);
    tcase_add_test(tests, impossible_sizes_are_refused);
    tcase_add_test(tests, options_from_an_older_release_get_defaults_for_the_rest);
    tcase_add_test(tests, descriptors_fit_their_structs);
    tcase_add_test(tests, a_cancelled_step_leaves_the_context_usable);
    tcase_add_test(tests, an_image_outlives_its_context);
    if (may_fork_threads("threads_work_in_a_forked_child"))
        tcase_add_test(tests, threads_work_in_a_forked_child);
    tcase_add_test(tests, the_callers_rounding_changes_no_bit);
    tcase_add_test(tests, an_affine_gives_spacing_and_world_seeds);
    return run_case(tests);
}
