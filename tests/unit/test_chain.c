/* Parsing and running chains from C. */
#include "chain/chain.h"
#include "patterns.h"

#include <stdio.h>
#include <stdlib.h>

static vh_status append(vh_chain *chain, const char *text) {
    char copy[256];
    snprintf(copy, sizeof copy, "%s", text);
    const char *words[32];
    size_t count = 0;
    char *rest = copy;
    while (rest)
        words[count++] = strsep(&rest, " ");
    return vh_chain_append(context, chain, words, count);
}

static vh_image *tissue(void) {
    uint64_t random = 4;
    return make_image(VH_INT16, (int64_t[]){40, 30, 9, 1}, TISSUE, &random);
}

static void assert_same(const vh_image *a, const vh_image *b) {
    ck_assert_int_eq(a->type, b->type);
    ck_assert(memcmp(a->data, b->data, vh_image_bytes(a)) == 0);
}

START_TEST(a_chain_equals_its_steps_called_one_by_one) {
    vh_image *input = tissue(), *smooth = NULL, *fence = NULL, *mask = NULL, *labels = NULL;
    vh_gaussian_options gaussian = VH_GAUSSIAN_OPTIONS;
    gaussian.sigma[0].value = gaussian.sigma[1].value = gaussian.sigma[2].value = 1.5;
    ASSERT_OK(vh_gaussian(context, input, &gaussian, &smooth));
    vh_threshold_options threshold = VH_THRESHOLD_OPTIONS;
    threshold.upper = 60;
    ASSERT_OK(vh_threshold(context, smooth, &threshold, &fence));
    threshold = (vh_threshold_options)VH_THRESHOLD_OPTIONS;
    threshold.method = VH_THRESHOLD_OTSU;
    threshold.within = fence;
    ASSERT_OK(vh_threshold(context, input, &threshold, &mask));
    ASSERT_OK(vh_label(context, mask, NULL, &labels));

    vh_chain *chain = vh_chain_create();
    vh_image *result = NULL;
    ASSERT_OK(append(chain, "as dim gaussian --sigma=1.5mm threshold --upper 60 as dim"));
    ASSERT_OK(append(chain, "use input Threshold --method OTSU --within @dim label"));
    ASSERT_OK(vh_chain_run(context, chain, input, &result));
    assert_same(result, labels);
    ck_assert_str_eq(vh_context_report(context)->step, "label");
    ASSERT_OK(vh_chain_run(context, chain, input, &result));
    assert_same(result, labels);
    ck_assert_str_eq(vh_context_report(context)->step, "label");
    vh_image *images[] = {input, smooth, fence, mask, labels, result};
    for (size_t index = 0; index < 6; index++)
        vh_image_free(images[index]);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_requirement_fails_or_notes_in_the_callers_words) {
    vh_image *input = tissue(), *mask = NULL;
    ASSERT_OK(vh_binarize(context, input, &mask));
    const double voxels = vh_context_result(context, "voxels");
    vh_require_options options = VH_REQUIRE_OPTIONS;
    ASSERT_FAILS(vh_require(context, mask, &options), VH_ERROR_ARGUMENT, "--min-volume");
    options.min_volume = (vh_amount){voxels, VH_AMOUNT_VOXELS};
    options.message = "100%s too small";
    ASSERT_OK(vh_require(context, mask, &options));
    options.min_volume.value++;
    ASSERT_FAILS(vh_require(context, mask, &options), VH_ERROR_DATA, "100%s too small (the mask");
    options.warn = 1;
    ASSERT_OK(vh_require(context, mask, &options));
    ck_assert(vh_context_result(context, "voxels") == voxels);
    vh_image_free(mask);
    vh_image_free(input);
}
END_TEST

START_TEST(an_empty_chain_copies) {
    vh_chain *chain = vh_chain_create();
    vh_image *input = tissue(), *result = NULL;
    ASSERT_OK(vh_chain_run(context, chain, input, &result));
    ck_assert_ptr_ne(result->data, input->data);
    assert_same(result, input);
    vh_image_free(result);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_run_lets_go_of_an_image_after_its_last_use) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(append(chain, "median threshold --lower 0 --within @input label"));
    vh_image *input = tissue();
    make_mask_argument(input);
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    ASSERT_OK(vh_run_step(run));
    ck_assert_int_eq(input->references, 2);
    ASSERT_OK(vh_run_step(run));
    ck_assert_int_eq(input->references, 1);
    ASSERT_OK(append(chain, "use input"));
    ASSERT_OK(vh_run_step(run));
    ASSERT_FAILS(vh_run_step(run), VH_ERROR_ARGUMENT, "ended");
    vh_run_free(run);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

