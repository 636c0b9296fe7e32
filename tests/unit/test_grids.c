/* What must hold across several steps that change the grid, and where an image cannot be placed. */
#include "draws.h"
#include "positions.h"
#include "typed_chain.h"
#include "util/orientation.h"

enum { ROUNDS = 200, MOVES = 5 };

static vh_image *draw_scan(uint64_t *random) {
    int64_t size[4];
    for (int axis = 0; axis < 4; axis++)
        size[axis] = 1 + random_below(random, axis < 3 ? 9 : 2);
    vh_image *scan = make_image((vh_type)random_below(random, TYPE_COUNT), size, EXTREMES, random);
    (random_below(random, 3) ? place_in_patient : place_sheared)(scan, random);
    return scan;
}

/* Frees `found`. Its origin may differ by rounding. */
static void assert_restored(vh_image *found, const vh_image *original) {
    ck_assert_int_eq(found->type, original->type);
    ck_assert_mem_eq(found->size, original->size, sizeof found->size);
    ck_assert_mem_eq(found->data, original->data, vh_image_bytes(original));
    for (int row = 0; row < 3; row++) {
        const double *got = found->geometry.affine[row], *wanted = original->geometry.affine[row];
        ck_assert(found->geometry.spacing[row] == original->geometry.spacing[row]);
        ck_assert(got[0] == wanted[0] && got[1] == wanted[1] && got[2] == wanted[2]);
        ck_assert_double_eq_tol(got[3], wanted[3], 1e-9);
    }
    vh_image_free(found);
}

/* Gives the box of the result in which the image lies. */
static vh_crop_options pad_randomly(const vh_image *image, uint64_t *random, vh_image **out) {
    vh_pad_options pad = VH_PAD_OPTIONS;
    vh_crop_options box = VH_CROP_OPTIONS;
    pad.outside = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int32_t added = (int32_t)random_below(random, 6), size = (int32_t)image->size[axis];
        pad.size[axis] = size + added;
        box.first[axis] = added / 2;
        box.last[axis] = added / 2 + size - 1;
    }
    ASSERT_OK(vh_pad(context, image, &pad, out));
    return box;
}

static void crop_randomly(const vh_image *image, uint64_t *random, vh_image **out) {
    vh_crop_options box = VH_CROP_OPTIONS;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t size = (uint32_t)image->size[axis];
        box.first[axis] = (int32_t)random_below(random, (size + 3) / 4);
        box.last[axis] = (int32_t)(size - 1 - random_below(random, (size + 3) / 4));
    }
    ASSERT_OK(vh_crop(context, image, &box, out));
}

static void reorient_randomly(const vh_image *image, uint64_t *random, vh_image **out) {
    vh_reorient_options options = VH_REORIENT_OPTIONS;
    draw_orientation(random, options.to);
    ASSERT_OK(vh_reorient(context, image, &options, out));
}

START_TEST(pad_then_crop_gives_the_input_back) {
    for (uint64_t round = 0, random = 1; round < ROUNDS; round += case_stride()) {
        vh_image *scan = draw_scan(&random), *padded = NULL, *back = NULL;
        const vh_crop_options box = pad_randomly(scan, &random, &padded);
        ASSERT_OK(vh_crop(context, padded, &box, &back));
        assert_restored(back, scan);
        vh_image_free(padded);
        vh_image_free(scan);
    }
}
END_TEST

START_TEST(reorienting_back_gives_the_input_back) {
    for (uint64_t round = 0, random = 2; round < ROUNDS; round += case_stride()) {
        vh_image *scan = draw_scan(&random), *turned = NULL, *back = NULL;
        reorient_randomly(scan, &random, &turned);
        vh_reorient_options options = VH_REORIENT_OPTIONS;
        const vh_orientation own = vh_find_orientation((const double *)scan->geometry.affine);
        for (int world = 0; world < 3; world++)
            options.to[own.axis[world]] = (own.reversed[world] ? "LPI" : "RAS")[world];
        ASSERT_OK(vh_reorient(context, turned, &options, &back));
        assert_restored(back, scan);
        vh_image_free(turned);
        vh_image_free(scan);
    }
}
END_TEST

/* An image without a position is matched by the crops that made it. */
START_TEST(a_mask_that_was_cut_to_its_box_is_padded_back) {
    for (uint64_t round = 0, random = 3; round < ROUNDS; round += case_stride()) {
        const int64_t size[4] = {12, 11, 1 + random_below(&random, 9), 1};
        vh_image *mask = make_image(VH_UINT8, size, SPECKS, &random), *cut = NULL, *back = NULL;
        ((uint8_t *)mask->data)[random_below(&random, vh_image_voxel_count(mask))] = 1;
        mask->content = VH_CONTENT_LABELS;
        place_anywhere(mask, &random);
        ASSERT_OK(vh_crop(context, mask, NULL, &cut));
        if (mask->geometry.placed) {
            vh_image *unturned = cut;
            cut = NULL;
            reorient_randomly(unturned, &random, &cut);
            vh_image_free(unturned);
        }
        vh_pad_options options = VH_PAD_OPTIONS;
        options.like = mask;
        ASSERT_OK(vh_pad(context, cut, &options, &back));
        assert_restored(back, mask);
        vh_image_free(cut);
        vh_image_free(mask);
    }
}
END_TEST

