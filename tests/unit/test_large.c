/* More than 2^31 voxels, with a blob in the last slices, where 32-bit indices would wrap.
 * tests/command/test_cases.py takes as many through files and the command. */
#include "parity.h"
#include "typed_chain.h"

#include <stdlib.h>

static const int64_t size[3] = {1301, 1300, 1290};
static vh_device device;

static double value_at(const vh_image *image, int64_t i, int64_t j, int64_t k) {
    double value;
    ASSERT_OK(vh_image_value(context, image, (int64_t[]){i, j, k, 0}, &value));
    return value;
}

/* A cube of 9 in the far corner with a hole at its centre, and one voxel in the first. */
static vh_image *make_input(void) {
    vh_image *image = NULL;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 3, size, VH_MEMORY_HOST, &image));
    uint8_t *voxels = memset(vh_image_data(image), 0, vh_image_voxel_count(image));
    for (int64_t k = size[2] - 9; k < size[2]; k++)
        for (int64_t j = size[1] - 9; j < size[1]; j++)
            memset(voxels + (k * size[1] + j + 1) * size[0] - 9, 100, 9);
    voxels[((size[2] - 5) * size[1] + size[1] - 5) * size[0] + size[0] - 5] = 0;
    voxels[0] = 100;
    ASSERT_OK(vh_image_set_orientation(context, image, "RAS"));
    return image;
}

/* Steps, and the values that they give in the far corner and well outside the cube. */
static const struct {
    const char *step;
    double corner, outside;
    const char *result;
    double found;
} jobs[] = {
    {"gaussian --sigma 1", 100, 0, NULL, 0},
    {"median", 100, 0, NULL, 0},
    {"median --size 1,3,3", 100, 0, NULL, 0},
    {"threshold --method otsu", 1, 0, "voxels", 729},
    {"hysteresis --low 0 --high 50", 1, 0, "voxels", 729},
    {"grow --seed 1300,1299,1289 --lower 1", 1, 0, "voxels", 728},
    {"grow --seed 1300,1299,1289 --confidence 2", 1, 0, "voxels", 728},
    {"label", 2, 0, "components", 2},
    {"keep --largest 1", 1, 0, "voxels", 728},
    {"keep --not-touching superior", 0, 0, "voxels", 1},
    {"fill", 1, 0, "voxels", 730},
    {"fill --per-slice k", 1, 0, "voxels", 730},
    {"dilate --radius 1", 1, 0, "voxels", 729 + 3 * 81 + 4},
    {"dilate --radius 70,0,0", 1, 0, "voxels", 81 * 79 + 71},
    {"erode --radius 1", 1, 0, "voxels", 8 * 8 * 8 - 7},
    {"close --radius 1", 1, 0, "voxels", 730},
    {"distance", 6.9282, 0, NULL, 0}, /* to the hole */
    {"and @input", 1, 0, "voxels", 729},
    {"subtract @input", 0, 0, "voxels", 0},
    {"invert", 0, 1, "voxels", 1301.0 * 1300 * 1290 - 729},
    {"mask @input --outside 7", 100, 7, NULL, 0},
    {"window --lower 0 --upper 100", 255, 0, NULL, 0},
    {"resample --size 1301,1300,1290 --interpolation linear", 100, 0, NULL, 0},
    {"resample --size 1301,1300,1291 --interpolation labels", 100, 0, NULL, 0},
    {"rescale --offset -1", 99, -1, NULL, 0},
};

START_TEST(the_last_slice_is_reached) {
    ASSERT_OK(vh_context_set_device(context, device, 0));
    vh_chain *chain = vh_chain_create();
    append_typed(chain, jobs[_i].step);
    vh_image *input = make_input();
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    ASSERT_OK(vh_run_step(run));
    if (jobs[_i].result)
        ck_assert_double_eq(vh_context_result(context, jobs[_i].result), jobs[_i].found);
    const vh_image *result = vh_run_image(run);
    ck_assert_double_eq_tol(value_at(result, 1300, 1299, 1289), jobs[_i].corner, 1e-3);
    ck_assert_double_eq(value_at(result, 1200, 1299, 1289), jobs[_i].outside);
    vh_run_free(run);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

START_TEST(the_last_slice_is_measured) {
    ASSERT_OK(vh_context_set_device(context, device, 0));
    vh_image *labels = make_input();
    vh_stats_options options = VH_STATS_OPTIONS;
    options.image = labels;
    vh_stats_table *table;
    ASSERT_OK(vh_stats(context, labels, &options, &table));
    const vh_label_stats *row = vh_stats_row(table, 0);
    ck_assert(row->label == 100 && row->voxels == 729 && row->mean == 100 && row->sd == 0);
    for (int axis = 0; axis < 3; axis++) {
        ck_assert(row->first[axis] == 0 && row->last[axis] == size[axis] - 1);
        ck_assert_double_eq_tol(row->centroid[axis], (double)(size[axis] - 5) * 728 / 729, 1e-9);
    }
    ck_assert_ptr_null(vh_stats_row(table, 1));
    vh_stats_free(table);
    vh_image_free(labels);
}
END_TEST

int main(void) {
    const char *where = getenv("VOXHALO_TEST_LARGE");
    if (!where)
        return skip_program("it needs 40 GiB; set VOXHALO_TEST_LARGE to cpu or cuda");
    device = strcmp(where, "cuda") == 0 ? VH_DEVICE_CUDA : VH_DEVICE_CPU;
    const int skipped = device == VH_DEVICE_CUDA ? require_gpu() : 0;
    if (skipped)
        return skipped;
    TCase *tests = new_case("large");
    tcase_add_loop_test(tests, the_last_slice_is_reached, 0, VH_COUNT(jobs));
    tcase_add_test(tests, the_last_slice_is_measured);
    return run_case(tests);
}
