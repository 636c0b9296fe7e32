#include "parity.h"

static void check_on_gpu(step_case *each) {
    assert_parity(each, VH_MEMORY_CUDA);
}

START_TEST(cuda_gives_the_bits_of_plain_c) {
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    for_cases(_i, check_on_gpu);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("cuda");
    tcase_add_loop_test(tests, cuda_gives_the_bits_of_plain_c, 0, case_rounds());
    return run_case(tests);
}
