/* Small files, cut or changed at every byte. */
#include "file_images.h"

#include <stdlib.h>

static const char *const fragile_names[] = {"a.nii", "a.nii.gz", "a.png"};

static uint8_t *fragile_file(const char *name, size_t *size) {
    vh_image *image = noise_image(VH_INT16, (int64_t[]){11, 9, 1, 1}, 999);
    const double oblique[] = {0.6, -0.8, 0, 1, 0.8, 0.6, 0, 2, 0, 0, 3, 3};
    ASSERT_OK(vh_image_set_affine(context, image, oblique));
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
    for (size_t trial = 0; trial < size * VH_COUNT(damages); trial += case_stride()) {
        const uint8_t original = bytes[trial % size];
        bytes[trial % size] = damages[trial / size];
        save_bytes(name, bytes, size);
        bytes[trial % size] = original;
        vh_image *found = NULL;
        const vh_status status = vh_read(context, name, NULL, &found);
        if (status == VH_OK) {
            ASSERT_OK(vh_write(context, found, "b.nii"));
            assert_file_holds("b.nii", found);
        } else {
            ASSERT_FAILS(status, VH_ERROR_FILE, name);
        }
        vh_image_free(found);
    }
    free(bytes);
}
END_TEST

int main(void) {
    TCase *tests = new_case("damaged files");
    tcase_add_checked_fixture(tests, enter_memory_folder, remove_folder);
    tcase_add_loop_test(tests, every_truncation_is_refused, 0, VH_COUNT(fragile_names));
    tcase_add_loop_test(tests, a_damaged_file_is_refused_or_can_be_written_again, 0,
                        VH_COUNT(fragile_names));
    return run_case(tests);
}
