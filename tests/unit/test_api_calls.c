/* Each step and measure through the public headers alone, on images small enough to read. */
#include "harness.h"

enum { WIDTH = 7, MAX_VOXELS = 5 * WIDTH, MAX_IMAGES = 8 };

static vh_image *images[MAX_IMAGES], *out;
static int image_count;

static void free_images(void) {
    while (image_count > 0)
        vh_image_free(images[--image_count]);
}

/* Uint8 rows of WIDTH digits, with spaces between them. It lasts until the end of the test. */
static vh_image *drawing(const char *rows) {
    const int64_t size[2] = {WIDTH, (int64_t)(strlen(rows) + 1) / (WIDTH + 1)};
    vh_image **image = &images[image_count++];
    ASSERT_OK(vh_image_create(context, VH_UINT8, 2, size, VH_MEMORY_HOST, image));
    for (uint8_t *voxel = vh_image_data(*image); *rows; rows++)
        if (*rows != ' ')
            *voxel++ = *rows - '0';
    return *image;
}

/* Compares `out` with the values, and frees it. */
static void assert_values(vh_type type, const double *wanted) {
    ck_assert_int_eq(vh_image_type(out), type);
    for (int64_t index = 0; index < vh_image_voxel_count(out); index++) {
        double found;
        ASSERT_OK(
            vh_image_value(context, out, (int64_t[]){index % WIDTH, index / WIDTH, 0, 0}, &found));
        ck_assert_msg(found == wanted[index] || (isnan(found) && isnan(wanted[index])),
                      "%s: voxel %d is %g, not %g", vh_context_report(context)->step, (int)index,
                      found, wanted[index]);
    }
    vh_image_free(out);
    out = NULL;
}

static void assert_drawn(vh_type type, const char *rows) {
    double wanted[MAX_VOXELS] = {0};
    for (double *value = wanted; *rows; rows++)
        if (*rows != ' ')
            *value++ = *rows - '0';
    assert_values(type, wanted);
}

static vh_ball_options ball_of(double radius) {
    vh_ball_options ball = VH_BALL_OPTIONS;
    ball.radius[0].value = ball.radius[1].value = ball.radius[2].value = radius;
    return ball;
}

START_TEST(values_are_mapped) {
    const vh_image *ramp = drawing("0123456");
    vh_rescale_options rescale = VH_RESCALE_OPTIONS;
    rescale.slope = 2;
    rescale.offset = -5;
    ASSERT_OK(vh_rescale(context, ramp, &rescale, &out));
    assert_values(VH_INT16, (double[]){-5, -3, -1, 1, 3, 5, 7});

    vh_window_options window = VH_WINDOW_OPTIONS;
    window.lower = 1;
    window.upper = 4;
    ASSERT_OK(vh_window(context, ramp, &window, &out));
    assert_values(VH_UINT8, (double[]){0, 0, 85, 170, 255, 255, 255});

    vh_mask_options mask = VH_MASK_OPTIONS;
    mask.mask = drawing("0110091");
    ASSERT_OK(vh_mask(context, ramp, &mask, &out));
    assert_drawn(VH_UINT8, "0120056");

    vh_image *holed = NULL;
    mask.outside = NAN;
    ASSERT_OK(vh_mask(context, ramp, &mask, &holed));
    vh_nan_options replace = VH_NAN_OPTIONS;
    replace.to = 9;
    ASSERT_OK(vh_nan(context, holed, &replace, &out));
    ck_assert_double_eq(vh_context_result(context, "replaced"), 3);
    assert_drawn(VH_FLOAT32, "9129956");
    vh_image_free(holed);
}
END_TEST

START_TEST(values_are_clipped_normalized_and_cast) {
    const vh_image *ramp = drawing("0123458");
    vh_clip_options clip = VH_CLIP_OPTIONS;
    clip.lower.value = 1;
    clip.upper = (vh_bound){75, VH_BOUND_PERCENTILE};
    ASSERT_OK(vh_clip(context, ramp, &clip, &out));
    ck_assert_double_eq(vh_context_result(context, "upper"), 4.5);
    assert_values(VH_FLOAT32, (double[]){1, 1, 2, 3, 4, 4.5, 4.5});

    vh_normalize_options normalize = VH_NORMALIZE_OPTIONS;
    normalize.within = drawing("0101000");
    ASSERT_OK(vh_normalize(context, ramp, &normalize, &out));
    assert_values(VH_FLOAT32, (double[]){-2, -1, 0, 1, 2, 3, 6});

    vh_cast_options cast = VH_CAST_OPTIONS;
    cast.type = VH_INT32;
    ASSERT_OK(vh_cast(context, ramp, &cast, &out));
    assert_drawn(VH_INT32, "0123458");
}
END_TEST

