/* Images that do not fit the GPU, and steps that stream through it. */
#include "core/memory.h"
#include "parity.h"
#include "typed_chain.h"

#ifdef VH_SIMULATED_GPU
#include "simulation/simulation.h"
#endif

#include <stdlib.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const int64_t size[4] = {200, 130, 60, 1};

static vh_chain *chain;
static vh_image *input, *expected;
static char notes[1024];

static void keep_note(void *unused, const char *note) {
    strncat(notes, note, sizeof notes - strlen(notes) - 1);
}

/* Runs the steps on the CPU, and leaves the context on the GPU with that limit. */
static void prepare_on(vh_image *image, const char *steps, size_t limit) {
    input = image;
    ASSERT_OK(vh_image_set_orientation(context, input, "RAS"));
    chain = vh_chain_create();
    append_typed(chain, steps);
    ASSERT_OK(vh_chain_run(context, chain, input, &expected));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_CUDA, 0));
    vh_context_set_gpu_memory(context, limit);
    vh_context_set_notes(context, keep_note, NULL);
}

static vh_image *draw(const int64_t shape[4], pattern kind) {
    uint64_t random = 5;
    return make_image(VH_INT16, shape, kind, &random);
}

static void prepare(const char *steps, size_t limit) {
    prepare_on(draw(size, TISSUE), steps, limit);
}

static void start_afresh(void) {
    chain = NULL;
    input = expected = NULL;
    notes[0] = 0;
#ifdef VH_SIMULATED_GPU
    card.peak = card.capacity = 0;
#endif
}

static void clean_up(void) {
    vh_chain_free(chain);
    vh_image_free(input);
    vh_image_free(expected);
}

static void assert_expected(const vh_image *found) {
    vh_image *on_host;
    ASSERT_OK(vh_image_place(context, found, VH_MEMORY_HOST, &on_host));
    ck_assert(memcmp(on_host->data, expected->data, vh_image_bytes(expected)) == 0);
    vh_image_free(on_host);
}

static void assert_runs_on(vh_device device) {
    const size_t held = vh_memory_in_use(context, VH_MEMORY_CUDA);
    vh_image *result = NULL;
    ASSERT_OK(vh_chain_run(context, chain, input, &result));
    ck_assert_int_eq(vh_context_report(context)->device, device);
    assert_expected(result);
    vh_image_free(result);
    ck_assert_uint_eq(vh_memory_in_use(context, VH_MEMORY_CUDA), held);
}

static const char *const unbounded[] = {
    "gaussian --sigma 1",
    "gaussian --sigma 2.2,0,0 --border mirror",
    "median --border constant",
    "diffuse --iterations 2 gradient --sigma 1",
    "nlm --search 3 close --grey --radius 2",
    "window --lower -50 --upper 120",
    "threshold --lower 60 as bright use input mask @bright --outside nan nan --to 3",
    "threshold --method otsu",
    "threshold --classes 3",
    "gaussian --sigma 0.7 threshold --method li",
    "rescale --offset 101 as all rescale --slope 0.37 threshold --method li --within @all",
    "rescale --slope 30000 threshold --method otsu",
    "threshold --lower 60 close --radius 2",
};

/* A volume, a picture, and a single row, each of about 3 MiB. */
START_TEST(filters_and_thresholds_work_at_any_size) {
    static const int64_t grids[][4] = {{200, 130, 60, 1}, {1300, 1201, 1, 1}, {1500001, 1, 1, 1}};
    prepare_on(draw(grids[_i % 3], TISSUE), unbounded[_i / 3], 700 * KIB);
    context->tuning.least_slab_voxels = 1 << 12;
    assert_runs_on(VH_DEVICE_CUDA);
    const vh_report *report = vh_context_report(context);
    ck_assert(report->upload_ms > 0 && report->download_ms > 0 && report->compute_ms > 0);
}
END_TEST

static const char *const on_components[] = {"label", "keep --largest 2 --not-touching left", "fill",
                                            "fill --per-slice i", "hysteresis --low 1 --high 2"};

START_TEST(component_steps_need_room_only_for_masks_and_runs) {
    vh_image *blobs = draw(size, BLOBS);
    if (!strstr(on_components[_i], "hysteresis"))
        make_one_mask(blobs);
    prepare_on(blobs, on_components[_i], MIB);
    assert_runs_on(VH_DEVICE_CUDA);
}
END_TEST

static const struct {
    const char *steps, *reason;
    size_t limit;
} too_large[] = {
    {"label", " runs", MIB},
    {"label", " runs", 4 * MIB},
    {"keep --largest 1", " runs", MIB},
    {"keep --largest 1 --not-touching left", " runs", 4 * MIB},
    {"fill", " runs", MIB},
    {"distance --signed", "distances", MIB},
    {"skeleton", "distances", MIB},
    {"grow-labels --seeds @input", "geodesic labels", 2 * MIB},
    {"watershed --seeds @input", "no slabs", 2 * MIB},
    {"split", "no slabs", 2 * MIB},
    {"gaussian --sigma 6vox", "halos", MIB},
    {"threshold --method otsu", "slabs", KIB},
};

