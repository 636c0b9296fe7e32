/* Files through the C API. tests/command/test_files*.py compare the formats with other readers. */
#include "folder.h"

#include "core/image.h"
#include "core/memory.h"
#include "core/voxel.h"
#include "io/files.h"
#include "util/names.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TYPES = 5 };

static const char *const nifti_names[] = {"a.nii", "a.nii.gz", "a.hdr", "a.img.gz", "A.HDR.GZ"};
static const char *const large_names[] = {"a.nii", "a.nii.gz", "a.hdr.gz", "out/{k}.png"};

/* Whole numbers below `bound`, or any bits at all if that is 0. */
static vh_image *noise(vh_type type, const int64_t size[4], uint32_t bound) {
    vh_image *image;
    ASSERT_OK(vh_image_create(context, type, 4, size, VH_MEMORY_HOST, &image));
    uint64_t state = bound + size[0];
    for (size_t at = 0; bound == 0 && at < vh_image_bytes(image); at++)
        ((uint8_t *)image->data)[at] = (uint8_t)random_below(&state, 256);
    for (int64_t at = 0; bound > 0 && at < vh_image_count(image); at++)
        VH_FOR_TYPE(type, T, ((T *)image->data)[at] = (T)random_below(&state, bound));
    return image;
}

static vh_image *small_image(uint32_t bound) {
    return noise(VH_INT16, (int64_t[]){7, 5, 3, 1}, bound);
}

static vh_image *large_image(void) {
    return noise(VH_UINT16, (int64_t[]){509, 401, 50, 1}, 300);
}

static vh_image *read_back(const char *path) {
    vh_image *image;
    ASSERT_OK(vh_read(context, path, NULL, &image));
    return image;
}

static void assert_holds(const char *path, const vh_image *expected) {
    vh_image *found = read_back(path);
    ck_assert_int_eq(found->type, expected->type);
    ck_assert_mem_eq(found->size, expected->size, sizeof found->size);
    ck_assert(memcmp(found->data, expected->data, vh_image_bytes(found)) == 0);
    vh_image_free(found);
}

START_TEST(nifti_keeps_every_bit) {
    const char *name = nifti_names[_i / TYPES];
    vh_image *image = noise(_i % TYPES, (int64_t[]){13, 7, 5, 3}, 0);
    ASSERT_OK(vh_write(context, image, name));
    assert_holds(name, image);
    ck_assert_uint_eq(count_entries(), strstr(name, ".nii") ? 1 : 2);
    ck_assert_str_eq(notes, "");
    vh_image_free(image);
}
END_TEST

START_TEST(png_slices_keep_their_values_and_order) {
    const vh_type type = _i;
    vh_image *image = noise(type, (int64_t[]){9, 4, 70, 1}, type == VH_UINT8 ? 256 : 32768);
    ASSERT_OK(vh_write(context, image, "out/{k}.png"));
    vh_image *found = read_back("out");
    ck_assert_int_eq(found->type, type == VH_UINT8 ? VH_UINT8 : VH_UINT16);
    ck_assert_mem_eq(found->size, image->size, sizeof image->size);
    for (int64_t at = 0; at < vh_image_count(image); at++) {
        const int64_t index[] = {at % 9, at / 9 % 4, at / 36, 0};
        double written, read;
        ASSERT_OK(vh_image_value(context, image, index, &written));
        ASSERT_OK(vh_image_value(context, found, index, &read));
        ck_assert_double_eq(read, written);
    }
    vh_image_free(found);
    vh_image_free(image);
}
END_TEST

START_TEST(names_sort_naturally) {
    const char *const names[] = {"0", "02", "2", "9", "010", "11", "a", "a1b2", "a1b10", "a2", "b"};
    for (size_t a = 0; a < VH_COUNT(names); a++) {
        for (size_t b = 0; b < VH_COUNT(names); b++) {
            const int order = vh_natural_order(names[a], names[b]);
            ck_assert_msg((order < 0) == (a < b) && (order > 0) == (a > b), "%s, %s", names[a],
                          names[b]);
        }
    }
}
END_TEST