START_TEST(values_are_combined) {
    const vh_image *a = drawing("0123436"), *b = drawing("0402121");
    ASSERT_OK(vh_plus(context, a, b, &out));
    assert_drawn(VH_INT16, "0525557");
    ASSERT_OK(vh_minus(context, a, b, &out));
    assert_values(VH_INT16, (double[]){0, -3, 2, 1, 3, 1, 5});
    ASSERT_OK(vh_times(context, a, b, &out));
    assert_drawn(VH_UINT16, "0406466");
    ASSERT_OK(vh_divide(context, a, b, &out));
    ck_assert_double_eq(vh_context_result(context, "divided_by_zero"), 2);
    assert_values(VH_FLOAT32, (double[]){0, 0.25, 0, 1.5, 4, 1.5, 6});
}
END_TEST

START_TEST(masks_are_combined) {
    const vh_image *a = drawing("0022220"), *b = drawing("0501010");
    ASSERT_OK(vh_and(context, a, b, &out));
    assert_drawn(VH_UINT8, "0001010");
    ASSERT_OK(vh_or(context, a, b, &out));
    assert_drawn(VH_UINT8, "0111110");
    ASSERT_OK(vh_subtract(context, a, b, &out));
    assert_drawn(VH_UINT8, "0010100");
    ASSERT_OK(vh_invert(context, a, &out));
    assert_drawn(VH_UINT8, "1100001");
}
END_TEST

START_TEST(labels_are_one_mask_only_by_binarize_or_straight_from_label) {
    const vh_image *labels = drawing("0501010");
    ASSERT_FAILS(vh_invert(context, labels, &out), VH_ERROR_DATA, "binarize");
    ASSERT_OK(vh_binarize(context, labels, &out));
    assert_drawn(VH_UINT8, "0101010");

    vh_image *parts = NULL, *copy = NULL;
    ASSERT_OK(vh_label(context, drawing("1101001"), NULL, &parts));
    ASSERT_OK(vh_image_copy(context, parts, VH_MEMORY_HOST, &copy));
    ASSERT_OK(vh_invert(context, copy, &out));
    assert_drawn(VH_UINT8, "0010110");
    vh_image_set_content(copy, VH_CONTENT_LABELS);
    ASSERT_FAILS(vh_invert(context, copy, &out), VH_ERROR_DATA, "binarize");
    ASSERT_OK(vh_median(context, copy, NULL, &parts));
    ck_assert(!vh_image_holds_components(parts));
    vh_image_free(copy);
    vh_image_free(parts);
}
END_TEST

START_TEST(classes_report_a_list_of_thresholds) {
    vh_threshold_options options = VH_THRESHOLD_OPTIONS;
    options.classes = 3;
    ASSERT_OK(vh_threshold(context, drawing("0145890"), &options, &out));
    const vh_result *thresholds = vh_context_report(context)->results;
    ck_assert_str_eq(thresholds->name, "thresholds");
    ck_assert(thresholds->count == 2 && thresholds->per_volume == 2);
    ck_assert(thresholds->values[0] == 1 && thresholds->values[1] == 5);
    assert_drawn(VH_UINT8, "0011220");
}
END_TEST

START_TEST(a_threshold_is_found_without_a_mask) {
    const vh_image *image = drawing("0145890");
    vh_threshold_options options = VH_THRESHOLD_OPTIONS;
    ASSERT_FAILS(vh_find_threshold(context, image, NULL), VH_ERROR_ARGUMENT, "give a method");
    options.method = VH_THRESHOLD_OTSU;
    ASSERT_FAILS(vh_find_threshold(context, NULL, &options), VH_ERROR_ARGUMENT, "NULL");
    options.within = drawing("0011110");
    ASSERT_OK(vh_find_threshold(context, image, &options));
    ck_assert(vh_context_result(context, "threshold") == 5);
    ck_assert_uint_eq(vh_context_report(context)->result_count, 1);

    options.within = NULL;
    options.classes = 3;
    ASSERT_OK(vh_find_threshold(context, image, &options));
    const vh_result *thresholds = vh_context_report(context)->results;
    ck_assert(thresholds->count == 2 && thresholds->values[0] == 1 && thresholds->values[1] == 5);
}
END_TEST

