/* What a language binding needs: index orders, headers, added images, and a chain's outline. */
#include "chain/chain.h"
#include "folder.h"
#include "patterns.h"

#include <stdio.h>

static const int64_t size[4] = {21, 14, 9, 1};
static const int orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

static vh_image *tissue(void) {
    uint64_t random = 4;
    return make_image(VH_INT16, size, TISSUE, &random);
}

static vh_chain *chain_of(const char *text) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_append_text(context, chain, text));
    return chain;
}

static vh_image *run_text(const vh_image *input, const char *text) {
    vh_chain *chain = chain_of(text);
    vh_image *result = NULL;
    ASSERT_OK(vh_chain_run(context, chain, input, &result));
    vh_chain_free(chain);
    return result;
}

static void assert_same(const vh_image *a, const vh_image *b) {
    ck_assert_int_eq(a->type, b->type);
    ck_assert_mem_eq(a->size, b->size, sizeof a->size);
    ck_assert(memcmp(a->data, b->data, vh_image_bytes(a)) == 0);
}

/* The same voxels under the same indices, stored in that order. */
static vh_image *stored_as(const vh_image *image, const int order[3]) {
    int64_t lengths[3];
    double spacing[3];
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = image->size[order[axis]];
        spacing[axis] = image->geometry.spacing[order[axis]];
    }
    vh_image *stored;
    ASSERT_OK(vh_image_create(context, image->type, 3, lengths, VH_MEMORY_HOST, &stored));
    ASSERT_OK(vh_image_set_spacing(context, stored, spacing));
    ASSERT_OK(vh_image_set_index_order(context, stored, order));
    int kept[3];
    vh_image_index_order(stored, kept);
    ck_assert_mem_eq(kept, order, sizeof kept);
    const size_t bytes = vh_type_size(image->type);
    for (int64_t at = 0; at < vh_image_voxel_count(image); at++) {
        const int64_t index[3] = {at % size[0], at / size[0] % size[1], at / size[0] / size[1]};
        const int64_t to =
            index[order[0]] + lengths[0] * (index[order[1]] + lengths[1] * index[order[2]]);
        memcpy((char *)stored->data + to * bytes, (char *)image->data + at * bytes, bytes);
    }
    return stored;
}

START_TEST(options_follow_the_index_order) {
    static const char *const chains[] = {
        "median --size 1,3,5",
        "threshold --lower 0 dilate --radius 1,2,4",
        "threshold --lower 0 fill --per-slice j",
        "threshold --lower 0 fill --per-slice sagittal",
        "threshold --lower 50 keep --not-touching i,superior",
        "grow --seed 17,3,6 --tolerance 60",
    };
    vh_image *plain = tissue();
    ASSERT_OK(vh_image_set_spacing(context, plain, (double[]){0.5, 1, 2}));
    vh_image *stored = stored_as(plain, orders[_i]);
    ASSERT_OK(vh_image_set_orientation(context, plain, "PIR"));
    ASSERT_OK(vh_image_set_orientation(context, stored, "PIR"));
    for (size_t index = 0; index < VH_COUNT(chains); index++) {
        vh_image *result = run_text(plain, chains[index]);
        vh_image *expected = stored_as(result, orders[_i]);
        vh_image *found = run_text(stored, chains[index]);
        assert_same(found, expected);
        vh_image_free(result);
        vh_image_free(expected);
        vh_image_free(found);
    }
    vh_image_free(plain);
    vh_image_free(stored);
}

START_TEST(images_and_files_are_matched_by_index) {
    vh_image *plain = tissue(), *stored = stored_as(plain, orders[_i]), *back;
    vh_comparison *comparison;
    ASSERT_OK(vh_compare(context, plain, stored, NULL, &comparison));
    ck_assert_int_eq(vh_comparison_difference(comparison, 0)->differing_voxels, 0);
    ASSERT_OK(vh_write(context, stored, "stored.nii"));
    ASSERT_OK(vh_read(context, "stored.nii", NULL, &back));
    assert_same(back, plain);
    ck_assert_int_eq(vh_image_set_index_order(context, back, orders[_i]), VH_ERROR_ARGUMENT);
    ck_assert_int_eq(vh_image_set_index_order(context, plain, (int[]){0, 2, 2}), VH_ERROR_ARGUMENT);
    vh_comparison_free(comparison);
    vh_image_free(plain);
    vh_image_free(stored);
    vh_image_free(back);
}

