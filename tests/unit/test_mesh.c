/* vh_mesh: its bytes, its limits, and the calls that tell the files of a series. */
#include "core/memory.h"
#include "crcs.h"
#include "folder.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct pinned_file {
    const char *output, *file;
    int32_t smooth;
    uint32_t crc; /* of the file, and then of the results */
} pinned_file;

/* If one of these changes, so do users' files. */
static const pinned_file pinned[] = {{"a.stl", "a.stl", 0, 1051775960},
                                     {"a.ply", "a.ply", 0, 1835655952},
                                     {"a.stl", "a.stl", 10, 2085184152},
                                     {"{label}.ply", "7.ply", 3, 1382534946}};

/* Noisy blocks on a mirrored, oblique and sheared grid. They fill several spans and pieces. */
static vh_image *make_blocks(bool as_labels) {
    const int64_t size[3] = {70, 40, 30};
    const double affine[12] = {-0.7, 0.1, 0, 31.3, 0.2, 0.9, -0.4, -90, 0, 0.1, 2.5, 700.1};
    vh_image *image;
    ASSERT_OK(vh_image_create(context, VH_UINT8, 3, size, VH_MEMORY_HOST, &image));
    ASSERT_OK(vh_image_set_affine(context, image, affine));
    uint8_t *voxels = vh_image_data(image);
    uint64_t random = 1;
    for (int64_t at = 0; at < vh_image_voxel_count(image); at++) {
        const int64_t block = at % size[0] / 5 + at / size[0] % size[1] / 6 + at / 9000;
        const bool is_set = (block % 2 == 0) != (random_below(&random, 12) == 0);
        voxels[at] = !is_set ? 0 : as_labels && block % 4 ? 7 : 1;
    }
    return image;
}

START_TEST(the_bytes_are_the_same_on_any_threads_and_instruction_set) {
    const pinned_file *expected = &pinned[_i];
    vh_image *image = make_blocks(strcmp(expected->output, expected->file) != 0);
    vh_mesh_options options = VH_MESH_OPTIONS;
    options.smooth = expected->smooth;
    for (vh_simd simd = VH_SIMD_SCALAR; vh_simd_name(simd); simd++) {
        vh_context_set_simd(context, simd); /* The last one stays if the processor lacks it. */
        ASSERT_OK(vh_context_set_threads(context, 1 + 3 * (int)(simd - VH_SIMD_SCALAR)));
        ASSERT_OK(vh_mesh(context, image, expected->output, &options));
        size_t size;
        uint8_t *bytes = load_bytes(expected->file, &size);
        ck_assert_uint_eq(crc_of_results(crc_of_bytes(0, bytes, size), context), expected->crc);
        free(bytes);
    }
    vh_image_free(image);
}
END_TEST

static bool count_down(void *user, const char *task, double done) {
    return --*(int *)user > 0;
}

START_TEST(cancelling_leaves_no_file) {
    vh_image *image = make_blocks(true);
    vh_mesh_options options = VH_MESH_OPTIONS;
    options.smooth = 1;
    ASSERT_OK(vh_context_set_threads(context, 1));
    int checks = 1, left;
    vh_context_set_progress(context, count_down, &left);
    for (; left = checks, vh_mesh(context, image, "new/{label}.stl", &options) != VH_OK;
         checks += 1 + checks / 8) {
        ck_assert_str_eq(vh_context_error(context), "mesh: cancelled");
        ck_assert(count_entries() == 0 && !context->scratch);
    }
    ck_assert_int_gt(checks, 100);
    vh_image_free(image);
}
END_TEST

