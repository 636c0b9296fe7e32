/* Runs that work on slabs while their file is read. */
#include "io/output/writer.h"
#include "patterns.h"
#include "streaming.h"
#include "typed_chain.h"

#include <dirent.h>
#include <nifti1.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

enum { SLAB_BYTES = 1000, DRAWN_CASES = 400 };

static const char *const inputs[] = {"in.nii.gz", "in.nii"};

START_TEST(any_chain_gives_what_the_whole_image_gives) {
    size_t streamed = 0, cases = 0;
    for (int seed = 0; seed < DRAWN_CASES; seed += case_stride(), cases++)
        streamed += assert_drawn_case_as_whole(seed, 0);
    ck_assert_uint_gt(streamed, cases);
}
END_TEST

/* The last slab takes every length, and a count stands between two halos. */
START_TEST(the_volume_may_end_anywhere_in_a_slab) {
    static const char *const steps =
        "gaussian --sigma 0.5 --border mirror threshold --lower 40 median save out.nii.gz";
    ASSERT_OK(vh_context_set_threads(context, 4));
    for (int64_t slices = 120; slices < 150; slices++) {
        save_tissue("in.nii.gz", VH_INT16, slices);
        ck_assert_uint_eq(assert_as_whole(&(streaming){"in.nii.gz", steps, SLAB_BYTES, 0, NULL}),
                          4);
    }
}
END_TEST

static const struct {
    const char *steps;
    size_t streamed;
} heads[] = {
    {"median threshold --lower 9 label save out.nii", 2},
    {"median save out1.nii use input invert", 2},
    {"median --size 15 threshold --lower 9", 0},
    {"nan --to 0 gaussian --sigma 30 threshold --lower 9", 1},
    {"threshold --lower 9 --within in.nii.gz", 0},
    {"threshold --lower 9 save out{k}.png", 1},
    {"invert", 0},
    {"open --grey --radius 1vox threshold --lower 9 save out.nii", 3},
    {"gradient --sigma 0.3vox threshold --lower 9", 2},
    {"diffuse --iterations 1 --noise 9 threshold --lower 9", 2},
    {"diffuse --iterations 1 threshold --lower 9", 0},
    {"rescale --offset 9 rescale --offset 2147483647", 1},
};

START_TEST(slabs_end_where_they_would_be_wrong_or_slow) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue("in.nii.gz", VH_INT16, 200);
    const streaming how = {"in.nii.gz", heads[_i].steps, SLAB_BYTES, 0, NULL};
    ck_assert_uint_eq(assert_as_whole(&how), heads[_i].streamed);
}
END_TEST

START_TEST(recipes_skipped_saves_and_long_chains_see_the_same) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue("in.nii.gz", VH_UINT8, 200);
    const vh_read_options placed = {sizeof placed, .volume = VH_ALL_VOLUMES, .orientation = "LPS"};
    streaming how = {"in.nii.gz", "median recipe bone save out.nii", SLAB_BYTES, 0, &placed};
    ck_assert_uint_gt(assert_as_whole(&how), 1);
    how.steps = "threshold --lower 99 rescale --slope 1040 --offset -1000 recipe body save out.nii";
    ck_assert_uint_gt(assert_as_whole(&how), 1);
    how.steps = "binarize invert invert invert invert invert invert invert invert invert invert "
                "invert invert invert invert as kept invert or @kept";
    ck_assert_uint_eq(assert_as_whole(&how), VH_MAX_STREAMED);
    how.steps = "median save out.nii nan --to 1";
    how.flags = VH_RUN_SKIP_SAVES;
    ck_assert_uint_eq(assert_as_whole(&how), 3);
}
END_TEST

START_TEST(one_volume_of_several_is_streamed_and_all_are_not) {
    uint64_t random = 1;
    vh_image *image = make_image(VH_FLOAT32, (int64_t[]){9, 5, 90, 3}, EXTREMES, &random);
    ASSERT_OK(vh_write(context, image, inputs[_i]));
    vh_image_free(image);
    vh_read_options options = VH_READ_OPTIONS;
    options.spacing[2] = 2;
    const streaming how = {inputs[_i], "nan --to 2 save out.nii", SLAB_BYTES, 0, &options};
    for (; options.volume < 3; options.volume++)
        ck_assert_uint_eq(assert_as_whole(&how), options.volume == VH_ALL_VOLUMES ? 0 : 2);
}
END_TEST

