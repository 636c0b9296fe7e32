#include "draws.h"

#include "positions.h"

enum { MAX_CHECKS = 200 };

size_t field_size(vh_option_kind kind) {
    switch (kind) {
    case VH_OPTION_NUMBER:
        return sizeof(double);
    case VH_OPTION_INTEGER:
    case VH_OPTION_CHOICE:
    case VH_OPTION_FLAG:
    case VH_OPTION_SIDES:
    case VH_OPTION_ORIENTATION:
        return sizeof(int32_t);
    case VH_OPTION_AXIS_INTEGERS:
    case VH_OPTION_INDICES:
        return 3 * sizeof(int32_t);
    case VH_OPTION_AXIS_LENGTHS:
        return 3 * sizeof(vh_length);
    case VH_OPTION_VOXEL_POINT:
    case VH_OPTION_RAS_POINT:
    case VH_OPTION_LPS_POINT:
        return sizeof(void *) + sizeof(size_t);
    case VH_OPTION_IMAGE:
    case VH_OPTION_LABELS:
    case VH_OPTION_LABEL_MAP:
    case VH_OPTION_TEXT:
        return sizeof(void *);
    case VH_OPTION_AMOUNT:
        return sizeof(vh_amount);
    case VH_OPTION_BOUND:
        return sizeof(vh_bound);
    case VH_OPTION_NUMBERS:
        return sizeof(vh_numbers);
    }
    return 0;
}

uint32_t draw_below(step_case *each, int64_t bound) {
    return random_below(&each->random, (uint32_t)bound);
}

static bool is_named(const vh_option *option, const char *name) {
    return strcmp(option->info.name, name) == 0;
}

static double any_value(step_case *each) {
    return voxel_at(each->input, draw_below(each, vh_image_voxel_count(each->input)));
}

double draw_level(step_case *each) {
    const double value = any_value(each);
    return (isfinite(value) ? value : 0) +
           (draw_below(each, 2) ? 0 : draw_below(each, 9) / 2.0 - 2);
}

static double draw_number(step_case *each, const vh_option *option) {
    const double level = draw_level(each);
    return option->info.min == 0 ? fabs(level - draw_level(each)) : level;
}

void draw_fill_value(step_case *each, const vh_option *option, void *field) {
    const double value = ONE_OF(each, 7, -1, 256, -1024, 40000, 70000, -3e9, 0.1);
    *(double *)field = option->takes_nan && draw_below(each, 6) == 0 ? NAN : value;
}

void draw_margin(step_case *each, const vh_option *option, void *field) {
    vh_length *margin = field;
    for (int axis = 0; axis < 3; axis++) {
        const double voxels = ONE_OF(each, 0, 0.3, 1, 1, 2, 2.01);
        /* As a user would work it out, to the digits of a float. */
        const float mm = (float)(voxels * each->input->geometry.spacing[axis]);
        margin[axis] = draw_below(each, 2) ? (vh_length){mm, VH_LENGTH_MM}
                                           : (vh_length){voxels, VH_LENGTH_VOXELS};
    }
}

void draw_orientation(uint64_t *random, char letters[4]) {
    const uint32_t first = random_below(random, 3), turn = 1 + random_below(random, 2);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const char *choices = (const char *[]){"RLrl", "APap", "SIsi"}[(first + turn * axis) % 3];
        letters[axis] = choices[random_below(random, 4)];
    }
    letters[3] = 0;
}

static int32_t draw_connectivity(const step_case *each) {
    const int64_t *size = each->input->size;
    const bool flat = size[0] == 1 || size[1] == 1 || size[2] == 1;
    return (const int32_t[]){6, 18, 26, 4, 8}[(each->turn + size[0]) % (flat ? 5 : 3)];
}

/* Mostly small, and never the 0 that stands for an integer that is not given. */
static int32_t draw_integer(step_case *each, const vh_option *option) {
    const int32_t least = (int32_t)fmax(option->info.min, option->info.default_text ? 0 : 1);
    const double spread = ONE_OF(each, 3, 3, 5, 40);
    return (int32_t)fmin(least + draw_below(each, (int64_t)spread), option->info.max);
}

/* For an exponent from 0 to 1. Unlike pow, roots are rounded alike on every machine. */
static double power(double base, double exponent) {
    double result = 1;
    for (int digit = 0; digit < 40; digit++) {
        if (exponent >= 1)
            result *= base;
        exponent = 2 * (exponent - floor(exponent));
        base = sqrt(base);
    }
    return result;
}

vh_amount draw_amount(step_case *each, double part) {
    const double count = floor(power(2 * (double)vh_voxels_per_volume(each->input), part));
    const double voxels = count + ONE_OF(each, 0, 0, 0.5);
    const double *spacing = each->input->geometry.spacing;
    if (draw_below(each, 2))
        return (vh_amount){voxels, VH_AMOUNT_VOXELS};
    /* As a user would work it out, to the digits of a float. */
    return (vh_amount){(float)(voxels * spacing[0] * spacing[1] * spacing[2] / 1000), VH_AMOUNT_ML};
}

static int32_t draw_sides(step_case *each) {
    int32_t sides = 0;
    for (uint32_t left = (uint32_t)ONE_OF(each, 1, 1, 2, 4); left > 0; left--)
        sides |= 1 << draw_below(each, 9);
    return sides;
}