START_TEST(cuda_says_how_much_is_enough_and_auto_takes_the_cpu) {
    prepare_on(draw(size, CHECKERBOARD), too_large[_i].steps, too_large[_i].limit);
    vh_image *result = NULL;
    ASSERT_FAILS(vh_chain_run(context, chain, input, &result), VH_ERROR_MEMORY,
                 too_large[_i].reason);
    ck_assert_ptr_null(result);
    ck_assert_uint_eq(vh_memory_in_use(context, VH_MEMORY_CUDA), 0);
    const char *figure = strstr(vh_context_error(context), "up to ");
    ck_assert(figure && strstr(figure, "raise the GPU memory limit"));
    vh_context_set_gpu_memory(context, strtoul(figure + strlen("up to "), NULL, 10) * MIB);
    assert_runs_on(VH_DEVICE_CUDA);
    ck_assert_ptr_null(strstr(notes, "CPU"));

    /* `auto` always begins on the GPU if the input is there. */
    vh_image *on_gpu = NULL;
    vh_context_set_gpu_memory(context, vh_image_bytes(input) + too_large[_i].limit);
    ASSERT_OK(vh_image_copy(context, input, VH_MEMORY_CUDA, &on_gpu));
    ASSERT_OK(vh_image_create(context, expected->type, 4, size, VH_MEMORY_HOST, &result));
    ASSERT_OK(vh_context_set_device(context, VH_DEVICE_AUTO, 0));
    ASSERT_OK(vh_chain_run(context, chain, on_gpu, &result));
    ck_assert_int_eq(vh_context_report(context)->device, VH_DEVICE_CPU);
    ck_assert_ptr_nonnull(strstr(notes, "the CPU takes over"));
    ck_assert_int_eq(vh_image_memory(on_gpu), VH_MEMORY_CUDA);
    assert_expected(result);
    vh_image_free(result);
    vh_image_free(on_gpu);
}
END_TEST

/* The four images that wait fill the GPU, where the distances then need nearly all of it. */
START_TEST(waiting_images_make_way_for_a_step) {
    vh_image *positive = draw(size, TISSUE);
    make_mask_argument(positive);
    prepare_on(positive,
               "gaussian --sigma 1 as a gaussian --sigma 1 as b median as c threshold --lower 50 "
               "distance threshold --lower 2 or @a and @b subtract @c or @input",
               0);
    vh_context_set_gpu_memory(context, 17 * vh_image_voxel_count(input));
    assert_runs_on(VH_DEVICE_CUDA);
}
END_TEST

/* The named images share their voxels, which leave the GPU only with the last of them. */
START_TEST(images_with_shared_voxels_make_way_too) {
    prepare("cast --type int32 as a nan --to 0 as b crop as c threshold --lower 50 distance "
            "plus @a minus @b plus @c gaussian --sigma 2 resample --voxel-size 4 "
            "--interpolation linear",
            0);
    vh_context_set_gpu_memory(context, _i * 17 * vh_image_voxel_count(input));
    assert_runs_on(VH_DEVICE_CUDA);
}
END_TEST

START_TEST(a_chain_holds_only_what_it_still_needs) {
    vh_image *positive = draw(size, TISSUE);
    make_mask_argument(positive);
    prepare_on(
        positive,
        "gaussian --sigma 1 as smooth as unused median threshold --lower 50 and @smooth label", 0);
    static const int voxel_bytes[] = {4, 4, 4, 4 + 4, 4 + 1, 1, 4};
    const vh_memory memory = _i ? VH_MEMORY_CUDA : VH_MEMORY_HOST;
    /* A fresh context has no idle block, a little too large, to give an image. */
    vh_context *fresh = vh_context_create();
    ck_assert_int_eq(vh_context_set_device(fresh, _i ? VH_DEVICE_CUDA : VH_DEVICE_CPU, 0), VH_OK);
    vh_run *run;
    ck_assert_int_eq(vh_run_start(fresh, chain, input, 0, &run), VH_OK);
    for (size_t step = 0; step < VH_COUNT(voxel_bytes); step++) {
        ck_assert_int_eq(vh_run_step(run), VH_OK);
        const size_t needed = voxel_bytes[step] * vh_image_voxel_count(input);
        ck_assert_uint_ge(vh_memory_in_use(fresh, memory), needed);
        ck_assert_uint_le(vh_memory_in_use(fresh, memory), needed + needed / 4);
    }
    vh_run_free(run);
    ck_assert_uint_eq(vh_memory_in_use(fresh, memory), 0);
    vh_context_free(fresh);
}
END_TEST