/* The voxels are 100, but for the first and the last. */
static const struct {
    float slope, intercept;
    uint16_t first, last;
    size_t streamed;
} scalings[] = {{1, -1024, 0, 4095, 2},   {1, -1024, 0, 40000, 0}, {1, -50, 50, 49, 0},
                {1, -50, 49, 50, 2},      {0.5F, 0, 2, 3, 0},      {0.5F, 0, 3, 2, 2},
                {1e-3F, 1e9F, 0, 9999, 2}};

static void save_gzipped(const char *path, const uint8_t *bytes, size_t size) {
    gzFile file = gzopen(path, "wb");
    ck_assert_uint_eq(gzfwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

START_TEST(a_late_value_can_decide_a_scaled_type) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue("in.nii", VH_UINT16, 40);
    size_t size;
    uint8_t *bytes = load_bytes("in.nii", &size);
    nifti_1_header *header = (nifti_1_header *)bytes;
    header->scl_slope = scalings[_i].slope;
    header->scl_inter = scalings[_i].intercept;
    header->pixdim[1] = 0; /* for a note, which must come once */
    uint16_t *voxels = (uint16_t *)(bytes + (size_t)header->vox_offset);
    const size_t count = (size - (size_t)header->vox_offset) / sizeof *voxels;
    for (size_t at = 0; at < count; at++)
        voxels[at] = at == 0 ? scalings[_i].first : at == count - 1 ? scalings[_i].last : 100;
    save_bytes("in.nii", bytes, size);
    save_gzipped("in.nii.gz", bytes, size);
    free(bytes);
    for (size_t index = 0; index < VH_COUNT(inputs); index++) {
        const streaming how = {inputs[index], "save out.nii.gz nan --to 0", SLAB_BYTES, 0, NULL};
        ck_assert_uint_eq(assert_as_whole(&how), scalings[_i].streamed);
    }
}
END_TEST

START_TEST(a_late_value_can_disprove_a_mask) {
    uint64_t random = 2;
    vh_image *image = make_image(VH_UINT8, (int64_t[]){21, 10, 40, 1}, SERPENTINE, &random);
    for (int64_t at = 0; at < vh_image_voxel_count(image); at++)
        ((uint8_t *)image->data)[at] = at == vh_image_voxel_count(image) - 1 ? 1 + _i : at % 2;
    image->content = VH_CONTENT_MASK;
    ASSERT_OK(vh_write(context, image, "in.nii.gz"));
    vh_image_free(image);
    const streaming how = {"in.nii.gz", "save out.nii", SLAB_BYTES, 0, NULL};
    ck_assert_uint_eq(assert_as_whole(&how), _i == 0);
}
END_TEST

static void write_in_pieces(const char *path, vh_bytes body, int64_t most, uint64_t *random) {
    vh_outputs outputs = {0};
    vh_writer writer;
    ASSERT_OK(vh_writer_open(context, &outputs, path, (vh_bytes){"head", 4}, body.size, &writer));
    for (int64_t done = 0, size; done < body.size; done += size) {
        size = vh_min(body.size - done, random ? 1 + random_below(random, most) : most);
        ASSERT_OK(vh_writer_add(&writer, (vh_bytes){(const char *)body.data + done, size}));
    }
    vh_writer_free(&writer);
    ASSERT_OK(vh_outputs_commit(context, &outputs));
}

START_TEST(gzip_does_not_depend_on_the_pieces) {
    static const int64_t limits[] = {1000, 1 << 19, 1 << 20, 3 << 20, 7 << 20};
    uint64_t random = _i;
    vh_image *image =
        make_image(VH_UINT8, (int64_t[]){1024 + _i, 1024, 7, 1}, PERCOLATION, &random);
    const vh_bytes body = {image->data, vh_image_voxel_count(image)};
    write_in_pieces("whole.gz", body, body.size, NULL);
    for (size_t index = 0; index < 2 * VH_COUNT(limits); index++) {
        ASSERT_OK(vh_context_set_threads(context, 1 + index % 3));
        write_in_pieces("pieces.gz", body, limits[index / 2], index % 2 ? &random : NULL);
        size_t size;
        uint8_t *found = load_content("pieces.gz", 2 * body.size, &size);
        ck_assert_uint_eq(size, 4 + body.size);
        ck_assert(memcmp(found, "head", 4) == 0 && memcmp(found + 4, body.data, body.size) == 0);
        assert_same_bytes("pieces.gz", "whole.gz");
        free(found);
    }
    vh_image_free(image);
}
END_TEST

static const char *const saving = "save out1.nii threshold --lower 9 save out2.img.gz median";

static vh_status run_to_end(const char *path) {
    vh_chain *chain;
    vh_run *run;
    vh_status status =
        open_streaming(&(streaming){path, saving, SLAB_BYTES, 0, NULL}, &chain, &run);
    for (size_t index = 0; status == VH_OK && index < chain->length; index++)
        status = vh_run_step(run);
    vh_run_free(run);
    vh_chain_free(chain);
    return status;
}

static void assert_fails_as_reading_does(void) {
    vh_image *image;
    ck_assert_int_eq(vh_read(context, "in.nii.gz", NULL, &image), VH_ERROR_FILE);
    char *message = strdup(vh_context_error(context));
    vh_set_error(context, "none");
    ck_assert_int_eq(run_to_end("in.nii.gz"), VH_ERROR_FILE);
    ck_assert_str_eq(vh_context_error(context), message);
    ck_assert_uint_eq(count_entries(), 1);
    free(message);
}

START_TEST(damage_found_late_fails_the_run_and_leaves_nothing) {
    ASSERT_OK(vh_context_set_threads(context, 1 + _i));
    save_tissue("in.nii.gz", VH_INT16, 600);
    size_t size;
    uint8_t *bytes = load_bytes("in.nii.gz", &size);
    for (size_t from_end = 1; from_end < size; from_end += 1 + from_end / 2) {
        save_bytes("in.nii.gz", bytes, size - from_end);
        assert_fails_as_reading_does();
        bytes[size - from_end] ^= 0x55;
        save_bytes("in.nii.gz", bytes, size);
        assert_fails_as_reading_does();
        bytes[size - from_end] ^= 0x55;
    }
    free(bytes);
}
END_TEST

START_TEST(a_failed_write_names_its_file_and_leaves_nothing) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue(inputs[_i], VH_INT16, 600);
    struct rlimit normal;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &normal), 0);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, normal.rlim_max}), 0);
    const vh_status status = run_to_end(inputs[_i]);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &normal), 0);
    ASSERT_FAILS(status, VH_ERROR_FILE, "out1.nii: cannot be written");
    ck_assert_uint_eq(count_entries(), 1);
}
END_TEST

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count - 2;
}