START_TEST(gzip_does_not_depend_on_threads) {
    vh_image *image = _i ? noise(VH_INT32, (int64_t[]){512, 512, 9, 1}, 0) : large_image();
    off_t first_size = 0;
    for (int threads = 1; threads <= 40; threads = 3 * threads + 1) {
        ASSERT_OK(vh_context_set_threads(context, threads));
        ASSERT_OK(vh_write(context, image, "a.nii.gz"));
        assert_holds("a.nii.gz", image);
        const off_t size = facts_of("a.nii.gz").st_size;
        first_size = first_size ? first_size : size;
        ck_assert_int_le(llabs(size - first_size), GZIP_PLAY_BYTES);
    }
    vh_image_free(image);
}
END_TEST

START_TEST(gzip_does_not_depend_on_what_the_pool_held) {
    vh_image *image = noise(VH_UINT8, (int64_t[]){500, 500, 1, 1}, 3);
    ASSERT_OK(vh_context_set_threads(context, 1));
    ASSERT_OK(vh_write(context, image, "fresh.nii.gz"));
    for (size_t count = 1 << 17; count < 1 << 22; count += count / 5) {
        uint16_t *stale;
        ASSERT_OK(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *stale, &stale));
        for (size_t at = 0; at < count; at++)
            stale[at] = 3;
    }
    vh_scratch_release(context, NULL);
    ASSERT_OK(vh_write(context, image, "stale.nii.gz"));
    ck_assert_int_le(llabs(facts_of("stale.nii.gz").st_size - facts_of("fresh.nii.gz").st_size),
                     GZIP_PLAY_BYTES);
    vh_image_free(image);
}
END_TEST

static const struct {
    double affine[12];
    const char *format;
    bool has_qform;
} placements[] = {
    {{-0.7, 0, 0, 90.3, 0, 0.7, 0, -126.1, 0, 0, 2.5, -72}, "NIfTI-1", true},
    {{0.6, -0.8, 0, 1, 0.8, 0.6, 0, 2, 0, 0, 3, 3}, "NIfTI-1", true},
    {{1, 0, 0, 0, 0, 1, 0.4, 0, 0, 0, 2, 0}, "NIfTI-1", false},         /* sheared */
    {{0.001, 0, 0, 1234.5678, 0, 1, 0, 0, 0, 0, 1, 0}, "NIfTI-2", true} /* too fine for float32 */
};

START_TEST(an_affine_comes_back) {
    vh_image *image = small_image(100);
    ASSERT_OK(vh_image_set_affine(context, image, placements[_i].affine));
    ASSERT_OK(vh_write(context, image, "a.nii"));
    vh_image *found = read_back("a.nii");
    double affine[12];
    ck_assert(vh_image_affine(found, affine));
    for (int at = 0; at < 12; at++)
        ck_assert_double_eq_tol(affine[at], placements[_i].affine[at], 1e-5);
    ck_assert_ptr_nonnull(strstr(vh_image_source(found), placements[_i].format));
    ck_assert(!found->geometry.forms_differ && !found->geometry.scale_differs);

    size_t size;
    uint8_t *bytes = load_bytes("a.nii", &size);
    const size_t qform_code_at = strstr(placements[_i].format, "2") ? 344 : 252;
    ck_assert_int_eq(bytes[qform_code_at], placements[_i].has_qform);
    free(bytes);
    vh_image_free(found);
    vh_image_free(image);
}
END_TEST

START_TEST(a_bare_array_has_spacing_but_no_place) {
    vh_image *image = noise(VH_UINT8, (int64_t[]){40000, 2, 1, 1}, 9);
    const double spacing[] = {0.1, 2, 3};
    ASSERT_OK(vh_image_set_spacing(context, image, spacing));
    ASSERT_OK(vh_write(context, image, "a.nii.gz"));
    vh_image *found = read_back("a.nii.gz");
    ck_assert_str_eq(vh_image_source(image), "");
    ck_assert_str_eq(vh_image_source(found), "NIfTI-2, gzip, uint8");
    ck_assert(!found->geometry.placed);
    for (int axis = 0; axis < 3; axis++)
        ck_assert_double_eq(found->geometry.spacing[axis], spacing[axis]);
    vh_image_free(found);
    vh_image_free(image);
}
END_TEST

START_TEST(a_header_serves_any_number_of_volumes) {
    vh_image *series = noise(VH_INT16, (int64_t[]){7, 5, 3, 4}, 50);
    vh_image *single = small_image(60);
    vh_image *from = _i ? series : single;
    vh_image *to = _i ? single : series;
    ASSERT_OK(vh_write(context, from, "a.nii"));
    vh_image *source = read_back("a.nii");
    ASSERT_OK(vh_image_copy_geometry(context, to, source));
    ASSERT_OK(vh_write(context, to, "b.nii"));
    assert_holds("b.nii", to);
    vh_image_free(source);
    vh_image_free(single);
    vh_image_free(series);
}
END_TEST

