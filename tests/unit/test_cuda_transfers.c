/* The pinned ring. */
#include "core/gpu.h"
#include "core/memory.h"
#include "core/transfer.h"
#include "parity.h"

#include <stdlib.h>

enum { SLOT = 1000, ROOM = 300000, UNTOUCHED = 0x5a };

static const int thread_counts[] = {1, 2, 16};

static char *on_gpu;

/* Small slots of an odd size, which every transfer is worth. */
static void start_ring(int threads) {
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_OK(vh_context_set_threads(context, threads));
    context->tuning.slot_bytes = SLOT;
    context->tuning.pinned_reuses = 1;
    ASSERT_OK(vh_scratch(context, VH_MEMORY_CUDA, 2 * ROOM, &on_gpu));
}

static char *host_bytes(uint64_t *random) {
    char *bytes;
    ASSERT_OK(vh_scratch(context, VH_MEMORY_HOST, ROOM, &bytes));
    for (size_t index = 0; index < ROOM; index++)
        bytes[index] = (char)(random ? random_below(random, 256) : UNTOUCHED);
    return bytes;
}

static vh_status upload(void *to, const void *from, size_t bytes) {
    return vh_memory_copy(context, to, VH_MEMORY_CUDA, from, VH_MEMORY_HOST, bytes);
}

static vh_status download(void *to, const void *from, size_t bytes) {
    return vh_memory_copy(context, to, VH_MEMORY_HOST, from, VH_MEMORY_CUDA, bytes);
}

static void assert_equal(const char *found, const char *wanted, size_t bytes) {
    ck_assert(memcmp(found, wanted, bytes) == 0);
}

/* Plain copies check each direction on its own, and the bytes around what was copied. */
START_TEST(any_size_at_any_address_arrives_whole) {
    static const size_t sizes[] = {1, 2 * SLOT - 1, 2 * SLOT, 2 * SLOT + 1, 33 * SLOT + 7, 250001};
    uint64_t random = _i;
    start_ring(thread_counts[_i]);
    const char *source = host_bytes(&random), *blank = host_bytes(NULL);
    char *found = host_bytes(NULL), *wanted = host_bytes(NULL);
    for (size_t index = 0; index < VH_COUNT(sizes); index++) {
        const size_t from = random_below(&random, 64), to = random_below(&random, 64);
        memcpy(wanted, blank, ROOM);
        memcpy(wanted + to, source + from, sizes[index]);

        ASSERT_OK(vh_gpu_copy(context, on_gpu, blank, ROOM));
        ASSERT_OK(upload(on_gpu + to, source + from, sizes[index]));
        ASSERT_OK(vh_gpu_copy(context, found, on_gpu, ROOM));
        assert_equal(found, wanted, ROOM);

        memcpy(found, blank, ROOM);
        ASSERT_OK(vh_gpu_copy(context, on_gpu, source, ROOM));
        ASSERT_OK(download(found + to, on_gpu + from, sizes[index]));
        assert_equal(found, wanted, ROOM);
    }
    ck_assert(context->report.upload_ms > 0 && context->report.download_ms > 0);
}
END_TEST

static void check_boxes_both_ways(uint64_t *random, bool pinned) {
    const size_t row = 1 + random_below(random, 1500), rows = 1 + random_below(random, 9);
    const size_t slices = 1 + random_below(random, 9), bytes = row * rows * slices;
    const size_t row_stride = row + random_below(random, 2) * 13;
    const size_t slice_stride = (rows + random_below(random, 2)) * row_stride;
    const vh_block *mark = context->scratch;
    char *source = host_bytes(random), *wanted = host_bytes(NULL), *packed = host_bytes(NULL);
    char *found = pinned ? vh_gpu_pin(0, ROOM) : host_bytes(NULL);
    ck_assert(found && vh_gpu_is_pinned(0, found) == pinned);
    memset(found, UNTOUCHED, ROOM);
    for (size_t index = 0; index < rows * slices; index++) {
        const size_t at = 3 + index / rows * slice_stride + index % rows * row_stride;
        memcpy(packed + index * row, source + at, row);
        memcpy(wanted + at, source + at, row);
    }
    ASSERT_OK(vh_gpu_copy(context, on_gpu + ROOM, packed, bytes));
    const vh_transfer both[2] = {
        {true, on_gpu, source + 3, row, rows, slices, row_stride, slice_stride},
        {false, on_gpu + ROOM, found + 3, row, rows, slices, row_stride, slice_stride}};
    ASSERT_OK(vh_transfer_all(context, both, 2));
    assert_equal(found, wanted, ROOM);
    ASSERT_OK(download(found, on_gpu, bytes));
    assert_equal(found, packed, bytes);
    if (pinned)
        vh_gpu_unpin(0, found);
    vh_scratch_release(context, mark);
}