/* Each voxel holds its own index, counted from 1. */
static vh_image *make_numbered(const vh_image *like) {
    vh_image *numbered = NULL;
    ASSERT_OK(vh_image_create(context, VH_INT32, 3, like->size, VH_MEMORY_HOST, &numbered));
    ASSERT_OK(vh_image_copy_geometry(context, numbered, like));
    for (int32_t index = 0; index < vh_image_voxel_count(numbered); index++)
        ((int32_t *)numbered->data)[index] = index + 1;
    return numbered;
}

/* Gives the number of voxels that come from the original. */
static int count_in_place(const vh_image *moved, const vh_image *original) {
    int count = 0;
    for (int64_t index = 0; index < vh_image_voxel_count(moved); index++) {
        int64_t at[3], in_original[3];
        position_of(moved->size, index, at);
        map_position(moved, at, original, in_original);
        const double number = voxel_at(moved, index);
        if (number != 0 && number != (double)index_of(original->size, in_original) + 1)
            ck_abort_msg("voxel %g has moved in the patient", number);
        count += number != 0;
    }
    return count;
}

START_TEST(every_voxel_keeps_its_position_through_any_steps) {
    int checked = 0;
    for (uint64_t round = 0, random = 4; round < ROUNDS; round += case_stride()) {
        vh_image *scan = draw_scan(&random), *numbered = make_numbered(scan);
        vh_image *current = vh_image_retain(numbered);
        for (int move = 0; move < MOVES; move++) {
            vh_image *next = NULL;
            const uint32_t step = random_below(&random, 3);
            if (step == 0)
                pad_randomly(current, &random, &next);
            else
                (step == 1 ? crop_randomly : reorient_randomly)(current, &random, &next);
            const int count = count_in_place(next, numbered);
            ck_assert(step == 1 || count == count_in_place(current, numbered));
            checked += count;
            vh_image_free(current);
            current = next;
        }
        vh_image_free(current);
        vh_image_free(numbered);
        vh_image_free(scan);
    }
    ck_assert_int_gt(checked, 0);
}
END_TEST

/* The other image is a box of a mask of 12 voxels a side, all set. */
static const struct {
    const char *steps;
    extent box;
    double shift; /* along x, in voxels */
    const char *error;
} refusals[] = {
    {"and @other", {{2, 2, 2}, {5, 5, 5}}, 0.5, "is not"},
    {"and @other", {{1, 0, 0}, {12, 12, 12}}, 0, "is not"},
    {"and @other", {{12, 0, 0}, {5, 5, 5}}, 0, "wholly outside"},
    {"or @other", {{10, 0, 0}, {5, 5, 5}}, 0, "would be lost"},
    {"stats --image @other", {{0, 0, 0}, {12, 12, 11}}, 0, "lacks values"},
    {"compare @other --kind images", {{0, 0, 0}, {12, 12, 13}}, 0, "another extent"},
    {"pad --like @other", {{1, 0, 0}, {20, 20, 20}}, 0, "reaches beyond"},
};

START_TEST(an_image_that_cannot_be_placed_is_refused) {
    uint64_t random = 5;
    vh_image *mask = make_image(VH_UINT8, (int64_t[]){12, 12, 12, 1}, DENSE, &random);
    memset(mask->data, 1, vh_image_bytes(mask));
    double affine[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    ASSERT_OK(vh_image_set_affine(context, mask, affine));
    vh_image *other = copy_extent(mask, &refusals[_i].box, true);
    other->geometry.affine[0][3] += refusals[_i].shift;
    vh_chain *chain = vh_chain_create();
    ASSERT_OK(vh_chain_add_image(context, chain, "other", other));
    append_typed(chain, refusals[_i].steps);
    ASSERT_FAILS(vh_chain_run(context, chain, mask, NULL), VH_ERROR_DATA, refusals[_i].error);
    vh_chain_free(chain);
    vh_image_free(other);
    vh_image_free(mask);
}
END_TEST

int main(void) {
    TCase *tests = new_case("grids");
    tcase_add_test(tests, pad_then_crop_gives_the_input_back);
    tcase_add_test(tests, reorienting_back_gives_the_input_back);
    tcase_add_test(tests, a_mask_that_was_cut_to_its_box_is_padded_back);
    tcase_add_test(tests, every_voxel_keeps_its_position_through_any_steps);
    tcase_add_loop_test(tests, an_image_that_cannot_be_placed_is_refused, 0, VH_COUNT(refusals));
    return run_case(tests);
}