/* Two slices are mapped again and again, so that the voxels take no memory. */
static uint8_t *map_checkerboard(const int64_t size[3]) {
    const size_t pair = 2 * size[0] * size[1];
    const int file = memfd_create("slices", 0);
    ck_assert(file >= 0 && ftruncate(file, (off_t)pair) == 0);
    uint8_t *voxels = mmap(NULL, pair * size[2] / 2, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(voxels != MAP_FAILED);
    for (int64_t index = 0; index < size[2] / 2; index++)
        ck_assert(mmap(voxels + index * pair, pair, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                       file, 0) != MAP_FAILED);
    close(file);
    for (int64_t at = 0; at < (int64_t)pair; at++)
        voxels[at] = (at + at / size[0] + at / (size[0] * size[1])) % 2;
    return voxels;
}

/* Each set voxel has eight triangles, so there is one more than the format holds. */
START_TEST(too_many_triangles_are_refused) {
    const int64_t size[3] = {1024, 1024, _i ? 1024 : 512};
    uint8_t *voxels = map_checkerboard(size);
    vh_image *image;
    ASSERT_OK(vh_image_wrap(context, VH_UINT8, 3, size, VH_MEMORY_HOST, voxels, &image));
    ASSERT_FAILS(vh_mesh(context, image, _i ? "a.stl" : "a.ply", NULL), VH_ERROR_DATA,
                 _i ? "4294967296 triangles, and STL holds only 4294967295"
                    : "2147483648 triangles, and PLY holds only 2147483647");
    ck_assert_uint_eq(count_entries(), 0);
    munmap(voxels, vh_image_voxel_count(image));
    vh_image_free(image);
}
END_TEST

START_TEST(wrong_arguments_are_refused) {
    vh_image *image = make_blocks(false);
    const size_t size = sizeof(vh_mesh_options);
    ASSERT_FAILS(vh_mesh(context, NULL, "a.stl", NULL), VH_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(vh_mesh(context, image, NULL, NULL), VH_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(vh_mesh(context, image, "a.vtk", NULL), VH_ERROR_ARGUMENT, ".stl or .ply");
    ASSERT_FAILS(vh_write(context, image, "a.stl"), VH_ERROR_ARGUMENT, "mesh");
    const vh_mesh_options wrong[] = {{size, -1, 0}, {size, 0, 1}, {size + 8, 0, 0}};
    const char *const words[] = {"--smooth", "reserved", "mesh: struct_size"};
    for (size_t index = 0; index < VH_COUNT(wrong); index++)
        ASSERT_FAILS(vh_mesh(context, image, "a.stl", &wrong[index]), VH_ERROR_ARGUMENT,
                     words[index]);
    ck_assert_uint_eq(count_entries(), 0);
    vh_image_free(image);
}
END_TEST

static int add_label(void *user, const char *path) {
    *(int64_t *)user += vh_output_index("m{label}.stl", path);
    return 0;
}

START_TEST(the_files_of_a_series_are_found_by_name) {
    ck_assert_str_eq(vh_output_field("a.STL"), "{label}");
    ck_assert_str_eq(vh_output_field("a.png"), "{k}");
    ck_assert_ptr_null(vh_output_field("{label}.nii"));
    const char *const names[] = {"m3.stl", "m40.stl", "m05.stl", "M6.stl", "m.stl", "m7.ply"};
    for (size_t index = 0; index < VH_COUNT(names); index++) {
        save_bytes(names[index], (const uint8_t *)"x", 1);
        ck_assert_int_eq(vh_output_index("out/m{label}.stl", names[index]) >= 0, index < 2);
    }
    int64_t sum = 0;
    ck_assert_int_eq(vh_visit_output_files("m{label}.stl", add_label, &sum), 0);
    ck_assert_int_eq(vh_visit_output_files("gone/m{label}.stl", add_label, &sum), 0);
    ck_assert_int_eq(sum, 43);
}
END_TEST

/* With the argument `bytes`, this checks only what another compiler or processor might change. */
int main(int count, char **words) {
    TCase *tests = new_case("mesh");
    tcase_add_checked_fixture(tests, enter_memory_folder, remove_folder);
    tcase_add_loop_test(tests, the_bytes_are_the_same_on_any_threads_and_instruction_set, 0,
                        VH_COUNT(pinned));
    if (count == 2 && strcmp(words[1], "bytes") == 0)
        return run_case(tests);
    tcase_add_test(tests, cancelling_leaves_no_file);
    add_slow_loop_test(tests, too_many_triangles_are_refused, 2);
    tcase_add_test(tests, wrong_arguments_are_refused);
    tcase_add_test(tests, the_files_of_a_series_are_found_by_name);
    return run_case(tests);
}
