/* The comparison behind `voxhalo check`, which no correct back end can make fail. */
#include "harness.h"

/* NOLINTNEXTLINE(bugprone-suspicious-include): not in the library */
#include "../../tools/commands/difference.c"

static difference between(vh_type type, int64_t count, void *first, void *second) {
    vh_image *a;
    vh_image *b;
    ASSERT_OK(vh_image_wrap(context, type, 1, &count, VH_MEMORY_HOST, first, &a));
    ASSERT_OK(vh_image_wrap(context, type, 1, &count, VH_MEMORY_HOST, second, &b));
    const difference found = find_difference(a, b);
    vh_image_free(a);
    vh_image_free(b);
    return found;
}

static void expect(difference found, int64_t voxels, double largest) {
    ck_assert_int_eq(found.voxels, voxels);
    ck_assert_double_eq(found.largest, largest);
}

START_TEST(any_flipped_bit_is_found) {
    const vh_type type = _i;
    enum { VOXELS = 7 };
    uint32_t first[VOXELS] = {0};
    uint32_t second[VOXELS] = {0};
    uint8_t *bytes = (uint8_t *)second;
    expect(between(type, VOXELS, first, second), 0, 0);
    for (size_t bit = 0; bit < 8 * VOXELS * vh_type_size(type); bit++) {
        bytes[bit / 8] = 1U << bit % 8;
        ck_assert_int_eq(between(type, VOXELS, first, second).voxels, 1);
        bytes[bit / 8] = 0;
    }
}
END_TEST

START_TEST(the_largest_gap_does_not_wrap) {
    expect(between(VH_UINT8, 3, (uint8_t[]){0, 5, 9}, (uint8_t[]){255, 5, 8}), 2, 255);
    expect(between(VH_INT16, 2, (int16_t[]){1, INT16_MIN}, (int16_t[]){2, INT16_MAX}), 2, 65535);
    expect(between(VH_UINT16, 1, (uint16_t[]){65535}, (uint16_t[]){1}), 1, 65534);
    expect(between(VH_INT32, 1, (int32_t[]){INT32_MAX}, (int32_t[]){INT32_MIN}), 1, UINT32_MAX);
    expect(between(VH_FLOAT32, 2, (float[]){1, 2}, (float[]){1.5F, 2.25F}), 2, 0.5);
}
END_TEST

START_TEST(floats_are_compared_as_bits) {
    expect(between(VH_FLOAT32, 2, (float[]){NAN, 0.0F}, (float[]){NAN, -0.0F}), 1, 0);
    expect(between(VH_FLOAT32, 2, (float[]){NAN, 1}, (float[]){3, 2}), 2, INFINITY);
    expect(between(VH_FLOAT32, 1, (float[]){NAN}, (float[]){-NAN}), 1, INFINITY);
}
END_TEST

START_TEST(unlike_images_differ_everywhere) {
    int16_t zeros[6] = {0};
    vh_image *wide;
    vh_image *tall;
    vh_image *other_type;
    ASSERT_OK(vh_image_wrap(context, VH_INT16, 2, (int64_t[]){3, 2}, VH_MEMORY_HOST, zeros, &wide));
    ASSERT_OK(vh_image_wrap(context, VH_INT16, 2, (int64_t[]){2, 3}, VH_MEMORY_HOST, zeros, &tall));
    ASSERT_OK(vh_image_wrap(context, VH_UINT16, 2, (int64_t[]){3, 2}, VH_MEMORY_HOST, zeros,
                            &other_type));
    expect(find_difference(wide, tall), 6, INFINITY);
    expect(find_difference(wide, other_type), 6, INFINITY);
    vh_image_free(wide);
    vh_image_free(tall);
    vh_image_free(other_type);
}
END_TEST

int main(void) {
    TCase *tests = new_case("difference");
    tcase_add_loop_test(tests, any_flipped_bit_is_found, VH_UINT8, VH_FLOAT32 + 1);
    tcase_add_test(tests, the_largest_gap_does_not_wrap);
    tcase_add_test(tests, floats_are_compared_as_bits);
    tcase_add_test(tests, unlike_images_differ_everywhere);
    return run_case(tests);
}