typedef struct watcher {
    pthread_t caller;
    int calls_left;
    int most_threads;
} watcher;

static bool watch(void *user, const char *task, double done) {
    watcher *seen = user;
    ck_assert(pthread_equal(pthread_self(), seen->caller) && done >= 0 && done <= 1);
    seen->most_threads = (int)vh_max(seen->most_threads, count_threads());
    return seen->calls_left-- > 0;
}

START_TEST(cancelling_at_any_point_leaves_nothing) {
    ASSERT_OK(vh_context_set_threads(context, 3));
    save_tissue(inputs[_i], VH_INT16, 60);
    vh_status status = VH_ERROR_CANCELLED;
    int calls = 0;
    for (; status == VH_ERROR_CANCELLED; calls += 1 + calls / 20) {
        ck_assert_uint_eq(count_entries(), 1);
        watcher seen = {pthread_self(), calls, 0};
        vh_context_set_progress(context, watch, &seen);
        status = run_to_end(inputs[_i]);
    }
    ASSERT_OK(status);
    ck_assert_int_gt(calls, 20);
    ck_assert_uint_eq(count_entries(), 4);
}
END_TEST

START_TEST(one_thread_means_one) {
    ASSERT_OK(vh_context_set_threads(context, 1));
    save_tissue("in.nii.gz", VH_INT16, 600);
    const int before = count_threads();
    watcher seen = {pthread_self(), INT32_MAX, 0};
    vh_context_set_progress(context, watch, &seen);
    ASSERT_OK(run_to_end("in.nii.gz"));
    ck_assert_int_eq(seen.most_threads, before);
}
END_TEST

