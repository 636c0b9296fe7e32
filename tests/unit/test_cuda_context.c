/* Where images live and work runs, when there is a GPU. */
#include "measure_cases.h"
#include "parity.h"
#include "tissue.h"
#include "typed_chain.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

START_TEST(a_result_is_in_its_inputs_memory_wherever_the_work_ran) {
    vh_image *images[2] = {tissue(), NULL};
    vh_image *expected = median_on(VH_DEVICE_CPU, images[0]);
    ASSERT_OK(vh_image_copy(context, images[0], VH_MEMORY_CUDA, &images[1]));
    for (vh_device device = VH_DEVICE_CPU; device <= VH_DEVICE_CUDA; device++) {
        for (vh_memory memory = VH_MEMORY_HOST; memory <= VH_MEMORY_CUDA; memory++) {
            vh_image *result = median_on(device, images[memory]);
            const vh_report *report = vh_context_report(context);
            const bool moved = (device == VH_DEVICE_CUDA) != (memory == VH_MEMORY_CUDA);
            ck_assert_int_eq(report->device, device);
            ck_assert((report->upload_ms > 0) == moved && (report->download_ms > 0) == moved);
            ck_assert_int_eq(vh_image_memory(result), memory);
            assert_same(result, expected);
        }
    }
    vh_image_free(images[0]);
    vh_image_free(images[1]);
    vh_image_free(expected);
}
END_TEST

/* The GPU counts values near the middle voxel's in one way, and padding in another. */
START_TEST(a_threshold_is_found_as_on_the_cpu_wherever_padding_lies) {
    vh_image *image = tissue();
    int16_t *voxels = image->data;
    const int64_t third = vh_image_voxel_count(image) / 3;
    for (int64_t at = 0; at < third; at++)
        voxels[_i * third + at] = at % 1000 ? INT16_MIN : INT16_MAX;
    /* A second value just above it keeps it from being left out. */
    voxels[_i * third + 1] = INT16_MIN + 1;
    vh_threshold_options options = VH_THRESHOLD_OPTIONS;
    options.classes = 4;
    double found[2][3];
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        ASSERT_OK(vh_context_set_device(context, on_gpu ? VH_DEVICE_CUDA : VH_DEVICE_CPU, 0));
        ASSERT_OK(vh_find_threshold(context, image, &options));
        memcpy(found[on_gpu], vh_context_report(context)->results->values, sizeof *found);
    }
    ck_assert_mem_eq(found[0], found[1], sizeof *found);
    ck_assert(found[1][0] == INT16_MIN + 1);
    vh_image_free(image);
}
END_TEST

START_TEST(a_chain_uploads_once_and_downloads_once) {
    char path[] = "/tmp/voxhalo-XXXXXX.nii";
    close(mkstemps(path, 4));
    const char *words[] = {"median",  "threshold", "--lower",  "0",        "as",
                           "bright",  "use",       "input",    "gaussian", "--sigma",
                           "1",       "threshold", "--method", "otsu",     "--within",
                           "@bright", "label",     "save",     path};
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_append(context, chain, words, VH_COUNT(words)));
    vh_image *input = tissue(), *expected = NULL, *saved = NULL;
    ASSERT_OK(vh_chain_run(context, chain, input, &expected));
    unlink(path);

    vh_run *run;
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    for (size_t step = 0; step < vh_chain_length(chain); step++) {
        ASSERT_OK(vh_run_step(run));
        ck_assert_int_eq(vh_image_memory(vh_run_image(run)), VH_MEMORY_CUDA);
        ck_assert((vh_context_report(context)->upload_ms > 0) == (step == 0));
        ck_assert((vh_context_report(context)->download_ms > 0) ==
                  (step + 1 == vh_chain_length(chain)));
    }
    ASSERT_OK(vh_read(context, path, NULL, &saved));
    unlink(path);
    assert_same(saved, expected);
    vh_run_free(run);
    vh_chain_free(chain);
    vh_image_free(expected);
    vh_image_free(input);
}
END_TEST

/* There is no room for a second copy, and slabs would leave the result on the host. */
START_TEST(an_input_that_is_also_an_argument_is_uploaded_once) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, "threshold --upper 50 --within @input");
    vh_image *input = tissue();
    make_mask_argument(input);
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    vh_context_set_gpu_memory(context, 2 * vh_image_bytes(input));
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    ASSERT_OK(vh_run_step(run));
    ck_assert_int_eq(vh_image_memory(vh_run_image(run)), VH_MEMORY_CUDA);
    vh_run_free(run);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

/* Each starts from the input, with this mask and these labels at hand. */
static const char preparation[] = "threshold --lower 145 label as cores use input "
                                  "threshold --lower 60 as bright";