START_TEST(options_choose_a_volume_and_a_spacing) {
    vh_image *series = noise(VH_INT16, (int64_t[]){7, 5, 3, 4}, 0);
    ASSERT_OK(vh_write(context, series, nifti_names[_i]));
    vh_read_options options = VH_READ_OPTIONS;
    options.volume = 2;
    options.spacing[1] = 4;
    vh_image *grid, *found;
    ASSERT_OK(vh_read_grid(context, nifti_names[_i], &options, &grid));
    ck_assert_str_eq(notes, "");
    ASSERT_OK(vh_read(context, nifti_names[_i], &options, &found));
    ck_assert_ptr_nonnull(strstr(notes, "outputs keep the file's header"));
    ck_assert_ptr_null(grid->data);
    ck_assert_mem_eq(grid->size, found->size, sizeof grid->size);
    ck_assert_int_eq(found->size[3], 1);
    ck_assert_mem_eq(found->data, (int16_t *)series->data + 2 * 105, 105 * sizeof(int16_t));
    ck_assert(found->geometry.spacing[0] == 1 && found->geometry.spacing[1] == 4);

    vh_image *none = NULL;
    options.volume = 4;
    ASSERT_FAILS(vh_read(context, nifti_names[_i], &options, &none), VH_ERROR_DATA, "no volume 4");
    options.volume = -2;
    ASSERT_FAILS(vh_read(context, nifti_names[_i], &options, &none), VH_ERROR_ARGUMENT, "from 0");
    options.volume = 0;
    options.spacing[2] = NAN;
    ASSERT_FAILS(vh_read(context, nifti_names[_i], &options, &none), VH_ERROR_ARGUMENT, "spacing");
    ck_assert_ptr_null(none);
    vh_image_free(found);
    vh_image_free(grid);
    vh_image_free(series);
}
END_TEST

START_TEST(content_is_recognised_only_where_true) {
    const struct {
        vh_type type;
        uint32_t bound;
        vh_content written, read;
    } cases[] = {{VH_UINT8, 2, VH_CONTENT_MASK, VH_CONTENT_MASK},
                 {VH_UINT8, 3, VH_CONTENT_MASK, VH_CONTENT_VALUES},
                 {VH_UINT8, 2, VH_CONTENT_VALUES, VH_CONTENT_VALUES},
                 {VH_INT32, 70000, VH_CONTENT_LABELS, VH_CONTENT_LABELS},
                 {VH_FLOAT32, 5, VH_CONTENT_LABELS, VH_CONTENT_VALUES}};
    for (size_t at = 0; at < VH_COUNT(cases); at++) {
        vh_image *image = noise(cases[at].type, (int64_t[]){9, 9, 2, 1}, cases[at].bound);
        vh_image_set_content(image, cases[at].written);
        ASSERT_OK(vh_write(context, image, "a.nii"));
        vh_image *found = read_back("a.nii");
        ck_assert_int_eq(vh_image_content(found), cases[at].read);
        vh_image_free(found);
        vh_image_free(image);
    }
}
END_TEST

START_TEST(bad_outputs_are_refused_before_writing) {
    vh_image *image = small_image(9);
    ck_assert_int_eq(mkdir("taken.nii", 0700), 0);
    ck_assert_int_eq(mkfifo("pipe.nii", 0600), 0);
    ck_assert_int_eq(symlink("loop.nii", "loop.nii"), 0);
    ASSERT_FAILS(vh_check_output(context, "a.jpg", NULL), VH_ERROR_ARGUMENT, "a.jpg: ");
    ASSERT_FAILS(vh_check_output(context, "{k}.nii", NULL), VH_ERROR_ARGUMENT, "only PNG");
    ASSERT_FAILS(vh_check_output(context, "{k}/a.png", NULL), VH_ERROR_ARGUMENT, "folder's");
    ASSERT_FAILS(vh_check_output(context, "no/a.nii", NULL), VH_ERROR_FILE, "does not exist");
    ASSERT_FAILS(vh_check_output(context, "no/no/{k}.png", NULL), VH_ERROR_FILE, "does not exist");
    ASSERT_FAILS(vh_check_output(context, "taken.nii", NULL), VH_ERROR_FILE, "is a folder");
    ASSERT_FAILS(vh_check_output(context, "pipe.nii", NULL), VH_ERROR_FILE, "not a regular file");
    ASSERT_FAILS(vh_check_output(context, "loop.nii", NULL), VH_ERROR_FILE, "symbolic links");
    ASSERT_FAILS(vh_check_output(context, "a.png", image), VH_ERROR_DATA, "{k}");
    ASSERT_OK(vh_check_output(context, "new/{k}.png", image));
    ck_assert_uint_eq(count_entries(), 3);
    vh_image_free(image);
}
END_TEST

