/* Which of several GPUs a context takes. */
#include "parity.h"
#include "streaming.h"
#include "tissue.h"
#include "typed_chain.h"

#ifdef VH_SIMULATED_GPU
#include "simulation/simulation.h"
#elif defined(VH_HAVE_CUDA_API)
#include <cuda_runtime_api.h>
#endif

static int last_gpu;

static void make_current(int gpu) {
#ifdef VH_SIMULATED_GPU
    current_gpu = gpu;
#elif defined(VH_HAVE_CUDA_API)
    ck_assert_int_eq(cudaSetDevice(gpu), cudaSuccess);
#endif
}

static void assert_only_used(int gpu) {
    ck_assert(context->gpu_started);
    ck_assert_int_eq(context->gpu, gpu);
#ifdef VH_SIMULATED_GPU
    ck_assert_uint_eq(card.opened_gpus, 1U << gpu);
#endif
}

/* So slow on the CPU that VH_DEVICE_AUTO takes a GPU. The current one counts when it is needed,
 * not when the context is made. */
static void take_a_gpu_by_auto(vh_image **input) {
    ASSERT_OK(vh_context_set_simd(context, VH_SIMD_SCALAR));
    ASSERT_OK(vh_context_set_threads(context, 1));
    *input = tissue();
    vh_chain *chain = vh_chain_create();
    append_typed(chain, "median --size 31");
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, *input, 0, &run));
    ck_assert_int_eq(run->memory, VH_MEMORY_CUDA);
    vh_run_free(run);
    vh_chain_free(chain);
}

/* The harness has named GPU 0. */
static void renew_context(void) {
    vh_context_free(context);
    context = vh_context_create();
#ifdef VH_SIMULATED_GPU
    card.opened_gpus = 0;
#endif
}

START_TEST(auto_takes_the_current_gpu_and_keeps_it) {
    make_current(last_gpu);
    vh_image *input, *on_gpu = NULL;
    take_a_gpu_by_auto(&input);
    assert_only_used(last_gpu);
    ck_assert_int_eq(vh_gpu_current(), last_gpu);

    make_current(0);
    ASSERT_OK(vh_image_copy(context, input, VH_MEMORY_CUDA, &on_gpu));
    ck_assert_int_eq(on_gpu->gpu, last_gpu);
    ASSERT_FAILS(vh_context_set_device(context, VH_DEVICE_CUDA, 0), VH_ERROR_ARGUMENT, "already");
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CPU, 0));
    assert_same(on_gpu, input);
    renew_context();
    ck_assert_int_eq(vh_gpu_current(), 0);
    vh_image_free(input);
}
END_TEST

START_TEST(an_index_that_is_given_holds) {
    make_current(last_gpu);
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_AUTO, 0));
    vh_image *input;
    take_a_gpu_by_auto(&input);
    assert_only_used(0);
    renew_context();
    ck_assert_int_eq(vh_gpu_current(), last_gpu);
    vh_image_free(input);
}
END_TEST

START_TEST(an_index_that_is_refused_leaves_the_default) {
    make_current(last_gpu);
    ASSERT_FAILS(vh_context_set_device(context, VH_DEVICE_CUDA, 99), VH_ERROR_DEVICE, "cuda:99");
    vh_image *on_gpu;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 3, tissue_size, VH_MEMORY_CUDA, &on_gpu));
    assert_only_used(last_gpu);
    vh_image_free(on_gpu);
}
END_TEST

START_TEST(the_thread_that_starts_cuda_starts_the_callers_gpu) {
    make_current(last_gpu);
    ASSERT_OK(vh_context_set_threads(context, 2));
    ASSERT_OK(vh_context_set_simd(context, VH_SIMD_SCALAR));
    save_tissue("in.nii.gz", VH_INT32, 4000);
    const streaming how = {"in.nii.gz", "median --size 31", 1 << 20, _i ? VH_RUN_SET_CUDA : 0,
                           NULL};
    vh_chain *chain;
    vh_run *run;
    ASSERT_OK(open_streaming(&how, &chain, &run));
    assert_only_used(last_gpu);
    vh_run_free(run);
    vh_chain_free(chain);
}
END_TEST

int main(void) {
#ifdef VH_SIMULATED_GPU
    card.last_gpu = 3;
#endif
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    vh_context *probe = vh_context_create();
    const vh_gpu_info *info;
    while (vh_gpu_describe(probe, last_gpu + 1, &info) == VH_OK)
        last_gpu++;
    vh_context_free(probe);
    if (last_gpu == 0)
        return skip_program("there is only one GPU");
    TCase *tests = new_case("current GPU");
    tcase_add_checked_fixture(tests, renew_context, NULL);
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_test(tests, auto_takes_the_current_gpu_and_keeps_it);
    tcase_add_test(tests, an_index_that_is_given_holds);
    tcase_add_test(tests, an_index_that_is_refused_leaves_the_default);
    add_slow_loop_test(tests, the_thread_that_starts_cuda_starts_the_callers_gpu, 2);
    return run_case(tests);
}