static const char *const examples[] = {
    "use input rescale --slope 2 --offset -1000",
    "use input window --lower -50 --upper 120",
    "use input rescale --slope 0.5 nan --to 0",
    "use input mask @bright --outside nan",
    "use input threshold --method li",
    "use input rescale --slope 0.37 threshold --method li",
    "use input threshold --method yen --within @bright",
    "use input threshold --method triangle",
    "use input threshold --classes 4",
    "use input hysteresis --low 70 --high 148",
    "use input grow --seed 30,3,4 --confidence 2",
    "use input grow --seeds @cores --confidence 1.5",
    "use input grow --seed 30,3,4 --lower -100 --max-volume 20000vox --tighten lower",
    "use input grow-labels --seeds @cores",
    "use bright keep --largest 2 --min-volume 5vox --not-touching left",
    "use bright invert fill --per-slice axial",
    "use bright dilate --radius 1",
    "use cores dilate --radius 70,0,0",
    "use bright erode --radius 1",
    "use bright open --radius 1",
    "use bright close --radius 2",
    "use bright distance --signed",
    "use bright and @cores",
    "use cores or @bright",
    "use bright subtract @cores",
    "use input binarize",
    "use bright rescale --slope 1.001 invert",
};

START_TEST(no_step_of_a_chain_brings_the_volume_back) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, preparation);
    for (size_t index = 0; index < VH_COUNT(examples); index++)
        append_typed(chain, examples[index]);
    vh_image *input = tissue();
    ASSERT_OK(vh_image_set_orientation(context, input, "RAS"));
    vh_run *run;
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_OK(vh_run_start(context, chain, input, 0, &run));
    for (size_t step = 0; step < vh_chain_length(chain); step++) {
        ASSERT_OK(vh_run_step(run));
        const vh_report *report = vh_context_report(context);
        ck_assert_msg(vh_image_memory(vh_run_image(run)) == VH_MEMORY_CUDA &&
                          (report->upload_ms > 0) == (step == 0) && report->download_ms == 0,
                      "step %zu, %s, took %g ms to upload and %g ms to download", step,
                      report->step, report->upload_ms, report->download_ms);
    }
    vh_run_free(run);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

/* The limit rises in small steps, so that one allocation after another fails. */
static size_t next_limit(size_t limit, const vh_image *input) {
    ck_assert_msg(strstr(vh_context_error(context), "are needed"), "%s", vh_context_error(context));
    ck_assert_uint_lt(limit, 200 * vh_image_bytes(input));
    return limit + limit / 2 + vh_voxels_per_volume(input) / 10;
}

START_TEST(a_step_fails_cleanly_until_the_memory_limit_is_enough) {
    vh_chain *chain = vh_chain_create();
    append_typed(chain, preparation);
    append_typed(chain, examples[_i]);
    vh_image *input = tissue(), *expected = NULL, *result = NULL;
    ASSERT_OK(vh_image_set_orientation(context, input, "RAS"));
    ASSERT_OK(vh_chain_run(context, chain, input, &expected));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    size_t limit = 1;
    vh_context_set_gpu_memory(context, limit);
    vh_status status;
    while ((status = vh_chain_run(context, chain, input, &result)) == VH_ERROR_MEMORY) {
        ck_assert_ptr_null(result);
        vh_context_set_gpu_memory(context, limit = next_limit(limit, input));
    }
    ASSERT_OK(status);
    ck_assert_uint_gt(limit, 1);
    assert_same(result, expected);
    vh_image_free(expected);
    vh_image_free(input);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_measure_fails_cleanly_until_the_memory_limit_is_enough) {
    measure_case each = {.compares = _i, .bound = NAN, .kind = VH_COMPARE_LABELS, .random = 1};
    vh_image *a = make_image(VH_INT32, tissue_size, PARCELS, &each.random);
    vh_image *b = make_image(VH_UINT8, tissue_size, BLOBS, &each.random);
    ASSERT_OK(measure(context, &each, a, b, &each.table, &each.comparison));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    size_t limit = 1;
    vh_context_set_gpu_memory(context, limit);
    vh_stats_table *table = NULL;
    vh_comparison *comparison = NULL;
    vh_status status;
    while ((status = measure(context, &each, a, b, &table, &comparison)) == VH_ERROR_MEMORY) {
        ck_assert(!table && !comparison);
        vh_context_set_gpu_memory(context, limit = next_limit(limit, a));
    }
    ASSERT_OK(status);
    ck_assert_uint_gt(limit, 1);
    if (each.compares)
        ck_assert_mem_eq(vh_comparison_overlap(comparison, 0, 0),
                         vh_comparison_overlap(each.comparison, 0, 0), sizeof(vh_overlap));
    else
        ck_assert_mem_eq(vh_stats_row(table, 0), vh_stats_row(each.table, 0),
                         sizeof(vh_label_stats));
    vh_stats_free(table);
    vh_stats_free(each.table);
    vh_comparison_free(comparison);
    vh_comparison_free(each.comparison);
    vh_image_free(b);
    vh_image_free(a);
}
END_TEST

