#include "parity.h"

#include <stdlib.h>

enum { GUARD = 512, POISON = 0xa5 };

/* An image in the middle of a larger buffer. */
typedef struct guarded {
    vh_image *buffer;
    vh_image *image;
    size_t offset;
} guarded;

/* What the buffer should hold: the image's voxels, or poison in their place, amid poison. */
static vh_image *lay_out(const vh_image *image, size_t offset, bool with_voxels) {
    const int64_t size = (int64_t)(offset + vh_image_bytes(image) + GUARD);
    vh_image *bytes = NULL;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 1, &size, VH_MEMORY_HOST, &bytes));
    memset(bytes->data, POISON, size);
    if (with_voxels)
        memcpy((char *)bytes->data + offset, image->data, vh_image_bytes(image));
    return bytes;
}

static guarded guard(step_case *each, const vh_image *like, bool with_voxels, vh_memory memory) {
    const uint32_t shift = random_below(&each->random, 2) * random_below(&each->random, 16);
    guarded made = {.offset = GUARD + shift * vh_type_size(like->type)};
    vh_image *bytes = lay_out(like, made.offset, with_voxels);
    ASSERT_OK(vh_image_copy(context, bytes, memory, &made.buffer));
    vh_image_free(bytes);
    ASSERT_OK(vh_image_wrap(context, like->type, 4, like->size, memory,
                            (char *)made.buffer->data + made.offset, &made.image));
    ASSERT_OK(vh_image_copy_geometry(context, made.image, like));
    return made;
}

static void assert_holds(const step_case *each, guarded *held, const vh_image *expected) {
    vh_image *want = lay_out(expected, held->offset, true);
    vh_image *got = NULL;
    ASSERT_OK(vh_image_copy(context, held->buffer, VH_MEMORY_HOST, &got));
    const uint8_t *wanted = want->data, *found = got->data;
    for (int64_t byte = 0; byte < want->size[0]; byte++)
        if (found[byte] != wanted[byte])
            ck_abort_msg("%s: %s byte %ld is %#x, not %#x", each->name,
                         expected == each->input ? "input" : "output", (long)(byte - held->offset),
                         found[byte], wanted[byte]);
    vh_image_free(got);
    vh_image_free(want);
    vh_image_free(held->image);
    vh_image_free(held->buffer);
}

void assert_parity(step_case *each, vh_memory memory) {
    guarded input = guard(each, each->input, true, memory);
    guarded output = guard(each, each->expected, false, memory);
    ASSERT_OK(vh_step_call(context, each->step, input.image, &each->options, &output.image));
    ck_assert_int_eq(vh_context_report(context)->device,
                     memory == VH_MEMORY_CUDA ? VH_DEVICE_CUDA : VH_DEVICE_CPU);
    double results[VH_MAX_RESULTS];
    ck_assert_uint_eq(last_results(context, results), each->result_count);
    for (size_t index = 0; index < each->result_count; index++)
        ck_assert_msg(results[index] == each->results[index], "%s: result %zu is %.17g, not %.17g",
                      each->name, index, results[index], each->results[index]);
    assert_holds(each, &output, each->expected);
    assert_holds(each, &input, each->input);
}

static vh_simd simd_under_test;

static void check_on_cpu(step_case *each) {
    static const int thread_counts[] = {1, 2, 3, 7, 16};
    ASSERT_OK(vh_context_set_threads(
        context, thread_counts[random_below(&each->random, VH_COUNT(thread_counts))]));
    assert_parity(each, VH_MEMORY_HOST);
}

START_TEST(threads_and_simd_give_the_bits_of_plain_c) {
    ASSERT_OK(vh_context_set_simd(context, simd_under_test));
    for_cases(_i, check_on_cpu);
}
END_TEST

int run_cpu_parity(vh_simd simd) {
    vh_context *probe = vh_context_create();
    const int skipped =
        vh_context_set_simd(probe, simd) == VH_OK ? 0 : skip_program(vh_context_error(probe));
    vh_context_free(probe);
    if (skipped)
        return skipped;
    simd_under_test = simd;
    TCase *tests = new_case(vh_simd_name(simd));
    tcase_add_loop_test(tests, threads_and_simd_give_the_bits_of_plain_c, 0, case_rounds());
    return run_case(tests);
}

int require_gpu(void) {
    vh_context *probe = vh_context_create();
    const vh_gpu_info *info;
    const int skipped =
        vh_gpu_describe(probe, 0, &info) == VH_OK ? 0 : skip_program(vh_context_error(probe));
    vh_context_free(probe);
    setenv("CK_FORK", "no", 1);
    return skipped;
}