START_TEST(regions_grow) {
    const vh_image *bridged = drawing("9874781");
    vh_hysteresis_options hysteresis = VH_HYSTERESIS_OPTIONS;
    hysteresis.low = 4;
    hysteresis.high = 8;
    ASSERT_OK(vh_hysteresis(context, bridged, &hysteresis, &out));
    assert_drawn(VH_UINT8, "1110000");

    vh_grow_options grow = VH_GROW_OPTIONS;
    grow.seed = &(vh_point){{1, 0, 0}, VH_SPACE_VOXEL};
    grow.seed_count = 1;
    grow.confidence = 2;
    ASSERT_OK(vh_grow(context, bridged, &grow, &out));
    assert_drawn(VH_UINT8, "1110000");

    grow.confidence = NAN;
    grow.lower = 2;
    grow.max_volume = (vh_amount){4, VH_AMOUNT_VOXELS};
    ck_assert_int_eq(vh_grow(context, bridged, &grow, &out), VH_ERROR_DATA);
    grow.tighten = VH_TIGHTEN_LOWER;
    ASSERT_OK(vh_grow(context, bridged, &grow, &out));
    ck_assert_double_eq(vh_context_result(context, "lower"), 5);
    assert_drawn(VH_UINT8, "1110000");

    vh_grow_labels_options labels = VH_GROW_LABELS_OPTIONS;
    labels.seeds = drawing("7000003");
    ASSERT_OK(vh_grow_labels(context, drawing("1111199"), &labels, &out));
    assert_drawn(VH_INT32, "7777733");
    ASSERT_OK(vh_grow_labels(context, drawing("1111111"), &labels, &out));
    assert_drawn(VH_INT32, "7773333");
}
END_TEST

START_TEST(objects_are_separated) {
    vh_watershed_options flood = VH_WATERSHED_OPTIONS;
    flood.seeds = drawing("7000003");
    ASSERT_OK(vh_watershed(context, drawing("1213941"), &flood, &out));
    ck_assert_double_eq(vh_context_result(context, "voxels"), 7);
    assert_drawn(VH_INT32, "7777733");
    ASSERT_OK(vh_split(context, drawing("0111011"), NULL, &out));
    ck_assert_double_eq(vh_context_result(context, "depth"), 1);
    assert_drawn(VH_INT32, "0111022");
}
END_TEST

/* No voxel is read, so one byte can stand for them all. */
START_TEST(a_volume_too_large_to_flood_is_refused) {
    uint8_t voxel = 1;
    ASSERT_OK(vh_image_wrap(context, VH_UINT8, 3, (int64_t[]){2048, 1024, 1024}, VH_MEMORY_HOST,
                            &voxel, &images[image_count++]));
    ASSERT_FAILS(vh_split(context, images[0], NULL, &out), VH_ERROR_DATA, "too large to flood");
}
END_TEST

/* Cost and label share 64 bits, and each step along these stripes costs 2^24. */
START_TEST(a_path_too_dear_for_its_label_is_refused) {
    enum { LENGTH = 1025 };
    int32_t voxels[2][LENGTH] = {{0}, {INT32_MAX}};
    for (int index = 0; index < LENGTH; index++)
        voxels[0][index] = index % 2;
    for (; image_count < 2; image_count++)
        ASSERT_OK(vh_image_wrap(context, VH_INT32, 1, (int64_t[]){LENGTH}, VH_MEMORY_HOST,
                                voxels[image_count], &images[image_count]));
    vh_grow_labels_options options = VH_GROW_LABELS_OPTIONS;
    options.seeds = images[1];
    ASSERT_FAILS(vh_grow_labels(context, images[0], &options, &out), VH_ERROR_DATA,
                 "number the seeds");
    voxels[1][0] = UINT16_MAX;
    vh_image *labels = NULL;
    ASSERT_OK(vh_grow_labels(context, images[0], &options, &labels));
    ck_assert_int_eq(((int32_t *)vh_image_data(labels))[LENGTH - 1], UINT16_MAX);
    vh_image_free(labels);
}
END_TEST

