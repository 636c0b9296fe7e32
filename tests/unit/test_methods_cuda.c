/* The GPU against the CPU, on both sides of the sizes and radii at which a kernel changes its
 * method. The seeded cases are too small to reach most of them. */
#include "parity.h"
#include "patterns.h"
#include "typed_chain.h"

#include "core/image.h"

#include <stdio.h>

static void assert_devices_agree(const vh_image *input, const char *steps) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, steps);
    vh_image *results[2] = {NULL, NULL};
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        ASSERT_OK(vh_context_set_device(context, on_gpu ? VH_DEVICE_CUDA : VH_DEVICE_CPU, 0));
        ASSERT_OK(vh_chain_run(context, chain, input, &results[on_gpu]));
    }
    ck_assert_msg(memcmp(results[0]->data, results[1]->data, vh_image_bytes(results[0])) == 0,
                  "%s on %d,%d,%d", steps, (int)input->size[0], (int)input->size[1],
                  (int)input->size[2]);
    vh_image_free(results[0]);
    vh_image_free(results[1]);
    vh_chain_free(chain);
}

/* Tiles of 16 columns hold up to 720 voxels, and those of 8 up to 1440. */
static const int64_t column_sizes[][4] = {{20, 720, 9, 1},  {23, 721, 8, 1},  {36, 7, 720, 1},
                                          {17, 9, 1440, 1}, {12, 5, 1441, 1}, {70, 1440, 1, 1},
                                          {129, 1, 33, 1},  {4200, 9, 3, 1},  {8, 8, 8, 2}};

START_TEST(distances) {
    static const double spacings[][3] = {{1, 1, 1}, {0.703125, 0.703125, 1.25}, {0.7, 0.7, 2.5}};
    static const pattern kinds[] = {PERCOLATION, BLOBS, SPECKS, PINHOLES};
    uint64_t random = 1 + _i;
    for (size_t kind = 0; kind < VH_COUNT(kinds); kind++) {
        vh_image *mask = make_image(VH_UINT8, column_sizes[_i], kinds[kind], &random);
        make_one_mask(mask);
        for (size_t spacing = 0; spacing < VH_COUNT(spacings); spacing++) {
            ASSERT_OK(vh_image_set_spacing(context, mask, spacings[spacing]));
            assert_devices_agree(mask, "distance");
            assert_devices_agree(mask, "distance --signed");
        }
        vh_image_free(mask);
    }
}
END_TEST

static const char *const borders[] = {"reflect", "nearest", "mirror", "constant"};

START_TEST(gaussians) {
    static const int radii[] = {0, 3, 8, 9, 16, 17};
    uint64_t random = 1 + _i;
    vh_image *image = make_image((vh_type)_i, (const int64_t[]){139, 41, 37, 1}, TISSUE, &random);
    char steps[128];
    for (int radius = 1; radius <= 17; radius++) {
        snprintf(steps, sizeof steps, "gaussian --sigma %dvox --truncate 1 --border %s", radius,
                 borders[(radius + _i) % 4]);
        assert_devices_agree(image, steps);
    }
    for (int mix = _i; mix < 6 * 6 * 6; mix += TYPE_COUNT) {
        snprintf(steps, sizeof steps, "gaussian --sigma %dvox,%dvox,%dvox --truncate 1 --border %s",
                 radii[mix % 6], radii[mix / 6 % 6], radii[mix / 36], borders[mix % 4]);
        assert_devices_agree(image, steps);
    }
    vh_image_free(image);
}
END_TEST

/* From a radius of 17, a ball takes several launches, and from 37 a distance transform. */
START_TEST(balls) {
    static const char *const radii[] = {"4vox",  "16vox", "17vox",
                                        "36vox", "37vox", "63vox,9vox,2vox"};
    static const pattern kinds[] = {SPECKS, BLOBS, PINHOLES};
    uint64_t random = 1 + _i;
    vh_image *mask =
        make_image(VH_UINT8, (const int64_t[]){200, 90, 83, 1}, kinds[_i % 3], &random);
    make_one_mask(mask);
    char steps[64];
    for (size_t radius = 0; radius < VH_COUNT(radii); radius++) {
        snprintf(steps, sizeof steps, "%s --radius %s", _i < 3 ? "dilate" : "erode", radii[radius]);
        assert_devices_agree(mask, steps);
    }
    vh_image_free(mask);
}
END_TEST

/* Warps list their words in masks with few runs and more words than the GPU has threads. Noise has
 * few enough in very short rows. */
static const struct {
    int64_t size[4];
    pattern kind;
} sparse_masks[] = {{{3, 701, 653, 1}, PERCOLATION},  {{4, 400009, 1, 1}, PERCOLATION},
                    {{3, 1, 400009, 1}, PERCOLATION}, {{65, 431, 409, 1}, BLOBS},
                    {{200, 311, 293, 1}, BLOBS},      {{128, 431, 409, 1}, PINHOLES}};

START_TEST(components_of_large_sparse_masks) {
    static const char *const steps[] = {"label",
                                        "label --connectivity 26",
                                        "fill --connectivity 26",
                                        "fill --per-slice j",
                                        "fill --per-slice k",
                                        "invert label",
                                        "keep --not-touching jk"};
    uint64_t random = 1 + _i;
    vh_image *mask = make_image(VH_UINT8, sparse_masks[_i].size, sparse_masks[_i].kind, &random);
    make_one_mask(mask);
    for (size_t index = 0; index < VH_COUNT(steps); index++)
        assert_devices_agree(mask, steps[index]);
    if (mask->size[2] > 1)
        assert_devices_agree(mask, "label --connectivity 18");
    vh_image_free(mask);
}
END_TEST

/* With over a thousand tiles waiting, a round takes only the cheapest. */
START_TEST(grown_labels_in_many_rounds) {
    uint64_t random = 1;
    vh_image *image = make_image(VH_INT16, (const int64_t[]){170, 160, 150, 1}, TISSUE, &random);
    char steps[256];
    snprintf(steps, sizeof steps,
             "median threshold --method otsu erode --radius 1vox label as seeds "
             "use input grow-labels --seeds @seeds --connectivity %d",
             _i ? 26 : 6);
    assert_devices_agree(image, steps);
    vh_image_free(image);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("methods");
    tcase_add_loop_test(tests, distances, 0, VH_COUNT(column_sizes));
    tcase_add_loop_test(tests, gaussians, 0, TYPE_COUNT);
    tcase_add_loop_test(tests, balls, 0, 6);
    tcase_add_loop_test(tests, components_of_large_sparse_masks, 0, VH_COUNT(sparse_masks));
    tcase_add_loop_test(tests, grown_labels_in_many_rounds, 0, 2);
    return run_case(tests);
}