/* The whole image fits and is begun on, but the runs of so broken a mask need the room. */
START_TEST(a_step_that_starts_again_gives_its_notes_once) {
    vh_image *board = draw(size, CHECKERBOARD);
    ASSERT_OK(vh_image_set_affine(context, board, (double[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}));
    board->geometry.forms_differ = true;
    prepare_on(board, "grow --seed-ras 1,0,0 --lower 1", 0);
    assert_runs_on(VH_DEVICE_CUDA);
    char once[sizeof notes];
    memcpy(once, notes, sizeof once);
    ck_assert_str_ne(once, "");
    notes[0] = 0;
    vh_context_set_gpu_memory(context, 5 * vh_image_voxel_count(input));
    assert_runs_on(VH_DEVICE_CUDA);
    ck_assert_str_eq(notes, once);
}
END_TEST

/* Through the function and a chain, into a new image and the caller's. */
START_TEST(a_lone_filter_streams_even_if_it_fits) {
    prepare("median", 0);
    context->tuning.slab_bytes = MIB;
    context->tuning.slot_bytes = 50 * KIB;
    vh_image *result = NULL;
    if (_i % 2)
        ASSERT_OK(vh_image_create(context, VH_INT16, 4, size, VH_MEMORY_HOST, &result));
    ASSERT_OK(_i < 2 ? vh_median(context, input, NULL, &result)
                     : vh_chain_run(context, chain, input, &result));
    const vh_report *report = vh_context_report(context);
    ck_assert_int_eq(report->device, VH_DEVICE_CUDA);
    ck_assert(report->download_ms > 0 && report->upload_ms > 0);
    ck_assert_int_eq(vh_image_memory(result), VH_MEMORY_HOST);
    assert_expected(result);
    vh_image_free(result);
#ifdef VH_SIMULATED_GPU
    ck_assert_uint_lt(card.peak, vh_image_bytes(input));
#endif
}
END_TEST

static bool count_down(void *calls_left, const char *task, double done) {
    ck_assert(done >= 0 && done <= 1);
    return --*(int *)calls_left > 0;
}

START_TEST(slabs_can_be_cancelled_at_any_point) {
    prepare("median threshold --lower 100 label", 2 * MIB);
    int calls_left, cancelled = 0;
    vh_context_set_progress(context, count_down, &calls_left);
    vh_image *result = NULL;
    for (int calls = 1; !result; calls += 1 + calls / 2) {
        calls_left = calls;
        const vh_status status = vh_chain_run(context, chain, input, &result);
        ck_assert_int_eq(status, calls_left > 0 ? VH_OK : VH_ERROR_CANCELLED);
        ck_assert_uint_eq(vh_memory_in_use(context, VH_MEMORY_CUDA), 0);
        cancelled += status == VH_ERROR_CANCELLED;
    }
    ck_assert_int_gt(cancelled, 5);
    assert_expected(result);
    vh_image_free(result);
}
END_TEST

#ifdef VH_SIMULATED_GPU
START_TEST(without_a_limit_the_card_is_the_limit) {
    prepare("median threshold --lower 145 label", 0);
    card.capacity = 2 * MIB;
    assert_runs_on(VH_DEVICE_CUDA);
    append_typed(chain, "distance");
    ASSERT_FAILS(vh_chain_run(context, chain, input, NULL), VH_ERROR_MEMORY, "free some");
}
END_TEST

START_TEST(idle_blocks_go_when_the_limit_falls) {
    prepare("median binarize label", 0);
    assert_runs_on(VH_DEVICE_CUDA);
    ck_assert_uint_gt(card.held, MIB);
    vh_context_set_gpu_memory(context, MIB);
    ck_assert_uint_le(card.held, MIB);
}
END_TEST
#endif

int main(void) {
    const int skipped = require_gpu();
    if (skipped)
        return skipped;
    TCase *tests = new_case("slabs");
    tcase_add_checked_fixture(tests, start_afresh, clean_up);
    add_slow_loop_test(tests, filters_and_thresholds_work_at_any_size, 3 * VH_COUNT(unbounded));
    tcase_add_loop_test(tests, component_steps_need_room_only_for_masks_and_runs, 0,
                        VH_COUNT(on_components));
    add_slow_loop_test(tests, cuda_says_how_much_is_enough_and_auto_takes_the_cpu,
                       VH_COUNT(too_large));
    tcase_add_test(tests, waiting_images_make_way_for_a_step);
    tcase_add_loop_test(tests, images_with_shared_voxels_make_way_too, 0, 2);
    tcase_add_loop_test(tests, a_chain_holds_only_what_it_still_needs, 0, 2);
    tcase_add_test(tests, a_step_that_starts_again_gives_its_notes_once);
    tcase_add_loop_test(tests, a_lone_filter_streams_even_if_it_fits, 0, 4);
    tcase_add_test(tests, slabs_can_be_cancelled_at_any_point);
#ifdef VH_SIMULATED_GPU
    tcase_add_test(tests, without_a_limit_the_card_is_the_limit);
    tcase_add_test(tests, idle_blocks_go_when_the_limit_falls);
#endif
    return run_case(tests);
}