START_TEST(a_gpu_image_gives_its_range_and_outlives_its_context) {
    uint64_t random = 9;
    vh_image *image = make_image(VH_FLOAT32, tissue_size, EXTREMES, &random), *on_gpu = NULL;
    vh_context *other = vh_context_create();
    ck_assert_int_eq(vh_image_copy(other, image, VH_MEMORY_CUDA, &on_gpu), VH_OK);
    vh_context_free(other);
    double least, greatest;
    int64_t nan_count, expected_nan_count = 0;
    ASSERT_OK(vh_image_range(context, on_gpu, &least, &greatest, &nan_count));
    for (int64_t index = 0; index < vh_image_voxel_count(image); index++)
        expected_nan_count += isnan(voxel_at(image, index)) != 0;
    ck_assert(least == -1e30F && greatest == 1e30F);
    ck_assert_int_eq(nan_count, expected_nan_count);
    vh_image_free(on_gpu);
    vh_image_free(image);
}
END_TEST

START_TEST(host_memory_and_missing_gpus_are_refused) {
    int16_t voxel = 0;
    vh_image *image = NULL;
    ASSERT_FAILS(vh_context_set_device(context, VH_DEVICE_CUDA, 99), VH_ERROR_DEVICE, "cuda:99");
    ASSERT_FAILS(
        vh_image_wrap(context, VH_INT16, 1, (int64_t[]){1}, VH_MEMORY_CUDA, &voxel, &image),
        VH_ERROR_ARGUMENT, "not in cuda:0's memory");
}
END_TEST

/* Windows too large for shared memory, in every direction at once. */
START_TEST(the_largest_windows_match_the_cpu) {
    static const int32_t widths[][3] = {{31, 31, 31}, {181, 181, 1}, {15, 15, 15}};
    uint64_t random = _i;
    vh_image *image =
        make_image(_i % 2 ? VH_UINT16 : VH_FLOAT32, (int64_t[]){35, 9, 3, 1}, TISSUE, &random);
    vh_median_options options = VH_MEDIAN_OPTIONS;
    memcpy(options.size, widths[_i], sizeof options.size);
    options.border = (vh_border)_i;
    vh_image *expected = NULL, *result = NULL;
    ASSERT_OK(vh_median(context, image, &options, &expected));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_OK(vh_median(context, image, &options, &result));
    assert_same(result, expected);
    vh_image_free(expected);
    vh_image_free(image);
}
END_TEST

START_TEST(a_path_too_dear_for_its_label_is_refused_as_on_the_cpu) {
    int32_t seed_voxels[1025] = {INT32_MAX};
    uint64_t random = 0;
    vh_image *image = make_image(VH_UINT8, (int64_t[]){1025, 1, 1, 1}, CHECKERBOARD, &random);
    vh_image *seeds = NULL, *result = NULL;
    ASSERT_OK(
        vh_image_wrap(context, VH_INT32, 1, image->size, VH_MEMORY_HOST, seed_voxels, &seeds));
    vh_grow_labels_options options = VH_GROW_LABELS_OPTIONS;
    options.seeds = seeds;
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    ASSERT_FAILS(vh_grow_labels(context, image, &options, &result), VH_ERROR_DATA,
                 "number the seeds");
    vh_image_free(seeds);
    vh_image_free(image);
}
END_TEST

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("cuda context");
    tcase_add_test(tests, a_result_is_in_its_inputs_memory_wherever_the_work_ran);
    tcase_add_loop_test(tests, a_threshold_is_found_as_on_the_cpu_wherever_padding_lies, 0, 3);
    tcase_add_test(tests, a_chain_uploads_once_and_downloads_once);
    tcase_add_test(tests, an_input_that_is_also_an_argument_is_uploaded_once);
    tcase_add_test(tests, no_step_of_a_chain_brings_the_volume_back);
    add_slow_loop_test(tests, a_step_fails_cleanly_until_the_memory_limit_is_enough,
                       VH_COUNT(examples));
    add_slow_loop_test(tests, a_measure_fails_cleanly_until_the_memory_limit_is_enough, 2);
    tcase_add_test(tests, a_gpu_image_gives_its_range_and_outlives_its_context);
    tcase_add_test(tests, host_memory_and_missing_gpus_are_refused);
    tcase_add_test(tests, a_path_too_dear_for_its_label_is_refused_as_on_the_cpu);
    tcase_add_loop_test(tests, the_largest_windows_match_the_cpu, 0, 3);
    return run_case(tests);
}
