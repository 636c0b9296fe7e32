/* The work and memory that a chain saves, and that its results stay the same. */
#include "chain/plan.h"
#include "core/image.h"
#include "core/memory.h"
#include "guarded.h"
#include "patterns.h"
#include "steps/common/kernel.h"
#include "typed_chain.h"

/* Returns how many stages left no image. The result must be that of a run that hides none. */
static int count_hidden(const vh_image *input, const char *steps) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, steps);
    vh_image *results[2] = {NULL, NULL};
    int hidden[2] = {0, 0};
    for (int saves = 0; saves < 2; saves++) {
        vh_run *run;
        ASSERT_OK(vh_run_start(context, chain, input, saves ? VH_RUN_OMIT_IMAGES : 0, &run));
        for (size_t index = 0; index < vh_chain_length(chain); index++) {
            ASSERT_OK(vh_run_step(run));
            hidden[saves] += vh_run_image(run) == NULL;
        }
        ASSERT_OK(vh_run_finish(run, &results[saves]));
        vh_run_free(run);
    }
    ck_assert_int_eq(hidden[0], 0);
    assert_same_image(results[1], results[0], steps, "result");
    vh_image_free(results[0]);
    vh_image_free(results[1]);
    vh_chain_free(chain);
    return hidden[1];
}

static vh_image *tissue(void) {
    uint64_t random = 3;
    vh_image *image = make_image(VH_INT16, (int64_t[]){70, 41, 19, 2}, TISSUE, &random);
    ASSERT_OK(vh_image_set_orientation(context, image, "RAS"));
    return image;
}

START_TEST(steps_that_change_no_voxel_share_them_but_the_result_is_new) {
    vh_image *input = tissue(), *result = NULL;
    vh_chain *chain = vh_chain_create();
    append_typed(chain, "crop reorient --to RAS nan --to 0 nan --to 0 as last use last");
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    for (int step = 0; step < 3; step++) {
        ASSERT_OK(vh_run_step(run));
        ck_assert_ptr_eq(vh_run_image(run)->data, input->data);
    }
    ASSERT_OK(vh_run_finish(run, &result));
    ck_assert_ptr_ne(result->data, input->data);
    assert_same_image(result, input, "no change", "result");
    vh_run_free(run);
    vh_image_free(result);
    vh_image_free(input);
    ck_assert_uint_eq(vh_memory_in_use(context, VH_MEMORY_HOST), 0);
    vh_chain_free(chain);
}
END_TEST

/* The second median would get the memory of the first, if `nan` did not hold it. */
START_TEST(shared_voxels_outlive_the_image_that_had_them_first) {
    vh_image *input = tissue(), *results[2] = {NULL, NULL};
    for (int shares = 0; shares < 2; shares++) {
        vh_chain *chain = vh_chain_create();
        append_typed(chain, shares ? "median nan --to 0" : "median");
        append_typed(chain, "as first use input median --size 5 minus @first");
        ASSERT_OK(vh_chain_run(context, chain, input, &results[shares]));
        vh_chain_free(chain);
    }
    assert_same_image(results[1], results[0], "shared voxels", "result");
    vh_image_free(results[0]);
    vh_image_free(results[1]);
    vh_image_free(input);
}
END_TEST

#define LINEAR "resample --interpolation linear "

static const struct {
    const char *steps;
    int hidden;
} chains[] = {
    {"gaussian --sigma 2 " LINEAR "--voxel-size 4", 1},
    {"gaussian --sigma 1,3,0 --border constant " LINEAR "--size 9,7,30", 1},
    {"gaussian --sigma 20 --border mirror " LINEAR "--voxel-size 5", 1},
    {"crop gaussian --sigma 2 " LINEAR "--voxel-size 4 gaussian --sigma 4", 1},
    /* After the crop, the resampling reads nearly every voxel. */
    {"threshold --lower 0 crop --first 3,3,3 --last 9,9,9 as box use input crop --around @box "
     "gaussian --sigma 2 " LINEAR "--size 8,8,8",
     1},
    {"gaussian --sigma 2 " LINEAR "--voxel-size 2", 0},
    {"gaussian --sigma 2 " LINEAR "--voxel-size 4 --antialias", 0},
    {"gaussian --sigma 2 " LINEAR "--voxel-size 4 argmax", 0},
    {"gaussian --sigma 2 resample --interpolation cubic --voxel-size 4", 0},
    {"gaussian --sigma 2 as smooth " LINEAR "--voxel-size 4 use smooth", 0},
    /* These masks stay packed while they are shifted, but not when flipped. `as` counts too. */
    {"threshold --lower 60 as a use input crop --first 5,2,1 --last 68,30,9 threshold --lower 0 "
     "and @a",
     3},
    {"crop --first 5,2,1 --last 66,30,9 threshold --lower 60 as a use input threshold --lower 0 "
     "or @a as b use input crop --around @b",
     5},
    {"threshold --lower 60 as a use input reorient --to LAS threshold --lower 0 and @a", 3}};

