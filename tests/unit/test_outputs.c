/* Outputs through the C API: the same on any threads, and whole or absent. */
#include "file_images.h"

#include "core/memory.h"
#include "io/files.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *const large_names[] = {"a.nii", "a.nii.gz", "a.hdr.gz", "out/{k}.png"};

static vh_image *large_image(void) {
    return noise_image(VH_UINT16, (int64_t[]){509, 401, 50, 1}, 300);
}

START_TEST(gzip_does_not_depend_on_threads) {
    vh_image *image = _i ? noise_image(VH_INT32, (int64_t[]){512, 512, 9, 1}, 0) : large_image();
    ASSERT_OK(vh_write(context, image, "first.nii.gz"));
    for (int threads = 1; threads <= 40; threads = 3 * threads + 1) {
        ASSERT_OK(vh_context_set_threads(context, threads));
        ASSERT_OK(vh_write(context, image, "a.nii.gz"));
        assert_file_holds("a.nii.gz", image);
        assert_same_bytes("a.nii.gz", "first.nii.gz");
    }
    vh_image_free(image);
}
END_TEST

START_TEST(gzip_does_not_depend_on_what_the_pool_held) {
    vh_image *image = noise_image(VH_UINT8, (int64_t[]){500, 500, 1, 1}, 3);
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
    assert_same_bytes("stale.nii.gz", "fresh.nii.gz");
    vh_image_free(image);
}
END_TEST

START_TEST(bad_outputs_are_refused_before_writing) {
    vh_image *image = small_noise(9);
    ck_assert_int_eq(mkdir("taken.nii", 0700), 0);
    ck_assert_int_eq(mkfifo("pipe.nii", 0600), 0);
    ck_assert_int_eq(symlink("loop.nii", "loop.nii"), 0);
    ASSERT_FAILS(vh_check_output(context, "a.jpg", NULL), VH_ERROR_ARGUMENT, "a.jpg: ");
    ASSERT_FAILS(vh_check_output(context, "{k}.nii", NULL), VH_ERROR_ARGUMENT, "drop {k}");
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
    vh_image *image = small_noise(9);
    const mode_t old_mask = umask(027);
    ck_assert_int_eq(mkdir("sub", 0700), 0);
    ck_assert_int_eq(symlink("../real.nii", "sub/link.nii"), 0);
    ASSERT_OK(vh_write(context, image, "sub/link.nii"));
    ck_assert_uint_eq(facts_of("real.nii").st_mode & ACCESSPERMS, 0640);
    ck_assert_int_eq(chmod("real.nii", 0664), 0);
    ASSERT_OK(vh_write(context, image, "sub/link.nii"));
    ck_assert_uint_eq(facts_of("real.nii").st_mode & ACCESSPERMS, 0664);
    ck_assert(S_ISLNK(facts_of("sub/link.nii").st_mode));
    assert_file_holds("real.nii", image);
    umask(old_mask);
    vh_image_free(image);
}
END_TEST

START_TEST(outputs_appear_together_or_not_at_all) {
    vh_image *before = small_noise(9);
    vh_image *after = small_noise(99);
    ASSERT_OK(vh_write(context, before, "a.nii"));
    enum { DISCARD, FAIL_LAST_RENAME, COMMIT };
    for (int ending = DISCARD; ending <= COMMIT; ending++) {
        assert_file_holds("a.nii", before);
        ck_assert_uint_eq(count_entries(), 1);
        vh_outputs outputs = {0};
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
        ck_assert_uint_eq(outputs.count, 0);
    }
    assert_file_holds("a.nii", after);
    ck_assert_uint_eq(count_entries(), 3);
    vh_image_free(after);
    vh_image_free(before);
}
END_TEST

START_TEST(writers_in_one_process_keep_each_others_files) {
    vh_image *first = small_noise(9), *second = small_noise(99);
    vh_outputs slow = {0};
    ASSERT_OK(vh_outputs_add(context, &slow, first, "a.hdr"));
    ASSERT_OK(vh_write(context, second, "a.img"));
    assert_file_holds("a.hdr", second);
    ASSERT_OK(vh_outputs_commit(context, &slow));
    assert_file_holds("a.hdr", first);
    ck_assert_uint_eq(count_entries(), 2);
    vh_image_free(second);
    vh_image_free(first);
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

int main(void) {
    TCase *tests = new_case("outputs");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, gzip_does_not_depend_on_threads, 0, 2);
    tcase_add_test(tests, gzip_does_not_depend_on_what_the_pool_held);
    tcase_add_test(tests, bad_outputs_are_refused_before_writing);
    tcase_add_test(tests, modes_and_links_survive);
    tcase_add_test(tests, outputs_appear_together_or_not_at_all);
    tcase_add_test(tests, writers_in_one_process_keep_each_others_files);
    tcase_add_loop_test(tests, a_failed_write_leaves_nothing, 0, VH_COUNT(large_names));
    tcase_add_loop_test(tests, cancelling_at_any_point_leaves_nothing, 0, VH_COUNT(large_names));
    return run_case(tests);
}