START_TEST(a_header_carries_the_geometry_to_another_image) {
    const double affine[12] = {0, -2, 0, 5, 1, 0, 0, 6, 0, 0, 3, -7};
    unsigned char header[VH_NIFTI_HEADER_BYTES];
    vh_image *placed = tissue(), *bare = tissue(), *read, *small;
    ASSERT_OK(vh_image_set_affine(context, placed, affine));
    ck_assert(!vh_image_nifti_header(placed, header));
    ASSERT_OK(vh_write(context, placed, "placed.nii"));
    ASSERT_OK(vh_read(context, "placed.nii", NULL, &read));
    ck_assert(vh_image_nifti_header(read, header));

    ck_assert_int_eq(vh_image_set_nifti_header(context, bare, header, 400), VH_ERROR_ARGUMENT);
    ck_assert_int_eq(vh_image_set_nifti_header(context, bare, header + 4, 400), VH_ERROR_ARGUMENT);
    ASSERT_OK(vh_image_create(context, VH_UINT8, 2, size, VH_MEMORY_HOST, &small));
    ck_assert_int_eq(vh_image_set_nifti_header(context, small, header, sizeof header),
                     VH_ERROR_DATA);
    ASSERT_OK(vh_image_set_nifti_header(context, bare, header, sizeof header));
    double found[12];
    ck_assert(vh_image_affine(bare, found));
    for (int index = 0; index < 12; index++)
        ck_assert_double_eq(found[index], affine[index]);
    vh_image *images[] = {placed, bare, read, small};
    for (size_t index = 0; index < VH_COUNT(images); index++)
        vh_image_free(images[index]);
}

START_TEST(an_added_image_is_an_argument_until_its_name_is_given_again) {
    vh_image *input = tissue(), *high = run_text(input, "threshold --lower 50"), *found = NULL;
    vh_image *expected = run_text(input, "threshold --lower 50 as h use input mask @h as h "
                                         "use input threshold --upper 80 and @h");
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_add_image(context, chain, "h", high));
    vh_image_free(high);
    ck_assert_int_eq(vh_chain_add_image(context, chain, "input", input), VH_ERROR_ARGUMENT);
    ASSERT_OK(vh_chain_append_text(
        context, chain,
        "use h as kept use input mask @h mask @kept as h # now the chain's own\n"
        "use input threshold --upper 80 and '@h'"));
    ASSERT_OK(vh_chain_run(context, chain, input, &found));
    assert_same(found, expected);
    vh_chain_free(chain);
    vh_image_free(input);
    vh_image_free(expected);
    vh_image_free(found);
}

START_TEST(the_results_type_and_halo_follow_names) {
    vh_image *input = tissue();
    vh_chain *chain = chain_of("median --size 3,1,1 as a gaussian --sigma 0,1,0 as b use a "
                               "rescale --offset 1 mask @b");
    vh_type type;
    int64_t halo[3];
    ASSERT_OK(vh_chain_result_type(context, chain, input, &type));
    ck_assert_int_eq(type, VH_INT32);
    ASSERT_OK(vh_chain_halo(context, chain, input, halo));
    ck_assert(halo[0] == 1 && halo[1] == 4 && halo[2] == 0);
    ASSERT_OK(vh_chain_append_text(context, chain, "label"));
    ck_assert_int_eq(vh_chain_halo(context, chain, input, halo), VH_ERROR_ARGUMENT);
    vh_chain_free(chain);
    vh_image_free(input);
}

START_TEST(a_run_can_be_finished_after_any_step) {
    const char *text = "median threshold --lower 0 save mask.nii invert";
    vh_image *input = tissue(), *expected = run_text(input, text);
    ASSERT_OK(vh_write(context, input, "input.nii"));
    vh_chain *chain = chain_of(text);
    for (int opens = 0; opens < 2; opens++) {
        vh_run *run;
        vh_image *found = NULL;
        ck_assert_int_eq(remove("mask.nii"), 0);
        ASSERT_OK(opens ? vh_run_open(context, chain, "input.nii", NULL, 0, &run)
                        : vh_run_start(context, chain, input, 0, &run));
        for (int step = 0; step < _i; step++)
            ASSERT_OK(vh_run_step(run));
        ASSERT_OK(vh_run_finish(run, &found));
        ck_assert_int_eq(vh_run_finish(run, NULL), VH_ERROR_ARGUMENT);
        vh_run_free(run);
        assert_same(found, expected);
        vh_image_free(found);
    }
    vh_chain_free(chain);
    vh_image_free(input);
    vh_image_free(expected);
}

START_TEST(a_chain_may_write_over_its_own_input) {
    vh_image *image = tissue(), *expected = run_text(image, "median --size 5 median");
    vh_chain *chain = chain_of("median --size 5 as a use input median use a median");
    ASSERT_OK(vh_chain_run(context, chain, image, &image));
    assert_same(image, expected);
    vh_chain_free(chain);
    vh_image_free(image);
    vh_image_free(expected);
}

int main(void) {
    TCase *tests = new_case("embedding");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, options_follow_the_index_order, 0, VH_COUNT(orders));
    tcase_add_loop_test(tests, images_and_files_are_matched_by_index, 0, VH_COUNT(orders));
    tcase_add_test(tests, a_header_carries_the_geometry_to_another_image);
    tcase_add_test(tests, an_added_image_is_an_argument_until_its_name_is_given_again);
    tcase_add_test(tests, the_results_type_and_halo_follow_names);
    tcase_add_loop_test(tests, a_run_can_be_finished_after_any_step, 0, 5);
    tcase_add_test(tests, a_chain_may_write_over_its_own_input);
    return run_case(tests);
}