START_TEST(a_chain_hides_only_what_no_step_reads) {
    vh_image *input = tissue();
    ck_assert_int_eq(count_hidden(input, chains[_i].steps), chains[_i].hidden);
    vh_image_free(input);
}
END_TEST

/* Packed masks go into steps on masks, onto another grid, and into a step that needs voxels. */
START_TEST(packed_masks_give_the_same_result) {
    static const int64_t sizes[][4] = {{1, 9, 8, 2}, {5, 40, 3, 1}, {64, 7, 4, 3}, {67, 9, 5, 2}};
    static const char steps[] =
        "threshold --method otsu as bright invert dilate --radius 1vox as dark pad --margin 1vox "
        "subtract @bright fill as wide use dark choose --overlap @wide --min-share 0.1 "
        "require --max-volume 1e9vox as kept use input threshold --lower 0 --within @kept "
        "and @wide as last use input mask @last";
    uint64_t random = 7;
    vh_image *input = make_image(VH_INT16, sizes[_i], TISSUE, &random);
    ck_assert_int_eq(count_hidden(input, steps), 10);
    vh_image_free(input);
}
END_TEST

static double planned_ns(const vh_image *input, const char *steps) {
    vh_chain *chain = vh_chain_create();
    vh_chain_plan *plan;
    append_typed(chain, steps);
    ASSERT_OK(vh_plan_chain(context, chain, input, &plan));
    const double ns = plan->total.cpu_ns;
    vh_chain_plan_free(plan);
    vh_chain_free(chain);
    return ns;
}

/* Otherwise `auto` would start CUDA for a recipe that the CPU finishes sooner. */
START_TEST(a_step_on_packed_masks_is_planned_to_take_less) {
    vh_image *image = tissue();
    const double made = planned_ns(image, "threshold --lower 1");
    vh_image *mask = NULL;
    vh_chain *chain = vh_chain_create();
    append_typed(chain, "threshold --lower 1");
    ASSERT_OK(vh_chain_run(context, chain, image, &mask));
    const double apart = made + 3 * planned_ns(mask, "invert");
    const double chained = planned_ns(image, "threshold --lower 1 invert invert invert");
    ck_assert(chained > made && chained < apart / 2);
    vh_chain_free(chain);
    vh_image_free(mask);
    vh_image_free(image);
}
END_TEST

/* A step is given the words of a packed mask itself, and not a copy. */
static const char *const readers_of_packed_masks[] = {
    "invert",
    "and @b",
    "or @b",
    "subtract @b",
    "fill",
    "fill --per-slice i",
    "keep --largest 1",
    "dilate --radius 1vox",
    "erode --radius 1vox",
    "open --radius 5vox",
    "close --radius 2vox",
    "dilate --radius 65vox",
    "erode --radius 65vox",
    "skeleton",
    "split",
    "label",
    "distance --signed",
    "choose --overlap @b --min-share 0.1",
    "choose --overlap @b --within @b --min-share 0.1",
    "require --overlap @b --min-share 0",
    "use input threshold --lower 0 --within @b",
    "use input hysteresis --low 0 --high 9 --within @b",
    "use input grow --seeds @b --seed 3,3,3 --lower -1e9",
    "use input grow --seeds @b --confidence 2",
    "use input grow --seeds @a --within @b --lower -1e9"};

START_TEST(a_step_leaves_its_packed_masks_unchanged) {
    uint64_t random = 7;
    vh_image *input = make_image(VH_INT16, (const int64_t[]){70, 12, 11, 1}, TISSUE, &random);
    vh_image *results[2] = {NULL, NULL};
    for (int runs_step = 0; runs_step < 2; runs_step++) {
        vh_chain *chain = vh_chain_create();
        ASSERT_OK(vh_chain_append_text(context, chain,
                                       "gaussian --sigma 3vox threshold --method otsu invert as b "
                                       "use input threshold --method otsu as a"));
        if (runs_step)
            ASSERT_OK(vh_chain_append_text(context, chain, readers_of_packed_masks[_i]));
        ASSERT_OK(vh_chain_append_text(context, chain,
                                       "use a subtract @b as only-a use b subtract @a or @only-a"));
        ASSERT_OK(vh_chain_run(context, chain, input, &results[runs_step]));
        vh_chain_free(chain);
    }
    assert_same_image(results[0], results[1], readers_of_packed_masks[_i], "result");
    vh_image_free(results[0]);
    vh_image_free(results[1]);
    vh_image_free(input);
}
END_TEST