START_TEST(components_are_kept_and_filled) {
    vh_image *mask = drawing("1110000 1010010 1110000");
    vh_keep_options keep = VH_KEEP_OPTIONS;
    keep.largest = 1;
    ASSERT_OK(vh_keep(context, mask, &keep, &out));
    assert_drawn(VH_UINT8, "1110000 1010000 1110000");
    keep.not_touching = VH_SIDE_LEFT | VH_SIDES_K;
    ASSERT_FAILS(vh_keep(context, mask, &keep, &out), VH_ERROR_DATA, "--orientation");
    ASSERT_OK(vh_image_set_orientation(context, mask, "RAS"));
    ASSERT_OK(vh_keep(context, mask, &keep, &out));
    assert_drawn(VH_UINT8, "0000000 0000010 0000000");

    ASSERT_OK(vh_fill(context, mask, NULL, &out));
    assert_drawn(VH_UINT8, "1110000 1110010 1110000");
    vh_fill_options fill = VH_FILL_OPTIONS;
    fill.per_slice = VH_SLICES_J;
    ASSERT_OK(vh_fill(context, mask, &fill, &out));
    assert_drawn(VH_UINT8, "1110000 1111110 1110000");
}
END_TEST

START_TEST(balls_and_distances_are_in_millimetres) {
    vh_image *mask = drawing("1101000");
    ASSERT_OK(vh_image_set_spacing(context, mask, (double[]){2, 1, 1}));
    vh_ball_options ball = ball_of(3);
    ASSERT_OK(vh_dilate(context, mask, &ball, &out));
    assert_drawn(VH_UINT8, "1111100");
    ASSERT_OK(vh_erode(context, mask, &ball, &out));
    assert_drawn(VH_UINT8, "1000000");
    ASSERT_OK(vh_open(context, mask, &ball, &out));
    assert_drawn(VH_UINT8, "1100000");
    ASSERT_OK(vh_close(context, mask, &ball, &out));
    assert_drawn(VH_UINT8, "1111000");

    ASSERT_OK(vh_skeleton(context, mask, &out));
    assert_drawn(VH_UINT8, "1101000");
    ck_assert_double_eq(vh_context_result(context, "length_mm"), 2);

    ASSERT_OK(vh_distance(context, mask, NULL, &out));
    assert_drawn(VH_FLOAT32, "4202000");
    vh_distance_options distance = VH_DISTANCE_OPTIONS;
    distance.is_signed = 1;
    ASSERT_OK(vh_distance(context, mask, &distance, &out));
    assert_values(VH_FLOAT32, (double[]){4, 2, -2, 2, -2, -4, -6});
}
END_TEST

START_TEST(labels_are_described_under_a_flipped_image) {
    vh_image *labels = drawing("0555020"), *image = drawing("0901350");
    ASSERT_OK(
        vh_image_set_affine(context, labels, (double[]){2, 0, 0, 0, 0, 5, 0, 0, 0, 0, 10, 1}));
    ASSERT_OK(
        vh_image_set_affine(context, image, (double[]){-2, 0, 0, 12, 0, 5, 0, 0, 0, 0, 10, 1}));
    vh_stats_options options = VH_STATS_OPTIONS;
    options.image = image;
    vh_stats_table *table;
    ASSERT_OK(vh_stats(context, labels, &options, &table));
    ck_assert(vh_stats_row(table, 0)->label == 2 && vh_stats_row(table, 0)->mean == 9);
    const vh_label_stats *row = vh_stats_row(table, 1);
    ck_assert(row->label == 5 && row->voxels == 3 && row->first[0] == 1 && row->last[0] == 3);
    ck_assert_double_eq_tol(row->volume_ml, 0.3, 1e-15);
    ck_assert(row->centroid[0] == 2 && row->centroid_ras[0] == 4 && row->centroid_ras[2] == 1);
    ck_assert(row->mean == 3 && row->sd == 2 && row->min == 1 && row->max == 5);
    ck_assert_ptr_null(vh_stats_row(table, 2));
    vh_stats_free(table);
    vh_stats_free(NULL);
}
END_TEST