static void draw_points(step_case *each, void *field) {
    const size_t count = 1 + draw_below(each, MAX_POINTS);
    for (size_t index = 0; index < count; index++)
        for (int axis = 0; axis < 3; axis++)
            each->points[index].position[axis] = draw_below(each, each->input->size[axis]);
    *(const vh_point **)field = each->points;
    memcpy((char *)field + sizeof(void *), &count, sizeof count);
}

static pattern pattern_for_within(step_case *each) {
    return (pattern)ONE_OF(each, DENSE, DENSE, PARCELS, PERCOLATION);
}

static pattern pattern_for_mask(step_case *each) {
    return (pattern)ONE_OF(each, PERCOLATION, BLOBS, EXTREMES);
}

static pattern pattern_for_seeds(step_case *each) {
    if (vh_image_voxel_count(each->input) < 500) /* EXTREMES are no labels, which must be noticed */
        return (pattern)ONE_OF(each, SPECKS, SPECKS, PERCOLATION, EXTREMES);
    return (pattern)ONE_OF(each, SPECKS, SPECKS, SPECKS, SPECKS, BLOBS);
}

vh_image *draw_image(step_case *each, pattern (*draw_pattern)(step_case *each)) {
    const int64_t *size = each->input->size;
    const int64_t volumes = draw_below(each, 2) ? size[3] : 1;
    const vh_type type = (vh_type)draw_below(each, TYPE_COUNT);
    vh_image *image = make_image(type, (int64_t[]){size[0], size[1], size[2], volumes},
                                 draw_pattern(each), &each->random);
    ASSERT_OK(vh_image_copy_geometry(context, image, each->input));
    return image;
}

void draw_seed_labels(step_case *each, const vh_option *option, void *field) {
    *(vh_image **)field = draw_image(each, pattern_for_seeds);
}

static vh_image *draw_mask(step_case *each, const vh_option *option) {
    vh_image *image =
        draw_image(each, is_named(option, "within") ? pattern_for_within : pattern_for_mask);
    make_mask_argument(image);
    if (mode_says(each->mode, "disturbed"))
        disturb_mask(image, &each->random);
    return image;
}

static void draw_by_kind(step_case *each, const vh_option *option, void *field) {
    switch (option->info.kind) {
    case VH_OPTION_NUMBER:
        *(double *)field = draw_number(each, option);
        break;
    case VH_OPTION_INTEGER:
        *(int32_t *)field =
            is_named(option, "connectivity") ? draw_connectivity(each) : draw_integer(each, option);
        break;
    case VH_OPTION_CHOICE:
        *(int32_t *)field = mode_choice(each->mode, option);
        break;
    case VH_OPTION_FLAG:
        *(int32_t *)field = 1;
        break;
    case VH_OPTION_SIDES:
        *(int32_t *)field = draw_sides(each);
        break;
    case VH_OPTION_ORIENTATION:
        draw_orientation(&each->random, field);
        break;
    case VH_OPTION_AMOUNT:
        *(vh_amount *)field = draw_amount(each, draw_below(each, 1001) / 1000.0);
        break;
    case VH_OPTION_VOXEL_POINT:
        draw_points(each, field);
        break;
    case VH_OPTION_IMAGE:
        *(vh_image **)field = draw_mask(each, option);
        break;
    case VH_OPTION_RAS_POINT:
    case VH_OPTION_LPS_POINT: /* These become voxels before any back end sees them. */
        break;
    default:
        ck_abort_msg("%s: the step's test must name a draw for --%s", each->name,
                     option->info.name);
    }
}

static draw_fn draw_for(const step_test *test, const vh_option *option) {
    for (size_t index = 0; index < VH_COUNT(test->draws) && test->draws[index].option; index++)
        if (is_named(option, test->draws[index].option))
            return test->draws[index].draw;
    return draw_by_kind;
}

/* Takes the image. A step that adds a mask refuses voxels beyond its grid, so it gets them seldom.
 */
static vh_image *shift_image(step_case *each, const vh_option *option, vh_image *image) {
    const extent box = draw_extent(image, false, &each->random);
    const bool repeats = !option->is_added || draw_below(each, 5) == 0;
    vh_image *shifted = copy_extent_reoriented(image, &box, repeats, &each->random);
    vh_image_free(image);
    return shifted;
}

static void draw_option(step_case *each, size_t index) {
    const vh_option *option = &each->step->options[index];
    const vh_image **image = vh_option_image(option, &each->options);
    if (image && each->arguments[index]) {
        *image = each->arguments[index];
        return;
    }
    draw_for(each->test, option)(each, option, vh_option_field(option, &each->options));
    if (image && is_shifted(each, option))
        *image = shift_image(each, option, (vh_image *)*image);
    if (image)
        each->arguments[index] = (vh_image *)*image;
}

static bool is_given(step_case *each, const vh_option *option) {
    if (option->info.required || option->is_operand || is_named(option, "connectivity"))
        return true;
    return is_free(each->test, option) ? draw_below(each, 5) < 2 : mode_names(each->mode, option);
}

void draw_options(step_case *each) {
    for (int attempt = 0; attempt < MAX_CHECKS; attempt++) {
        vh_step_defaults(each->step, &each->options);
        for (size_t index = 0; index < each->step->option_count; index++)
            if (is_given(each, &each->step->options[index]))
                draw_option(each, index);
        if (vh_step_check(context, each->step, &each->options) == VH_OK)
            return;
    }
    ck_abort_msg("%s: %s", each->name, vh_context_error(context));
}
