/* Pictures from C. tests/command/test_view*.py look closely at their pixels. */
#include "harness.h"

#include <dirent.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SIDE = 16, ABOVE_STRIP = 650 };

static char folder[] = "/tmp/voxhalo-view-XXXXXX";
static vh_image *image, *mask;

static vh_image *cube_with_spot(uint8_t value, int i, int j, int k) {
    vh_image *cube;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 3, (int64_t[]){SIDE, SIDE, SIDE}, VH_MEMORY_HOST,
                              &cube));
    uint8_t(*voxels)[SIDE][SIDE] = memset(vh_image_data(cube), 0, vh_image_voxel_count(cube));
    voxels[k][j][i] = value;
    return cube;
}

/* Gives the number of files that were there, hidden ones included. */
static int remove_files(void) {
    int count = 0;
    DIR *listing = opendir(".");
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += unlink(entry->d_name) == 0;
    closedir(listing);
    return count;
}

static void enter_folder(void) {
    memset(strrchr(folder, '-') + 1, 'X', 6);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    image = cube_with_spot(200, 3, 5, 7);
    mask = cube_with_spot(1, 3, 5, 7);
}

static void leave_folder(void) {
    vh_image_free(image);
    vh_image_free(mask);
    remove_files();
    ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
}

static int count_pixels(const char *path, const uint8_t colour[3]) {
    png_image png = {.version = PNG_IMAGE_VERSION};
    ck_assert(png_image_begin_read_from_file(&png, path));
    ck_assert_uint_eq(png.format, PNG_FORMAT_RGB);
    uint8_t(*pixels)[3] = calloc((size_t)png.width * png.height, 3);
    ck_assert(png_image_finish_read(&png, NULL, pixels, 0, NULL));
    int count = 0;
    for (size_t at = 0; at < (size_t)png.width * ABOVE_STRIP; at++)
        count += memcmp(pixels[at], colour, 3) == 0;
    free(pixels);
    return count;
}

static const uint8_t white[] = {255, 255, 255}, orange[] = {230, 159, 0};

/* A voxel is 32 pixels wide, in each of three slices, and its outline 2. */
enum { VOXEL_PIXELS = 3 * 32 * 32, OUTLINE_PIXELS = VOXEL_PIXELS - 3 * 28 * 28 };

START_TEST(the_report_says_what_is_shown) {
    ASSERT_OK(vh_view(context, image, NULL, "view.png"));
    ck_assert_double_eq(vh_context_result(context, "k"), SIDE / 2.0);
    ck_assert_double_eq(vh_context_result(context, "upper"), 200);
    ck_assert_int_eq(count_pixels("view.png", white), 0);

    vh_view_options options = VH_VIEW_OPTIONS;
    memcpy(options.at, (int64_t[]){3, 5, 7}, sizeof options.at);
    ASSERT_OK(vh_view(context, image, &options, "view.png"));
    ck_assert_int_eq(count_pixels("view.png", white), VOXEL_PIXELS);
    ck_assert_int_eq(remove_files(), 1);
}

START_TEST(a_mask_is_found_and_outlined_even_without_an_image) {
    vh_view_options options = VH_VIEW_OPTIONS;
    options.mask = mask;
    ASSERT_OK(vh_view(context, _i ? image : NULL, &options, "view.png"));
    ck_assert_double_eq(vh_context_result(context, "i"), 3);
    ck_assert_double_eq(vh_context_result(context, "j"), 5);
    ck_assert_double_eq(vh_context_result(context, "k"), 7);
    ck_assert_int_eq(count_pixels("view.png", orange), OUTLINE_PIXELS);
}

START_TEST(projections_show_a_voxel_wherever_it_is) {
    vh_view_options options = VH_VIEW_OPTIONS;
    options.project = 1;
    ASSERT_OK(vh_view(context, image, &options, "view.png"));
    ck_assert_int_eq(count_pixels("view.png", white), VOXEL_PIXELS);
    ck_assert_double_nan(vh_context_result(context, "i"));
    options.mask = mask;
    ASSERT_OK(vh_view(context, NULL, &options, "view.png"));
    ck_assert_int_eq(count_pixels("view.png", orange), OUTLINE_PIXELS);
    memset(options.at, 0, sizeof options.at);
    ASSERT_FAILS(vh_view(context, image, &options, "a.png"), VH_ERROR_ARGUMENT, "no `at`");
}

START_TEST(a_named_label_has_its_own_colour) {
    const vh_label_name name = {1, "liver", {10, 200, 30}, true};
    ASSERT_OK(vh_image_set_label_names(context, mask, &name, 1));
    vh_view_options options = VH_VIEW_OPTIONS;
    options.mask = mask;
    ASSERT_OK(vh_view(context, image, &options, "view.png"));
    ck_assert_int_eq(count_pixels("view.png", name.colour), OUTLINE_PIXELS);
}