static const char *const mistakes[][2] = {
    {"median gausian --sigma 1", "did you mean 'gaussian'"},
    {"gaussian --sigam 1", "did you mean --sigma"},
    {"gaussian", "--sigma S is required"},
    {"gaussian --sigma -1", "must be 0 to"},
    {"gaussian --sigma 1cm", "lengths like"},
    {"gaussian --sigma 1 --sigma 2", "twice"},
    {"median --size 4", "use 3 or 5"},
    {"median --size 183", "limit is 32768"},
    {"median --border mirorr", "did you mean 'mirror'"},
    {"threshold --lower nan", "one number"},
    {"threshold --lower --upper 3", "needs a value"},
    {"threshold --lower 2 --upper 1", "above"},
    {"grow --seed 1 2 3 --lower 0", "indices like"},
    {"grow --seed 1.5,2,3 --lower 0", "whole numbers"},
    {"grow --seed 1,2,3", "--tolerance"},
    {"as body use bodyy", "did you mean 'body'"},
    {"--size 3", "before any step"},
    {"threshold otsu", "did you mean --method otsu"},
    {"gaussian -sigma 2", "two dashes"},
    {"median out.nii", "follows -o or save"},
    {"as body threshold --lower 0 --within body", "write @body"},
    {"save a.nii median save ./a.nii", "already"},
    {"save a.hdr median save a.img", "already"},
    {"distance --signed=1", "takes no value"},
    {"distance --signed --signed", "twice"},
    {"keep --largest 0", "--largest must be"},
    {"keep --largest 1.5", "whole number"},
    {"keep --largest 1vox", "whole number"},
    {"keep --min-volume 2mm", "like 2.5, 2.5ml or 50vox"},
    {"keep --not-touching xy", "axes like ij"},
    {"keep --not-touching left,", "axes like ij"},
    {"keep --not-touching i,anteriour", "did you mean 'anterior'"},
    {"dilate --radius 2ml", "lengths like"},
    {"median --size 3mm", "of voxels"},
    {"and", "an IMAGE must follow"},
    {"mask --outside 1", "an IMAGE must follow"},
    {"mask @input --mask @input", "unknown option --mask"},
    {"as body or body", "write @body"},
    {"recipe lungs recipe bone --low 3", "takes no options"},
    {"recipe lungs gausian", "did you mean 'gaussian'"},
};

START_TEST(a_mistake_is_named_and_leaves_the_chain_as_it_was) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(append(chain, "median"));
    ASSERT_FAILS(append(chain, mistakes[_i][0]), VH_ERROR_ARGUMENT, mistakes[_i][1]);
    ck_assert_uint_eq(vh_chain_length(chain), 1);
    vh_chain_free(chain);
}
END_TEST

START_TEST(the_limit_on_steps_holds_over_all_appends) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(append(chain, "save a.nii"));
    for (int step = 1; step < 10000; step++)
        ASSERT_OK(append(chain, "invert"));
    ASSERT_FAILS(append(chain, "save b.nii invert invert"), VH_ERROR_ARGUMENT, "only 10000 steps");
    ASSERT_OK(append(chain, "invert save b.nii"));
    ASSERT_FAILS(append(chain, "invert"), VH_ERROR_ARGUMENT, "only 10000 steps");
    ck_assert_uint_eq(vh_chain_length(chain), 10002);
    vh_chain_free(chain);
}
END_TEST

START_TEST(the_limits_on_options_hold_without_a_chain) {
    vh_image *input = tissue(), *result = NULL;
    static const vh_point seeds[10001];
    vh_grow_options grow = VH_GROW_OPTIONS;
    grow.seed = seeds;
    grow.seed_count = 10000;
    grow.confidence = 2;
    grow.iterations = 1000;
    ASSERT_OK(vh_grow(context, input, &grow, &result));
    grow.seed_count++;
    ASSERT_FAILS(vh_grow(context, input, &grow, &result), VH_ERROR_ARGUMENT, "limit is 10000");
    grow.seed_count = 1;
    grow.iterations++;
    ASSERT_FAILS(vh_grow(context, input, &grow, &result), VH_ERROR_ARGUMENT, "0 to 1000");
    vh_threshold_options threshold = VH_THRESHOLD_OPTIONS;
    threshold.classes = 32;
    ASSERT_OK(vh_threshold(context, input, &threshold, &result));
    threshold.classes++;
    ASSERT_FAILS(vh_threshold(context, input, &threshold, &result), VH_ERROR_ARGUMENT, "2 to 32");
    vh_image_free(result);
    vh_image_free(input);
}
END_TEST