START_TEST(labels_are_compared) {
    vh_comparison *comparison;
    ASSERT_OK(vh_compare(context, drawing("1110000"), drawing("0110003"), NULL, &comparison));
    const vh_difference *difference = vh_comparison_difference(comparison, 0);
    ck_assert(difference->differing_voxels == 2 && difference->max_abs_diff == 3);
    ck_assert_double_eq_tol(difference->rmse, sqrt(10.0 / 7), 1e-15);
    const vh_overlap *whole = vh_comparison_overlap(comparison, 0, 0);
    ck_assert(whole->label == 0 && whole->jaccard == 0.5 && whole->hd_mm == 4);
    const vh_overlap *shared = vh_comparison_overlap(comparison, 0, 1);
    ck_assert(shared->label == 1 && shared->dice == 0.8 && shared->assd_mm == 0.2);
    const vh_overlap *lone = vh_comparison_overlap(comparison, 0, 2);
    ck_assert(lone->label == 3 && lone->dice == 0 && isnan(lone->hd95_mm));
    ck_assert(!vh_comparison_overlap(comparison, 0, 3) && !vh_comparison_overlap(comparison, 1, 0));
    ck_assert(!vh_comparison_difference(comparison, 1) &&
              !vh_comparison_difference(comparison, -1));
    vh_comparison_free(comparison);
    vh_comparison_free(NULL);
}
END_TEST

#define ASSERT_WRONG(call, words) ASSERT_FAILS(call, VH_ERROR_ARGUMENT, words)

START_TEST(what_is_required_must_be_given) {
    const vh_image *image = drawing("0110000");
    ASSERT_WRONG(vh_and(context, image, NULL, &out), "and: ");
    ASSERT_WRONG(vh_or(context, image, NULL, &out), "or: ");
    ASSERT_WRONG(vh_subtract(context, image, NULL, &out), "subtract: ");
    ASSERT_WRONG(vh_invert(context, NULL, &out), "NULL");
    ASSERT_WRONG(vh_mask(context, image, NULL, &out), "mask: ");
    ASSERT_WRONG(vh_window(context, image, NULL, &out), "--lower");
    ASSERT_WRONG(vh_nan(context, image, NULL, &out), "--to");
    ASSERT_WRONG(vh_clip(context, image, NULL, &out), "--lower");
    ASSERT_WRONG(vh_cast(context, image, NULL, &out), "--type");
    ASSERT_WRONG(vh_plus(context, image, NULL, &out), "plus: ");
    ASSERT_WRONG(vh_hysteresis(context, image, NULL, &out), "--low");
    ASSERT_WRONG(vh_grow_labels(context, image, NULL, &out), "--seeds");
    ASSERT_WRONG(vh_keep(context, image, NULL, &out), "--largest");
    ASSERT_WRONG(vh_dilate(context, image, NULL, &out), "--radius");
    vh_stats_table *table = NULL;
    ASSERT_WRONG(vh_stats(context, NULL, NULL, &table), "NULL");
    ASSERT_WRONG(vh_stats(context, image, NULL, NULL), "NULL");
    vh_comparison *comparison = NULL;
    ASSERT_WRONG(vh_compare(context, NULL, image, NULL, &comparison), "NULL");
    ASSERT_WRONG(vh_compare(context, image, NULL, NULL, &comparison), "NULL");
    ASSERT_WRONG(vh_compare(context, image, image, NULL, NULL), "NULL");
    ck_assert(!out && !table && !comparison);
}
END_TEST

/* Calls the function with valid options but for one field. */
#define ASSERT_REFUSES(function, valid, field, value, words)           \
    do {                                                               \
        __typeof__(valid) spoiled = (valid);                           \
        spoiled.field = (value);                                       \
        ASSERT_WRONG(function(context, image, &spoiled, &out), words); \
    } while (0)