START_TEST(an_open_run_can_be_finished_in_a_forked_child) {
    ASSERT_OK(vh_context_set_threads(context, 2));
    save_tissue("in.nii.gz", VH_INT16, 200);
    vh_chain *chain;
    vh_run *run;
    const streaming how = {"in.nii.gz", "median save out.nii.gz binarize", SLAB_BYTES, 0, NULL};
    ASSERT_OK(open_streaming(&how, &chain, &run));
    const pid_t child = fork();
    if (child == 0) {
        while (vh_run_step(run) == VH_OK)
            continue;
        _exit(run->stages_done != run->length);
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    vh_image *saved;
    ASSERT_OK(vh_read(context, "out.nii.gz", NULL, &saved));
    vh_image_free(saved);
    vh_run_free(run);
    vh_chain_free(chain);
}
END_TEST

START_TEST(a_file_that_several_steps_name_is_read_once) {
    save_tissue("in.nii", VH_INT16, 3);
    save_tissue("mask.nii", VH_UINT8, 3);
    const char *steps = "mask mask.nii threshold --lower -999 and mask.nii or mask.nii or mask.nii";
    vh_chain *chain;
    vh_run *run;
    ASSERT_OK(open_streaming(&(streaming){"in.nii", steps, 0, 0, NULL}, &chain, &run));
    ASSERT_OK(vh_run_step(run));
    vh_image *mask;
    ASSERT_OK(vh_read(context, "mask.nii", NULL, &mask));
    ck_assert_int_eq(remove("mask.nii"), 0);
    for (int index = 1; index < 4; index++)
        ASSERT_OK(vh_run_step(run));
    for (int64_t at = 0; at < vh_image_voxel_count(mask); at++)
        ck_assert_int_eq(voxel_at(vh_run_image(run), at), voxel_at(mask, at) != 0);
    vh_image_free(mask);
    vh_run_free(run);
    vh_chain_free(chain);
}
END_TEST

START_TEST(wrong_arguments_are_refused) {
    vh_chain *chain = vh_chain_create();
    vh_run *run;
    ASSERT_FAILS(vh_run_open(context, NULL, "a", NULL, 0, &run), VH_ERROR_ARGUMENT, "chain");
    ASSERT_FAILS(vh_run_open(context, chain, NULL, NULL, 0, &run), VH_ERROR_ARGUMENT, "path");
    ASSERT_FAILS(vh_run_open(context, chain, "a", NULL, 1U << 31, &run), VH_ERROR_ARGUMENT,
                 "flags");
    ASSERT_FAILS(vh_run_open(context, chain, "a", NULL, 0, NULL), VH_ERROR_ARGUMENT, "place");
    ASSERT_FAILS(vh_run_open(context, chain, "a", NULL, 0, &run), VH_ERROR_FILE, "opened");
    vh_chain_free(chain);
}
END_TEST

int main(void) {
    TCase *tests = new_case("stream");
    tcase_add_checked_fixture(tests, enter_memory_folder, remove_folder);
    tcase_add_test(tests, any_chain_gives_what_the_whole_image_gives);
    tcase_add_test(tests, the_volume_may_end_anywhere_in_a_slab);
    tcase_add_loop_test(tests, slabs_end_where_they_would_be_wrong_or_slow, 0, VH_COUNT(heads));
    tcase_add_test(tests, recipes_skipped_saves_and_long_chains_see_the_same);
    tcase_add_loop_test(tests, one_volume_of_several_is_streamed_and_all_are_not, 0, 2);
    tcase_add_loop_test(tests, a_late_value_can_decide_a_scaled_type, 0, VH_COUNT(scalings));
    tcase_add_loop_test(tests, a_late_value_can_disprove_a_mask, 0, 2);
    tcase_add_loop_test(tests, gzip_does_not_depend_on_the_pieces, 0, 2);
    tcase_add_loop_test(tests, damage_found_late_fails_the_run_and_leaves_nothing, 0, 2);
    tcase_add_loop_test(tests, a_failed_write_names_its_file_and_leaves_nothing, 0, 2);
    tcase_add_loop_test(tests, cancelling_at_any_point_leaves_nothing, 0, 2);
    tcase_add_test(tests, one_thread_means_one);
    if (may_fork_threads("an_open_run_can_be_finished_in_a_forked_child"))
        tcase_add_test(tests, an_open_run_can_be_finished_in_a_forked_child);
    tcase_add_test(tests, a_file_that_several_steps_name_is_read_once);
    tcase_add_test(tests, wrong_arguments_are_refused);
    return run_case(tests);
}