START_TEST(boxes_go_up_and_down_at_once) {
    uint64_t random = _i;
    start_ring(thread_counts[_i]);
    for (int round = 0; round < 24; round++)
        check_boxes_both_ways(&random, round % 3 == 2);
}
END_TEST

START_TEST(results_of_any_size_come_back) {
    uint64_t random = 4;
    start_ring(2);
    const char *source = host_bytes(&random);
    char *found = host_bytes(NULL);
    ASSERT_OK(vh_gpu_copy(context, on_gpu, source, ROOM));
    for (size_t bytes = 1; bytes < ROOM / 2; bytes *= 8) {
        ASSERT_OK(vh_transfer_result(context, found, on_gpu + bytes, bytes));
        assert_equal(found, source + bytes, bytes);
        ck_assert_int_eq(found[bytes], UNTOUCHED);
    }
}
END_TEST

#ifdef VH_HAVE_CUDA_API
#include <cuda_runtime_api.h>
#include <unistd.h>

static void dawdle(void *unused) {
    usleep(50000);
}

START_TEST(transfers_follow_what_is_on_the_callers_stream) {
    uint64_t random = 6;
    cudaStream_t stream;
    start_ring(4);
    ck_assert_int_eq(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    vh_context_set_cuda_stream(context, stream);
    const char *source = host_bytes(&random), *blank = host_bytes(NULL);
    char *found = host_bytes(&random);
    ASSERT_OK(upload(on_gpu, source, ROOM)); /* Pinning the slots may wait for the whole GPU. */
    for (int uploads = 0; uploads < 2; uploads++) {
        ck_assert_int_eq(cudaLaunchHostFunc(stream, dawdle, NULL), cudaSuccess);
        ck_assert_int_eq(cudaMemsetAsync(on_gpu, UNTOUCHED, ROOM, stream), cudaSuccess);
        if (uploads)
            ASSERT_OK(upload(on_gpu, source, ROOM));
        ASSERT_OK(download(found, on_gpu, ROOM));
        assert_equal(found, uploads ? source : blank, ROOM);
    }
    vh_context_set_cuda_stream(context, NULL);
    ck_assert_int_eq(cudaStreamDestroy(stream), cudaSuccess);
}
END_TEST
#endif

#ifdef VH_SIMULATED_GPU
#include "simulation/simulation.h"

START_TEST(memory_is_pinned_only_as_the_traffic_repays_it) {
    start_ring(8);
    context->tuning.pinned_reuses = 100;
    const char *source = host_bytes(NULL);
    const size_t bytes = 50 * SLOT;
    for (size_t traffic = bytes; traffic <= 80 * bytes; traffic += bytes) {
        ASSERT_OK(upload(on_gpu, source, bytes));
        ck_assert_uint_le(card.pinned, traffic / 100);
    }
    ck_assert_uint_eq(card.pinned, 8 * 2 * SLOT);

    const int copies = card.queued_copies;
    ASSERT_OK(upload(on_gpu, source, SLOT));
    ck_assert_int_eq(card.queued_copies, copies);
    vh_transfer_close(context);
    ck_assert_uint_eq(card.pinned, 0);
}
END_TEST

START_TEST(transfers_manage_with_little_or_no_pinned_memory) {
    uint64_t random = _i;
    start_ring(16);
    card.pinnable = 1 + _i * 3 * SLOT;
    for (int round = 0; round < 8; round++)
        check_boxes_both_ways(&random, false);
    card.pinnable = 0;
}
END_TEST

START_TEST(a_failed_copy_is_reported_and_leaves_nothing_queued) {
    uint64_t random = _i;
    start_ring(thread_counts[_i]);
    card.failing_copy = 40;
    ASSERT_FAILS(download(host_bytes(NULL), on_gpu, ROOM), VH_ERROR_DEVICE, "cuda:0 failed");
    check_boxes_both_ways(&random, false);
}
END_TEST
#endif

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("transfers");
    tcase_add_loop_test(tests, any_size_at_any_address_arrives_whole, 0, VH_COUNT(thread_counts));
    tcase_add_loop_test(tests, boxes_go_up_and_down_at_once, 0, VH_COUNT(thread_counts));
    tcase_add_test(tests, results_of_any_size_come_back);
#ifdef VH_HAVE_CUDA_API
    tcase_add_test(tests, transfers_follow_what_is_on_the_callers_stream);
#endif
#ifdef VH_SIMULATED_GPU
    tcase_add_test(tests, memory_is_pinned_only_as_the_traffic_repays_it);
    tcase_add_loop_test(tests, transfers_manage_with_little_or_no_pinned_memory, 0, 2);
    tcase_add_loop_test(tests, a_failed_copy_is_reported_and_leaves_nothing_queued, 0,
                        VH_COUNT(thread_counts));
#endif
    return run_case(tests);
}
