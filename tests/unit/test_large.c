/* More than 2^31 voxels, with a blob in the last slices, where 32-bit indices would wrap. */
#include "parity.h"

#include <stdlib.h>

static const int64_t size[3] = {1301, 1300, 1290};
static vh_device device;

static double value_at(const vh_image *image, int64_t i, int64_t j, int64_t k) {
    double value;
    ASSERT_OK(vh_image_value(context, image, (int64_t[]){i, j, k, 0}, &value));
    return value;
}

/* A cube of 9 in the far corner, and one voxel in the first. */
static vh_image *make_input(void) {
    vh_image *image = NULL;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 3, size, VH_MEMORY_HOST, &image));
    uint8_t *voxels = memset(vh_image_data(image), 0, vh_image_count(image));
    for (int64_t k = size[2] - 9; k < size[2]; k++)
        for (int64_t j = size[1] - 9; j < size[1]; j++)
            memset(voxels + (k * size[1] + j + 1) * size[0] - 9, 100, 9);
    voxels[0] = 100;
    return image;
}

/* Steps, and the value that they give in the far corner. */
static const struct {
    const char *words[8];
    double corner;
    const char *result;
    double found;
} jobs[] = {
    {{"gaussian", "--sigma", "1"}, 100, NULL, 0},
    {{"median"}, 100, NULL, 0},
    {{"median", "--size", "1,3,3"}, 100, NULL, 0},
    {{"threshold", "--method", "otsu"}, 1, "voxels", 730},
    {{"grow", "--seed", "1300,1299,1289", "--lower", "1"}, 1, "voxels", 729},
    {{"label"}, 2, "components", 2},
};

START_TEST(the_last_slice_is_reached) {
    ASSERT_OK(vh_context_set_device(context, device, 0));
    size_t word_count = 0;
    while (jobs[_i].words[word_count])
        word_count++;
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_append(context, chain, jobs[_i].words, word_count));
    vh_image *input = make_input();
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    ASSERT_OK(vh_run_step(run));
    if (jobs[_i].result)
        ck_assert_double_eq(vh_context_result(context, jobs[_i].result), jobs[_i].found);
    const vh_image *result = vh_run_image(run);
    ck_assert_double_eq_tol(value_at(result, 1300, 1299, 1289), jobs[_i].corner, 1e-3);
    ck_assert_double_eq(value_at(result, 1280, 1299, 1289), 0);
    vh_run_free(run);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

int main(void) {
    const char *where = getenv("VOXHALO_TEST_LARGE");
    if (!where)
        return skip_program("it needs 13 GiB; set VOXHALO_TEST_LARGE to cpu or cuda");
    device = strcmp(where, "cuda") == 0 ? VH_DEVICE_CUDA : VH_DEVICE_CPU;
    const int skipped = device == VH_DEVICE_CUDA ? require_gpu() : 0;
    if (skipped)
        return skipped;
    TCase *tests = new_case("large");
    tcase_add_loop_test(tests, the_last_slice_is_reached, 0, VH_COUNT(jobs));
    return run_case(tests);
}