/* Spreads the outputs over the axis, in either direction, and at times on the voxels' centres. */
static vh_axis_map draw_axis(uint64_t *random, int64_t n, int64_t *outputs) {
    const int64_t step = (1 + (int64_t)random_below(random, 36)) * VH_POSITION_ONE / 4 +
                         (random_below(random, 2) ? random_below(random, 1 << 30) : 0);
    const int64_t start = -(int64_t)random_below(random, 3) * VH_POSITION_ONE / 4;
    *outputs = 1 + ((n - 1) * VH_POSITION_ONE + VH_POSITION_ONE / 4 - start) / step;
    if (random_below(random, 3))
        return (vh_axis_map){.start = start, .step = step, .n = (int32_t)n};
    return (vh_axis_map){.start = start + (*outputs - 1) * step, .step = -step, .n = (int32_t)n};
}

START_TEST(blurring_only_what_is_read_equals_blurring_all) {
    static const int64_t sizes[][4] = {{1, 1, 1, 1},    {3, 70, 5, 1},   {67, 33, 20, 1},
                                       {1200, 9, 3, 1}, {9, 1100, 2, 1}, {130, 129, 1, 1},
                                       {5, 4, 300, 1}};
    uint64_t random = 100 + (uint64_t)_i;
    const int64_t *size = sizes[_i % VH_COUNT(sizes)];
    vh_image *image = make_image(_i % TYPE_COUNT, size, _i % 3 ? TISSUE : EXTREMES, &random);
    const vh_border border = (vh_border)random_below(&random, 4);
    vh_separable how = {.interpolation = VH_INTERPOLATION_LINEAR};
    vh_kernel kernels[3];
    int64_t outputs[3];
    for (int axis = 0; axis < 3; axis++) {
        how.axes[axis] = draw_axis(&random, size[axis], &outputs[axis]);
        ASSERT_OK(vh_make_kernel(context, vh_gaussian_weight, 3, random_below(&random, 14),
                                 size[axis], border, &kernels[axis]));
    }
    const vh_volume in = vh_image_volume(image, 0);
    const vh_volume shape = {.nx = outputs[0], .ny = outputs[1], .nz = outputs[2]};
    vh_volume blurred, expected, found;
    ASSERT_OK(vh_scratch_volume(context, VH_MEMORY_HOST, &in, VH_FLOAT32, &blurred));
    ASSERT_OK(vh_scratch_volume(context, VH_MEMORY_HOST, &shape, VH_FLOAT32, &expected));
    ASSERT_OK(vh_scratch_volume(context, VH_MEMORY_HOST, &shape, VH_FLOAT32, &found));
    const vh_backend *whole = vh_backend_for(context, VH_MEMORY_HOST);
    ASSERT_OK(whole->convolve(context, &in, kernels, border, &blurred));
    ASSERT_OK(whole->resample(context, (vh_stack[]){vh_stack_of(&blurred)}, &how, &expected));
    for (vh_simd simd = VH_SIMD_SCALAR; vh_context_set_simd(context, simd) == VH_OK; simd++) {
        ASSERT_OK(vh_context_set_threads(context, 1 + (int)random_below(&random, 7)));
        memset(found.data, 0xab, vh_volume_bytes(&found));
        ASSERT_OK(vh_backend_for(context, VH_MEMORY_HOST)
                      ->resample_blurred(context, &in, kernels, border, how.axes, &found));
        ck_assert(memcmp(found.data, expected.data, vh_volume_bytes(&found)) == 0);
    }
    vh_image_free(image);
}
END_TEST

#ifndef __SANITIZE_ADDRESS__ /* Under it, the pool reuses nothing. */
/* Together these blocks exceed twice the largest, which is the most that is ever in use. */
START_TEST(a_full_pool_lends_a_larger_block_instead_of_freeing_one) {
    static const size_t kib[] = {100, 70, 50, 35};
    for (int round = 0; round < 3; round++) {
        for (size_t index = 0; index < VH_COUNT(kib); index++) {
            vh_block *block;
            ASSERT_OK(vh_block_acquire(context, VH_MEMORY_HOST, kib[index] << 10, &block));
            ck_assert_uint_eq(block->bytes >> 10, kib[index < 2 ? index : 1]);
            vh_block_release(block);
        }
    }
}
END_TEST
#endif

int main(void) {
    TCase *tests = new_case("savings");
    tcase_add_test(tests, a_step_on_packed_masks_is_planned_to_take_less);
    tcase_add_test(tests, steps_that_change_no_voxel_share_them_but_the_result_is_new);
    tcase_add_test(tests, shared_voxels_outlive_the_image_that_had_them_first);
    tcase_add_loop_test(tests, a_chain_hides_only_what_no_step_reads, 0, VH_COUNT(chains));
    tcase_add_loop_test(tests, packed_masks_give_the_same_result, 0, 4);
    tcase_add_loop_test(tests, a_step_leaves_its_packed_masks_unchanged, 0,
                        VH_COUNT(readers_of_packed_masks));
    tcase_add_loop_test(tests, blurring_only_what_is_read_equals_blurring_all, 0, 105);
#ifndef __SANITIZE_ADDRESS__
    tcase_add_test(tests, a_full_pool_lends_a_larger_block_instead_of_freeing_one);
#endif
    return run_case(tests);
}