START_TEST(modes_and_links_survive) {
    vh_image *image = small_image(9);
    const mode_t old_mask = umask(027);
    ck_assert_int_eq(mkdir("sub", 0700), 0);
    ck_assert_int_eq(symlink("../real.nii", "sub/link.nii"), 0);
    ASSERT_OK(vh_write(context, image, "sub/link.nii"));
    ck_assert_uint_eq(facts_of("real.nii").st_mode & ACCESSPERMS, 0640);
    ck_assert_int_eq(chmod("real.nii", 0664), 0);
    ASSERT_OK(vh_write(context, image, "sub/link.nii"));
    ck_assert_uint_eq(facts_of("real.nii").st_mode & ACCESSPERMS, 0664);
    ck_assert(S_ISLNK(facts_of("sub/link.nii").st_mode));
    assert_holds("real.nii", image);
    umask(old_mask);
    vh_image_free(image);
}
END_TEST

START_TEST(outputs_appear_together_or_not_at_all) {
    vh_image *before = small_image(9);
    vh_image *after = small_image(99);
    ASSERT_OK(vh_write(context, before, "a.nii"));
    enum { DISCARD, FAIL_LAST_RENAME, COMMIT };
    for (int ending = DISCARD; ending <= COMMIT; ending++) {
        assert_holds("a.nii", before);
        ck_assert_uint_eq(count_entries(), 1);
        vh_outputs outputs = {0};
        ASSERT_OK(vh_outputs_add(context, &outputs, before, "a.nii"));
        ASSERT_OK(vh_outputs_add(context, &outputs, after, "a.nii"));
        ASSERT_OK(vh_outputs_add(context, &outputs, after, "out/{k}.png"));
        ASSERT_OK(vh_outputs_add(context, &outputs, after, "b.nii"));
        ck_assert_int_ne(access("b.nii", F_OK), 0);
        if (ending == DISCARD) {
            vh_outputs_discard(&outputs);
        } else if (ending == FAIL_LAST_RENAME) {
            ck_assert_int_eq(mkdir("b.nii", 0700), 0);
            ASSERT_FAILS(vh_outputs_commit(context, &outputs), VH_ERROR_FILE, "b.nii: ");
            ck_assert_int_eq(rmdir("b.nii"), 0);
        } else {
            ASSERT_OK(vh_outputs_commit(context, &outputs));
        }
        ck_assert_ptr_null(outputs.newest);
    }
    assert_holds("a.nii", after);
    ck_assert_uint_eq(count_entries(), 3);
    vh_image_free(after);
    vh_image_free(before);
}
END_TEST

START_TEST(a_failed_write_leaves_nothing) {
    vh_image *image = large_image();
    struct rlimit normal;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &normal), 0);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, normal.rlim_max}), 0);
    const vh_status status = vh_write(context, image, large_names[_i]);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &normal), 0);
    ASSERT_FAILS(status, VH_ERROR_FILE, "free some space");
    ck_assert_uint_eq(count_entries(), 0);
    vh_image_free(image);
}
END_TEST

typedef struct countdown {
    const char *task;
    int calls_left;
} countdown;

static bool count_down(void *user, const char *task, double done) {
    countdown *state = user;
    ck_assert_str_eq(task, state->task);
    ck_assert(done >= 0 && done <= 1);
    return state->calls_left-- > 0;
}