START_TEST(values_that_no_command_line_can_give_are_refused) {
    const vh_image *image = drawing("0110000");
    vh_keep_options keep = VH_KEEP_OPTIONS;
    keep.min_volume.value = 1;
    ASSERT_REFUSES(vh_keep, keep, min_volume.unit, 2, "--min-volume");
    ASSERT_REFUSES(vh_keep, keep, not_touching, 2 * VH_SIDE_SUPERIOR, "--not-touching");
    ASSERT_REFUSES(vh_keep, keep, not_touching, -1, "--not-touching");
    ASSERT_REFUSES(vh_keep, keep, largest, -1, "--largest");
    vh_clip_options clip = VH_CLIP_OPTIONS;
    clip.lower.value = 1;
    ASSERT_REFUSES(vh_clip, clip, lower.unit, 2, "--lower");
    vh_cast_options cast = VH_CAST_OPTIONS;
    ASSERT_REFUSES(vh_cast, cast, type, VH_FLOAT32 + 1, "--type");
    vh_fill_options fill = VH_FILL_OPTIONS;
    ASSERT_REFUSES(vh_fill, fill, per_slice, VH_SLICES_AXIAL + 1, "--per-slice");
    vh_distance_options distance = VH_DISTANCE_OPTIONS;
    ASSERT_REFUSES(vh_distance, distance, is_signed, 2, "--signed");
    vh_ball_options ball = ball_of(1);
    ASSERT_REFUSES(vh_close, ball, radius[1].unit, 2, "--radius");
    vh_rescale_options rescale = VH_RESCALE_OPTIONS;
    ASSERT_REFUSES(vh_rescale, rescale, slope, NAN, "--slope");
    ASSERT_REFUSES(vh_rescale, rescale, offset, INFINITY, "--offset");
    vh_grow_options grow = VH_GROW_OPTIONS;
    grow.seeds = image;
    grow.lower = grow.max_volume.value = 1;
    ASSERT_REFUSES(vh_grow, grow, tighten, VH_TIGHTEN_UPPER + 1, "--tighten");

    vh_compare_options compare = VH_COMPARE_OPTIONS;
    compare.kind = VH_COMPARE_LABELS + 1;
    vh_comparison *comparison = NULL;
    ASSERT_WRONG(vh_compare(context, image, image, &compare, &comparison), "compare: ");
    ck_assert(!out && !comparison);
}
END_TEST

START_TEST(reserved_fields_must_be_zero) {
    const vh_image *image = drawing("0110000");
    vh_keep_options keep = VH_KEEP_OPTIONS;
    keep.largest = 1;
    ASSERT_REFUSES(vh_keep, keep, reserved, 1, "reserved");
    vh_label_options label = VH_LABEL_OPTIONS;
    ASSERT_REFUSES(vh_label, label, reserved, 1, "reserved");
    vh_distance_options distance = VH_DISTANCE_OPTIONS;
    ASSERT_REFUSES(vh_distance, distance, reserved, 1, "reserved");
    vh_compare_options compare = VH_COMPARE_OPTIONS;
    compare.reserved = 1;
    vh_comparison *comparison = NULL;
    ASSERT_WRONG(vh_compare(context, image, image, &compare, &comparison), "reserved");
}
END_TEST

START_TEST(a_second_image_must_be_on_the_grid_and_apart_from_the_output) {
    const vh_image *image = drawing("0110000"), *taller = drawing("0110000 0110000");
    ASSERT_FAILS(vh_and(context, image, taller, &out), VH_ERROR_DATA, "7x2x1");
    vh_stats_options options = VH_STATS_OPTIONS;
    options.image = taller;
    vh_stats_table *table = NULL;
    ASSERT_FAILS(vh_stats(context, image, &options, &table), VH_ERROR_DATA, "7x2x1");
    vh_comparison *comparison = NULL;
    ASSERT_FAILS(vh_compare(context, image, taller, NULL, &comparison), VH_ERROR_DATA, "7x2x1");
    vh_image *other = drawing("0100000");
    ASSERT_WRONG(vh_or(context, image, other, &other), "overlaps");
}
END_TEST

int main(void) {
    TCase *tests = new_case("api calls");
    tcase_add_checked_fixture(tests, NULL, free_images);
    tcase_add_test(tests, values_are_mapped);
    tcase_add_test(tests, values_are_clipped_normalized_and_cast);
    tcase_add_test(tests, values_are_combined);
    tcase_add_test(tests, masks_are_combined);
    tcase_add_test(tests, labels_are_one_mask_only_by_binarize_or_straight_from_label);
    tcase_add_test(tests, classes_report_a_list_of_thresholds);
    tcase_add_test(tests, a_threshold_is_found_without_a_mask);
    tcase_add_test(tests, regions_grow);
    tcase_add_test(tests, objects_are_separated);
    tcase_add_test(tests, a_volume_too_large_to_flood_is_refused);
    tcase_add_test(tests, a_path_too_dear_for_its_label_is_refused);
    tcase_add_test(tests, components_are_kept_and_filled);
    tcase_add_test(tests, balls_and_distances_are_in_millimetres);
    tcase_add_test(tests, labels_are_described_under_a_flipped_image);
    tcase_add_test(tests, labels_are_compared);
    tcase_add_test(tests, what_is_required_must_be_given);
    tcase_add_test(tests, values_that_no_command_line_can_give_are_refused);
    tcase_add_test(tests, reserved_fields_must_be_zero);
    tcase_add_test(tests, a_second_image_must_be_on_the_grid_and_apart_from_the_output);
    return run_case(tests);
}
