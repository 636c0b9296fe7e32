/* Label names through the C API. */
#include "file_images.h"
#include "voxhalo/forecast.h"

static const vh_label_name organs[] = {{5, "liver", {200, 100, 0}, true},
                                       {1, "spleen", {0}, false}};

static vh_image *named_image(void) {
    vh_image *image;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 1, (int64_t[]){4}, VH_MEMORY_HOST, &image));
    memcpy(vh_image_data(image), (uint8_t[]){0, 1, 5, 0}, 4);
    ASSERT_OK(vh_image_set_label_names(context, image, organs, VH_COUNT(organs)));
    return image;
}

static void assert_organs(const vh_image *image) {
    ck_assert_str_eq(vh_image_label_name_at(image, 0)->name, "spleen");
    ck_assert(!vh_image_label_name_at(image, 0)->has_colour);
    const vh_label_name *liver = vh_image_label_name(image, 5);
    ck_assert_ptr_eq(liver, vh_image_label_name_at(image, 1));
    ck_assert_str_eq(liver->name, "liver");
    ck_assert_mem_eq(liver->colour, organs[0].colour, sizeof liver->colour);
    ck_assert_ptr_null(vh_image_label_name_at(image, 2));
    ck_assert_ptr_null(vh_image_label_name(image, 2));
}

static const struct {
    vh_label_name entry;
    const char *cause;
} wrong_names[] = {
    {{.label = 0, .name = "background"}, "count from 1"},
    {{.label = 7, .name = "again"}, "label 7 is named twice"},
    {{.label = 2, .name = NULL}, "label 2 is empty"},
    {{.label = 2, .name = "two\nlines"}, "control character"},
    {{.label = 2, .name = "\xC2\x9B"}, "control character"},
    {{.label = 2, .name = "cut \xE8\x82"}, "not UTF-8"},
    {{.label = 2, .name = "overlong \xC0\xAF"}, "not UTF-8"},
    {{.label = 2, .name = "surrogate \xED\xA0\x80"}, "not UTF-8"},
};

START_TEST(a_wrong_name_is_refused_and_changes_nothing) {
    vh_image *image = named_image();
    const vh_label_name names[] = {{.label = 7, .name = "seven"}, wrong_names[_i].entry};
    ASSERT_FAILS(vh_image_set_label_names(context, image, names, 2), VH_ERROR_ARGUMENT,
                 wrong_names[_i].cause);
    ASSERT_FAILS(vh_image_read_label_names(context, image, "none"), VH_ERROR_FILE, "none");
    assert_organs(image);
    vh_image_free(image);
}
END_TEST

START_TEST(an_image_can_be_given_its_own_names) {
    vh_image *image = named_image();
    vh_image_copy_label_names(image, image);
    assert_organs(image);
    ASSERT_OK(vh_image_set_label_names(context, image, vh_image_label_name(image, 5), 1));
    ck_assert_str_eq(vh_image_label_name_at(image, 0)->name, "liver");
    vh_image_free(image);
}
END_TEST

START_TEST(an_output_that_is_used_again_has_only_the_new_names) {
    vh_image *image = named_image(), *out = NULL;
    ASSERT_OK(vh_image_copy(context, image, VH_MEMORY_HOST, &out));
    assert_organs(out);
    ASSERT_OK(vh_median(context, image, NULL, &out));
    ck_assert_ptr_null(vh_image_label_name_at(out, 0));
    vh_pad_options same_size = VH_PAD_OPTIONS;
    same_size.like = image;
    ASSERT_OK(vh_pad(context, image, &same_size, &out));
    vh_image_free(image);
    assert_organs(out);
    vh_image_free(out);
}
END_TEST

START_TEST(metadata_brings_names_and_the_setter_takes_them_away) {
    vh_image *image = named_image();
    ASSERT_OK(vh_write(context, image, "a.nii"));
    vh_image *read = read_back("a.nii");
    assert_organs(read);
    size_t bytes;
    const void *metadata = vh_image_metadata(read, &bytes);
    ASSERT_OK(vh_image_set_label_names(context, image, NULL, 0));
    ASSERT_OK(vh_image_set_metadata(context, image, metadata, bytes));
    assert_organs(image);
    ASSERT_OK(vh_image_set_label_names(context, image, NULL, 0));
    ASSERT_OK(vh_write(context, image, "b.nii"));
    ck_assert_int_eq(facts_of("b.nii").st_size, 352 + 4);
    vh_image_free(read);
    vh_image_free(image);
}
END_TEST

START_TEST(a_chain_names_what_it_reads_but_not_what_it_is_given) {
    vh_image *image = named_image(), *read, *result = NULL;
    ASSERT_OK(vh_write(context, image, "a.nii"));
    save_bytes("t.txt", (const uint8_t *)"5 hepar", strlen("5 hepar"));
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_read_label_names(context, chain, "t.txt"));
    ASSERT_OK(vh_chain_append_text(context, chain, "mask a.nii"));
    ck_assert_str_eq(vh_chain_needed_file(chain, 1), "t.txt");
    ck_assert_ptr_null(vh_chain_needed_file(chain, 2));
    ASSERT_OK(vh_chain_read(context, chain, "a.nii", NULL, &read));
    ASSERT_OK(vh_chain_run(context, chain, image, &result));
    vh_chain_free(chain);
    ck_assert_str_eq(vh_image_label_name_at(read, 0)->name, "hepar");
    assert_organs(result);
    vh_image_free(read);
    vh_image_free(result);
    vh_image_free(image);
}
END_TEST

START_TEST(a_chain_tells_its_label_maps_from_its_scans) {
    vh_image *labels = named_image(), *scan = named_image();
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_add_image(context, chain, "labels", labels));
    ASSERT_OK(vh_chain_add_image(context, chain, "scan", scan));
    ASSERT_OK(vh_chain_append_text(context, chain, "use labels stats --image @scan"));
    ck_assert(vh_chain_takes_label_map(chain, labels));
    ck_assert(!vh_chain_takes_label_map(chain, scan));
    ck_assert(!vh_chain_takes_label_map(chain, NULL));
    vh_chain_free(chain);
    vh_image_free(labels);
    vh_image_free(scan);
}
END_TEST

START_TEST(an_extension_is_written_only_where_it_fits) {
    vh_image *image = named_image();
    char content[2048] = "";
    const size_t size = vh_image_label_extension(image, NULL, 0);
    ck_assert(size % 16 == 8 && size < sizeof content);
    ck_assert_uint_eq(vh_image_label_extension(image, content, size - 1), size);
    ck_assert_str_eq(content, "");
    ck_assert_uint_eq(vh_image_label_extension(image, content, size), size);
    ck_assert_uint_eq(strlen(content), size);
    vh_image_free(image);
}
END_TEST

int main(void) {
    TCase *tests = new_case("label names");
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, a_wrong_name_is_refused_and_changes_nothing, 0,
                        VH_COUNT(wrong_names));
    tcase_add_test(tests, an_image_can_be_given_its_own_names);
    tcase_add_test(tests, an_output_that_is_used_again_has_only_the_new_names);
    tcase_add_test(tests, metadata_brings_names_and_the_setter_takes_them_away);
    tcase_add_test(tests, a_chain_names_what_it_reads_but_not_what_it_is_given);
    tcase_add_test(tests, a_chain_tells_its_label_maps_from_its_scans);
    tcase_add_test(tests, an_extension_is_written_only_where_it_fits);
    return run_case(tests);
}