START_TEST(wrong_requests_write_nothing) {
    const vh_view_options defaults = VH_VIEW_OPTIONS;
    vh_view_options options = defaults;
    ASSERT_FAILS(vh_view(context, NULL, NULL, "a.png"), VH_ERROR_ARGUMENT, "an image or a mask");
    ASSERT_FAILS(vh_view(context, image, NULL, NULL), VH_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(vh_view(context, image, NULL, "a.nii"), VH_ERROR_ARGUMENT, ".png");
    options.versus = mask;
    ASSERT_FAILS(vh_view(context, image, &options, "a.png"), VH_ERROR_ARGUMENT, "versus");
    options.mask = options.values = mask;
    ASSERT_FAILS(vh_view(context, image, &options, "a.png"), VH_ERROR_ARGUMENT, "not both");
    options = defaults;
    options.lower = 0;
    ASSERT_FAILS(vh_view(context, image, &options, "a.png"), VH_ERROR_ARGUMENT, "window");
    options = defaults;
    options.at[0] = 0;
    ASSERT_FAILS(vh_view(context, image, &options, "a.png"), VH_ERROR_DATA, "outside");
    options = defaults;
    options.volume = 1;
    ASSERT_FAILS(vh_view(context, image, &options, "a.png"), VH_ERROR_DATA, "no volume 1");
    ck_assert_int_eq(remove_files(), 0);
}

static vh_chain *chain_with_preview(void) {
    vh_chain *chain = vh_chain_create();
    const char *const words[] = {"threshold", "--lower", "100", "save", "mask.nii"};
    ASSERT_OK(vh_chain_append(context, chain, words, 5));
    ASSERT_OK(vh_chain_append_preview(context, chain, NULL, "preview.png"));
    return chain;
}

static bool count_down(void *calls_left, const char *task, double done) {
    return (*(int *)calls_left)-- > 0;
}

START_TEST(a_preview_appears_with_the_saved_files_or_not_at_all) {
    vh_chain *chain = chain_with_preview();
    vh_status status = VH_ERROR_CANCELLED;
    for (int calls = 0; status == VH_ERROR_CANCELLED; calls++) {
        ck_assert_int_eq(remove_files(), 0);
        int calls_left = calls;
        vh_context_set_progress(context, count_down, &calls_left);
        status = vh_chain_run(context, chain, image, NULL);
    }
    ASSERT_OK(status);
    ck_assert_int_eq(count_pixels("preview.png", orange), OUTLINE_PIXELS);
    ck_assert_int_eq(remove_files(), 2);
    vh_chain_free(chain);
}

START_TEST(a_chain_names_its_steps_and_may_skip_its_preview) {
    vh_chain *chain = chain_with_preview();
    ck_assert_ptr_eq(vh_chain_step(chain, 1), vh_step_named("save"));
    ck_assert_str_eq(vh_chain_step(chain, 2)->name, "preview");
    ck_assert_ptr_null(vh_chain_step(chain, 3));
    vh_run *run;
    ASSERT_OK(vh_run_start(context, chain, image, VH_RUN_SKIP_SAVES, &run));
    for (size_t index = 0; index < vh_chain_length(chain); index++)
        ASSERT_OK(vh_run_step(run));
    vh_run_free(run);
    vh_chain_free(chain);
    ck_assert_int_eq(remove_files(), 0);
}

START_TEST(a_preview_replaces_no_other_file_of_its_chain) {
    vh_chain *chain = chain_with_preview();
    vh_image *read;
    ASSERT_FAILS(vh_chain_append_preview(context, chain, NULL, "./preview.png"), VH_ERROR_ARGUMENT,
                 "already");
    ASSERT_FAILS(vh_chain_read(context, chain, "preview.png", NULL, &read), VH_ERROR_ARGUMENT,
                 "replace the input");
    ASSERT_FAILS(vh_chain_append(context, chain, (const char *[]){"save", "preview.png"}, 2),
                 VH_ERROR_ARGUMENT, "already");
    vh_chain_free(chain);
}

int main(void) {
    TCase *tests = new_case("view");
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_test(tests, the_report_says_what_is_shown);
    tcase_add_loop_test(tests, a_mask_is_found_and_outlined_even_without_an_image, 0, 2);
    tcase_add_test(tests, projections_show_a_voxel_wherever_it_is);
    tcase_add_test(tests, a_named_label_has_its_own_colour);
    tcase_add_test(tests, wrong_requests_write_nothing);
    tcase_add_test(tests, a_preview_appears_with_the_saved_files_or_not_at_all);
    tcase_add_test(tests, a_chain_names_its_steps_and_may_skip_its_preview);
    tcase_add_test(tests, a_preview_replaces_no_other_file_of_its_chain);
    return run_case(tests);
}