START_TEST(each_kind_of_value_reaches_its_field) {
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(append(chain, "keep --min-volume 50VOX --not-touching Ik,LEFT,superior"));
    ASSERT_OK(append(chain, "keep --min-volume=2.5mL distance --signed mask @input --outside NaN"));
    ASSERT_OK(append(chain, "grow --seed 1,2,3 --confidence 2 --iterations 0 --radius 2vox"));
    const vh_keep_options *in_voxels = (void *)&chain->stages[0].options;
    ck_assert(in_voxels->min_volume.value == 50 && in_voxels->min_volume.unit == VH_AMOUNT_VOXELS);
    ck_assert_int_eq(in_voxels->not_touching,
                     VH_SIDES_I | VH_SIDES_K | VH_SIDE_LEFT | VH_SIDE_SUPERIOR);
    const vh_keep_options *in_ml = (void *)&chain->stages[1].options;
    ck_assert(in_ml->min_volume.value == 2.5 && in_ml->min_volume.unit == VH_AMOUNT_ML);
    ck_assert_int_eq(((vh_distance_options *)&chain->stages[2].options)->is_signed, 1);
    ck_assert_double_nan(((vh_mask_options *)&chain->stages[3].options)->outside);
    const vh_grow_options *grow = (void *)&chain->stages[4].options;
    ck_assert(grow->iterations == 0 && grow->radius == 2);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_list_of_numbers_is_parsed_and_checked) {
    static const vh_option option = {.info = {.name = "at", .kind = VH_OPTION_NUMBERS, .max = 100}};
    const vh_step step = {.options = &option, .option_count = 1};
    vh_stage stage = {.step = &step};
    const vh_numbers *numbers = (void *)&stage.options;
    ASSERT_OK(vh_step_check(context, &step, numbers));
    ASSERT_OK(vh_parse_value(context, &stage, &option, "2.5, 0,100,7"));
    ASSERT_OK(vh_step_check(context, &step, numbers));
    ck_assert_mem_eq(numbers, (&(vh_numbers){{2.5, 0, 100, 7}, 4}), sizeof *numbers);
    ASSERT_OK(vh_parse_value(context, &stage, &option, "1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,101"));
    ASSERT_FAILS(vh_step_check(context, &step, numbers), VH_ERROR_ARGUMENT, "0 to 100, not 101");
    ASSERT_OK(vh_parse_value(context, &stage, &option, "1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7"));
    ASSERT_FAILS(vh_step_check(context, &step, numbers), VH_ERROR_ARGUMENT, "16 numbers, not 17");
    for (const char *const *text = (const char *[]){"5,", "5,nan", "5 15", "5mm", NULL}; *text;
         text++)
        ASSERT_FAILS(vh_parse_value(context, &stage, &option, *text), VH_ERROR_ARGUMENT, "commas");
}
END_TEST

START_TEST(a_built_in_recipe_is_replaced_by_its_steps) {
    for (size_t index = 0; vh_recipe_at(index); index++) {
        const char *const words[] = {"recipe", vh_recipe_at(index)->name, "label"};
        ck_assert_ptr_eq(vh_recipe_named(words[1]), vh_recipe_at(index));
        vh_chain *chain = vh_chain_create();
        ASSERT_OK(vh_chain_append(context, chain, words, VH_COUNT(words)));
        const size_t length = vh_chain_length(chain);
        ck_assert_ptr_eq(vh_chain_recipe(chain, 0), vh_recipe_at(index));
        ck_assert_str_eq(vh_chain_step(chain, length - 1)->name, "label");
        ck_assert_ptr_null(vh_chain_step(chain, length));
        vh_chain_free(chain);
    }
    ck_assert_ptr_nonnull(vh_recipe_named("Lungs"));
    ck_assert_ptr_null(vh_recipe_named("./lungs"));
}
END_TEST

START_TEST(help_and_the_c_initialisers_give_the_same_defaults) {
    for (size_t index = 0; vh_step_at(index); index++) {
        const vh_step *step = vh_step_of(vh_step_at(index));
        vh_stage stage = {.step = step};
        vh_any_options defaults;
        vh_step_defaults(step, &defaults);
        stage.options = defaults;
        for (size_t at = 0; at < step->option_count; at++)
            if (step->options[at].info.default_text)
                ASSERT_OK(vh_parse_value(context, &stage, &step->options[at],
                                         step->options[at].info.default_text));
        ck_assert_mem_eq(stage.options.bytes, defaults.bytes, sizeof defaults.bytes);
    }
}
END_TEST

int main(void) {
    TCase *tests = new_case("chain");
    tcase_add_test(tests, a_chain_equals_its_steps_called_one_by_one);
    tcase_add_test(tests, a_requirement_fails_or_notes_in_the_callers_words);
    tcase_add_test(tests, an_empty_chain_copies);
    tcase_add_test(tests, a_run_lets_go_of_an_image_after_its_last_use);
    tcase_add_loop_test(tests, a_mistake_is_named_and_leaves_the_chain_as_it_was, 0,
                        VH_COUNT(mistakes));
    tcase_add_test(tests, the_limit_on_steps_holds_over_all_appends);
    tcase_add_test(tests, the_limits_on_options_hold_without_a_chain);
    tcase_add_test(tests, each_kind_of_value_reaches_its_field);
    tcase_add_test(tests, a_list_of_numbers_is_parsed_and_checked);
    tcase_add_test(tests, a_built_in_recipe_is_replaced_by_its_steps);
    tcase_add_test(tests, help_and_the_c_initialisers_give_the_same_defaults);
    return run_case(tests);
}
