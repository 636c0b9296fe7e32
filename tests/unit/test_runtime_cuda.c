/* What only CUDA itself can show: streams, long kernels, a full card and errors that linger. */
#include "parity.h"

#ifdef VH_HAVE_CUDA_API
#include "tissue.h"
#include "typed_chain.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void dawdle(void *unused) {
    usleep(100000);
}

/* No other stream waits for a non-blocking one, so work queued elsewhere would see old voxels. */
START_TEST(work_follows_what_is_on_the_callers_stream) {
    vh_image *input = tissue(), *on_gpu = NULL, *labels = NULL;
    cudaStream_t stream;
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    vh_context_set_cuda_stream(context, stream);
    ASSERT_OK(vh_image_copy(context, input, VH_MEMORY_CUDA, &on_gpu));
    /* The first round loads kernels and fills the pool, which waits for the whole GPU. */
    for (int byte = 0; byte < 2; byte++) {
        ck_assert_int_eq(cudaLaunchHostFunc(stream, dawdle, NULL), cudaSuccess);
        ck_assert_int_eq(cudaMemsetAsync(on_gpu->data, !byte, vh_image_bytes(on_gpu), stream),
                         cudaSuccess);
        ASSERT_OK(vh_label(context, on_gpu, NULL, &labels));
        ck_assert(vh_context_result(context, "components") == !byte);
    }
    vh_image_free(labels);
    vh_image_free(on_gpu);
    vh_image_free(input);
    ck_assert_int_eq(cudaStreamDestroy(stream), cudaSuccess);
}
END_TEST

typedef struct watch {
    int calls, calls_allowed;
    double last_ms, longest_ms;
} watch;

static bool note_call(void *user, const char *task, double done) {
    watch *seen = user;
    const double now_ms = vh_now_ms();
    seen->longest_ms = fmax(seen->longest_ms, now_ms - seen->last_ms);
    seen->last_ms = now_ms;
    return ++seen->calls < seen->calls_allowed;
}

/* The last two are slow only on far larger images, so their parts are made smaller instead. */
static const struct {
    const char *steps;
    int part_divisor;
} slow[] = {
    {"median --size 31", 1},
    {"rescale --slope 0.5 median --size 31", 1},
    {"grow --seeds @input --confidence 1 --radius 100", 1},
    {"median --size 11", 1000},
    {"gaussian --sigma 50", 1000},
};

START_TEST(a_slow_kernel_can_be_cancelled) {
    uint64_t random = 0;
    vh_image *input = make_image(VH_INT16, (int64_t[]){256, 256, 256, 1}, TISSUE, &random);
    vh_chain *chain = vh_chain_create();
    append_typed(chain, slow[_i].steps);
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    context->tuning.launch_visits /= slow[_i].part_divisor;
    watch seen = {.calls_allowed = 6, .last_ms = vh_now_ms()};
    vh_context_set_progress(context, note_call, &seen);
    ASSERT_FAILS(vh_chain_run(context, chain, input, NULL), VH_ERROR_CANCELLED, "cancelled");
    printf("%s: at most %.0f ms between chances to cancel\n", slow[_i].steps, seen.longest_ms);
    vh_context_set_progress(context, NULL, NULL);
    vh_image_free(input);
    input = tissue();
    vh_image *expected = median_on(VH_DEVICE_CPU, input);
    assert_same(median_on(VH_DEVICE_CUDA, input), expected);
    vh_image_free(expected);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

/* This starves whoever shares the card, so it runs with the large tests only. */
START_TEST(a_card_that_is_really_full_is_an_error) {
    vh_image *input = tissue(), *on_gpu = NULL, *result = NULL;
    vh_image *expected = median_on(VH_DEVICE_CPU, input);
    ASSERT_OK(vh_image_copy(context, input, VH_MEMORY_CUDA, &on_gpu));
    void *blocks[256];
    size_t count = 0;
    for (size_t bytes = (size_t)1 << 36; bytes >= 4096; bytes /= 4)
        while (count < VH_COUNT(blocks) && cudaMalloc(&blocks[count], bytes) == cudaSuccess)
            count++;
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_FAILS(vh_median(context, input, NULL, &result), VH_ERROR_MEMORY, "out of GPU memory");
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_AUTO, 0));
    ASSERT_OK(vh_image_copy(context, input, VH_MEMORY_HOST, &result));
    ASSERT_OK(vh_median(context, on_gpu, NULL, &result));
    ck_assert_int_eq(vh_context_report(context)->device, VH_DEVICE_CPU);
    assert_same(result, expected);
    while (count > 0)
        ck_assert_int_eq(cudaFree(blocks[--count]), cudaSuccess);
    assert_same(median_on(VH_DEVICE_CUDA, input), expected);
    vh_image_free(expected);
    vh_image_free(on_gpu);
    vh_image_free(input);
}
END_TEST

/* A program that links the static library shares CUDA's last error with it. */
START_TEST(an_error_that_the_caller_left_is_not_ours) {
    vh_image *input = tissue(), *labels = NULL;
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ck_assert_int_ne(cudaSetDevice(-1), cudaSuccess);
    ASSERT_OK(vh_label(context, input, NULL, &labels));
    vh_image_free(labels);
    vh_image_free(input);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("cuda runtime");
    tcase_add_test(tests, work_follows_what_is_on_the_callers_stream);
    tcase_add_loop_test(tests, a_slow_kernel_can_be_cancelled, 0, VH_COUNT(slow));
    tcase_add_test(tests, an_error_that_the_caller_left_is_not_ours);
    if (getenv("VOXHALO_TEST_LARGE"))
        tcase_add_test(tests, a_card_that_is_really_full_is_an_error);
    return run_case(tests);
}
#else
int main(void) {
    return skip_program("this voxhalo was built without CUDA");
}
#endif
