/* Runs that work on slabs on the GPU while their file is read. */
#include "parity.h"
#include "streaming.h"
#include "typed_chain.h"

enum { SLAB_BYTES = 1000, SLICES = 400, VOXELS = 21 * 10 * SLICES, CASES_A_TEST = 40 };

START_TEST(any_chain_gives_what_the_cpu_gives) {
    size_t streamed = 0;
    for (int index = 0; index < CASES_A_TEST; index++)
        streamed += assert_drawn_case_as_whole(1000 + _i * CASES_A_TEST + index, VH_RUN_SET_CUDA);
    ck_assert_uint_gt(streamed, CASES_A_TEST / 2);
}
END_TEST

START_TEST(only_the_input_goes_up_and_only_the_saved_image_comes_down) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue("in.nii.gz", VH_INT16, SLICES);
    const streaming how = {"in.nii.gz",
                           "median gaussian --sigma 1 threshold --lower 9 label save out.nii",
                           SLAB_BYTES, VH_RUN_SET_CUDA, NULL};
    vh_chain *chain;
    vh_run *run;
    ASSERT_OK(open_streaming(&how, &chain, &run));
    ck_assert_uint_eq(run->streamed.length, 3);
    ck_assert_int_eq(context->device, VH_DEVICE_CUDA);
    for (size_t index = 0; index < chain->length; index++) {
        ASSERT_OK(vh_run_step(run));
        const vh_report *report = vh_context_report(context);
        ck_assert_int_eq(report->upload_ms > 0, index == 0);
        ck_assert_int_eq(vh_run_image(run) != NULL, index >= 2);
        if (index >= 2)
            ck_assert_int_eq(vh_image_memory(vh_run_image(run)), VH_MEMORY_CUDA);
        else
            ck_assert(report->download_ms == 0);
    }
    vh_run_free(run);
    vh_chain_free(chain);
}
END_TEST

/* Room for the whole result, for the slabs alone, and not even for those. */
START_TEST(a_small_gpu_gives_the_same) {
    static const struct {
        size_t bytes, streamed;
    } limits[] = {{6 * VOXELS, 3}, {2 * VOXELS, 3}, {VOXELS / 3, 0}};
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue("in.nii.gz", VH_INT16, SLICES);
    vh_context_set_gpu_memory(context, limits[_i].bytes);
    context->tuning.least_slab_voxels = 1;
    const streaming how = {"in.nii.gz", "median gaussian --sigma 1 as kept mask @kept save out.nii",
                           SLAB_BYTES, VH_RUN_SET_CUDA, NULL};
    ck_assert_uint_eq(assert_as_whole(&how), limits[_i].streamed);
}
END_TEST

START_TEST(a_missing_gpu_fails_and_leaves_the_device_as_it_was) {
    ASSERT_OK(vh_context_set_threads(context, 1 + _i / 2));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CPU, 99));
    const streaming how = {_i % 2 ? "in.nii" : "in.nii.gz", "median save out.nii", SLAB_BYTES,
                           VH_RUN_SET_CUDA, NULL};
    save_tissue(how.path, VH_INT16, SLICES);
    vh_chain *chain;
    vh_run *run;
    ASSERT_FAILS(open_streaming(&how, &chain, &run), VH_ERROR_DEVICE, "cuda:99");
    ck_assert_int_eq(context->device, VH_DEVICE_CPU);
    ck_assert_uint_eq(count_entries(), 1);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_preview_of_the_input_is_the_same_on_either_device) {
    save_tissue("in.nii", VH_INT16, SLICES);
    vh_chain *chain = vh_chain_create();
    append_typed(chain, "median use input");
    ASSERT_OK(vh_chain_append_preview(context, chain, NULL, "out.png"));
    vh_image *input, *pictures[2];
    ASSERT_OK(vh_read(context, "in.nii", NULL, &input));
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        ASSERT_OK(vh_context_set_device(context, on_gpu ? VH_DEVICE_CUDA : VH_DEVICE_CPU, 0));
        ASSERT_OK(vh_chain_run(context, chain, input, NULL));
        ASSERT_OK(vh_read(context, "out.png", NULL, &pictures[on_gpu]));
    }
    ck_assert_mem_eq(pictures[0]->size, pictures[1]->size, sizeof input->size);
    ck_assert(memcmp(pictures[0]->data, pictures[1]->data, vh_image_bytes(pictures[0])) == 0);
    vh_image_free(pictures[0]);
    vh_image_free(pictures[1]);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

static const struct {
    const char *steps;
    int gpu;
    vh_memory chosen;
    size_t gpu_memory;
} choices[] = {{"distance median --size 31", 0, VH_MEMORY_CUDA, 0},
               {"distance median --size 31", 0, VH_MEMORY_HOST, 1 << 20},
               {"median threshold --lower 9 label", 0, VH_MEMORY_HOST, 0},
               {"nan --to 0 as kept use kept median --size 31", 0, VH_MEMORY_CUDA, 0},
               {"nan --to 0 as kept use kept median --size 31", 99, VH_MEMORY_HOST, 0}};

START_TEST(auto_starts_only_a_gpu_that_it_will_use) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    ASSERT_OK(vh_context_set_simd(context, VH_SIMD_SCALAR));
    save_tissue("in.nii.gz", VH_INT32, 10 * SLICES);
    vh_context_set_gpu_memory(context, choices[_i].gpu_memory);
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_AUTO, choices[_i].gpu));
    vh_chain *chain;
    vh_run *run;
    ASSERT_OK(open_streaming(&(streaming){"in.nii.gz", choices[_i].steps, 1 << 20, 0, NULL}, &chain,
                             &run));
    ck_assert_int_eq(run->memory, choices[_i].chosen);
    ck_assert_int_eq(context->gpu_started, choices[_i].chosen == VH_MEMORY_CUDA);
    vh_run_free(run);
    vh_chain_free(chain);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("stream");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, any_chain_gives_what_the_cpu_gives, 0, 5);
    tcase_add_test(tests, only_the_input_goes_up_and_only_the_saved_image_comes_down);
    tcase_add_loop_test(tests, a_small_gpu_gives_the_same, 0, 3);
    tcase_add_loop_test(tests, a_missing_gpu_fails_and_leaves_the_device_as_it_was, 0, 4);
    tcase_add_test(tests, a_preview_of_the_input_is_the_same_on_either_device);
    tcase_add_loop_test(tests, auto_starts_only_a_gpu_that_it_will_use, 0, VH_COUNT(choices));
    return run_case(tests);
}