START_TEST(cancelling_at_any_point_leaves_nothing) {
    vh_image *image = large_image();
    ASSERT_OK(vh_context_set_threads(context, 1));
    countdown state;
    vh_context_set_progress(context, count_down, &state);
    vh_status status = VH_ERROR_CANCELLED;
    int calls;
    for (calls = 0; status == VH_ERROR_CANCELLED; calls = 2 * calls + 1) {
        ck_assert_uint_eq(count_entries(), 0);
        state = (countdown){"write", calls};
        status = vh_write(context, image, large_names[_i]);
    }
    ASSERT_OK(status);
    ck_assert_int_gt(calls, 3);

    const char *name = strstr(large_names[_i], "{k}") ? "out" : large_names[_i];
    vh_image *found = NULL;
    for (calls = 0; !found; calls = 2 * calls + 1) {
        state = (countdown){"read", calls};
        status = vh_read(context, name, NULL, &found);
        ck_assert_int_eq(status, found ? VH_OK : VH_ERROR_CANCELLED);
    }
    ck_assert_int_gt(calls, 3);
    ck_assert(memcmp(found->data, image->data, vh_image_bytes(image)) == 0);
    vh_image_free(found);
    vh_image_free(image);
}
END_TEST

static const char *const fragile_names[] = {"a.nii", "a.nii.gz", "a.png"};

static uint8_t *fragile_file(const char *name, size_t *size) {
    vh_image *image = noise(VH_INT16, (int64_t[]){11, 9, 1, 1}, 999);
    ASSERT_OK(vh_image_set_affine(context, image, placements[1].affine));
    ASSERT_OK(vh_write(context, image, name));
    vh_image_free(image);
    return load_bytes(name, size);
}

START_TEST(every_truncation_is_refused) {
    const char *name = fragile_names[_i];
    size_t size;
    uint8_t *bytes = fragile_file(name, &size);
    for (size_t length = 0; length < size; length++) {
        save_bytes(name, bytes, length);
        vh_image *found = NULL;
        ASSERT_FAILS(vh_read(context, name, NULL, &found), VH_ERROR_FILE,
                     length < 8 ? name : "truncated");
        ck_assert_ptr_null(found);
    }
    free(bytes);
}
END_TEST

START_TEST(a_damaged_file_is_refused_or_can_be_written_again) {
    const char *name = fragile_names[_i];
    size_t size;
    uint8_t *bytes = fragile_file(name, &size);
    const uint8_t damages[] = {0, 1, 0x7f, 0x80, 0xff};
    for (size_t trial = 0; trial < size * VH_COUNT(damages); trial++) {
        const uint8_t original = bytes[trial % size];
        bytes[trial % size] = damages[trial / size];
        save_bytes(name, bytes, size);
        bytes[trial % size] = original;
        vh_image *found = NULL;
        const vh_status status = vh_read(context, name, NULL, &found);
        if (status == VH_OK) {
            ASSERT_OK(vh_write(context, found, "b.nii"));
            assert_holds("b.nii", found);
        } else {
            ASSERT_FAILS(status, VH_ERROR_FILE, name);
        }
        vh_image_free(found);
    }
    free(bytes);
}
END_TEST

int main(void) {
    TCase *tests = new_case("files");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, nifti_keeps_every_bit, 0, (TYPES * VH_COUNT(nifti_names)));
    tcase_add_loop_test(tests, png_slices_keep_their_values_and_order, 0, TYPES);
    tcase_add_test(tests, names_sort_naturally);
    tcase_add_loop_test(tests, gzip_does_not_depend_on_threads, 0, 2);
    tcase_add_test(tests, gzip_does_not_depend_on_what_the_pool_held);
    tcase_add_loop_test(tests, an_affine_comes_back, 0, VH_COUNT(placements));
    tcase_add_test(tests, a_bare_array_has_spacing_but_no_place);
    tcase_add_loop_test(tests, a_header_serves_any_number_of_volumes, 0, 2);
    tcase_add_loop_test(tests, options_choose_a_volume_and_a_spacing, 0, VH_COUNT(nifti_names));
    tcase_add_test(tests, content_is_recognised_only_where_true);
    tcase_add_test(tests, bad_outputs_are_refused_before_writing);
    tcase_add_test(tests, modes_and_links_survive);
    tcase_add_test(tests, outputs_appear_together_or_not_at_all);
    tcase_add_loop_test(tests, a_failed_write_leaves_nothing, 0, VH_COUNT(large_names));
    tcase_add_loop_test(tests, cancelling_at_any_point_leaves_nothing, 0, VH_COUNT(large_names));
    tcase_add_loop_test(tests, every_truncation_is_refused, 0, VH_COUNT(fragile_names));
    tcase_add_loop_test(tests, a_damaged_file_is_refused_or_can_be_written_again, 0,
                        VH_COUNT(fragile_names));
    return run_case(tests);
}
