#include "core/geometry.h"
#include "draws.h"
#include "interpolation.h"
#include "scores.h"

/* This comes from the two affines alone. Without a position, the images share their centre. */
static void locate(const volume *v, const double at[3], double position[3]) {
    const vh_image *input = v->each->input, *result = v->each->expected;
    double world[3];
    vh_voxel_to_world(&result->geometry, at, world);
    EXPECT(vh_world_to_voxel(&input->geometry, world, position), v->each, 0);
    for (int axis = 0; axis < 3 && !input->geometry.placed; axis++)
        position[axis] = (at[axis] - (double)(result->size[axis] - 1) / 2) *
                             result->geometry.spacing[axis] / v->spacing[axis] +
                         (double)(v->size[axis] - 1) / 2;
}

static void expect_spacing(const volume *v, const vh_length sizes[3], int axis) {
    const vh_image *result = v->each->expected;
    const double asked = sizes[axis].value * (sizes[axis].unit ? v->spacing[axis] : 1);
    const double spacing = v->size[axis] > 1 ? asked : v->spacing[axis];
    EXPECT(fabs(result->geometry.spacing[axis] / spacing - 1) < 1e-12, v->each, axis);
    const double count = fmax(1, (double)v->size[axis] * v->spacing[axis] / spacing);
    EXPECT(fabs((double)result->size[axis] - count) <= 0.5 + 1e-9, v->each, axis);
}

static void expect_straight_box(const volume *v) {
    const vh_image *result = v->each->expected;
    EXPECT(!vh_grid_is_sheared(result), v->each, 0);
    for (int corner = 0; corner < 8; corner++) {
        double at[3], world[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (corner >> axis & 1 ? (double)v->size[axis] : 0) - 0.5;
        vh_voxel_to_world(&v->each->input->geometry, at, world);
        ck_assert(vh_world_to_voxel(&result->geometry, world, at));
        for (int axis = 0; axis < 3; axis++)
            EXPECT(at[axis] > -0.501 && at[axis] < (double)result->size[axis] - 0.499, v->each,
                   axis);
    }
}

static void expect_grid(const volume *v) {
    const vh_resample_options *options = v->options;
    const vh_image *result = v->each->expected, *like = options->like;
    const bool straightens = !like && options->size[0] < 0 && vh_grid_is_sheared(v->each->input);
    double middle[3], centre[3], corner[3];
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = (double)(result->size[axis] - 1) / 2;
    locate(v, middle, centre);
    locate(v, (double[]){-0.5, -0.5, -0.5}, corner);
    for (int axis = 0; axis < 3; axis++) {
        EXPECT(like || fabs(centre[axis] - (double)(v->size[axis] - 1) / 2) < 1e-9, v->each, axis);
        if (like) {
            EXPECT(result->size[axis] == like->size[axis], v->each, axis);
            for (int column = 0; column < 4; column++)
                EXPECT(result->geometry.affine[axis][column] == like->geometry.affine[axis][column],
                       v->each, axis);
        } else if (options->size[0] > 0) {
            EXPECT(result->size[axis] == abs(options->size[axis]), v->each, axis);
            EXPECT(fabs(corner[axis] + 0.5) < 1e-9, v->each, axis);
        } else if (!straightens) {
            expect_spacing(v, options->voxel_size, axis);
        }
    }
    if (straightens)
        expect_straight_box(v);
}

static vh_interpolation method_of(const volume *v) {
    const vh_interpolation given = ((const vh_resample_options *)v->options)->interpolation;
    return given                                          ? given
           : v->each->input->content == VH_CONTENT_VALUES ? VH_INTERPOLATION_LINEAR
                                                          : VH_INTERPOLATION_LABELS;
}

/* Returns the error that blended values may have. It is not finite if a voxel is not. */
static double filter_values(const volume *v) {
    const vh_resample_options *options = v->options;
    double greatest = 0, origin[3], steps[3][3];
    for (int64_t index = 0; index < v->count; index++)
        greatest = fmax(greatest, isnan(v->values[index]) ? INFINITY : fabs(v->values[index]));
    locate(v, (double[]){0, 0, 0}, origin);
    for (int axis = 0; axis < 3; axis++)
        locate(v, (double[]){axis == 0, axis == 1, axis == 2}, steps[axis]);
    for (int axis = 0; axis < 3 && options->antialias; axis++) {
        const double factor =
            hypot(hypot(steps[0][axis] - origin[axis], steps[1][axis] - origin[axis]),
                  steps[2][axis] - origin[axis]);
        blur_along(v->values, v->size, axis,
                   fmax(0, (fmin(factor, (double)v->size[axis]) - 1) / 2));
    }
    for (int axis = 0; axis < 3 && options->interpolation == VH_INTERPOLATION_CUBIC; axis++)
        solve_spline_along(v->values, v->size, axis);
    return greatest * (options->interpolation == VH_INTERPOLATION_CUBIC ? 1e-4 : 2e-6);
}

/* Rounds what is meant to be a centre or a face. Returns false if it only comes close to one. */
static bool settle(double position[3]) {
    bool is_clear = true;
    for (int axis = 0; axis < 3; axis++) {
        const double half = rint(2 * position[axis]) / 2, gap = fabs(position[axis] - half);
        position[axis] = gap < 1e-9 ? half : position[axis];
        is_clear &= gap < 1e-9 || gap > 1e-3;
    }
    return is_clear;
}

static void expect_voxel(const volume *v, int64_t index, const double position[3], double error) {
    const vh_resample_options *options = v->options;
    const double found = v->result[index];
    double wanted;
    switch (method_of(v)) {
    case VH_INTERPOLATION_NEAREST:
        EXPECT(is_same(found, nearest_at(v->values, v->size, position)), v->each, index);
        break;
    case VH_INTERPOLATION_LABELS:
        EXPECT(!label_at(v->values, v->size, position, &wanted) || is_same(found, wanted), v->each,
               index);
        break;
    case VH_INTERPOLATION_CUBIC: /* The coefficients of the greatest floats overflow. */
        EXPECT(error > 1e30 || fabs(found - spline_at(v->values, v->size, position)) <= error,
               v->each, index);
        break;
    default:
        wanted = linear_at(v->values, v->size, position);
        EXPECT(isfinite(wanted) ? fabs(found - wanted) <= error + 1e-44
                                : is_same(found, wanted) || (options->antialias && error > 1e30),
               v->each, index);
    }
}

static void expect_outside(const volume *v, int64_t index) {
    const vh_resample_options *options = v->options;
    const vh_image *input = v->each->input;
    const double outside = *reported(v, "outside", 1);
    EXPECT(is_same(v->result[index],
                   v->each->expected->type == VH_FLOAT32 ? as_float(outside) : outside),
           v->each, index);
    if (options->outside != VH_LEAST_VALUE)
        EXPECT(is_same(outside, options->outside), v->each, index);
    else
        EXPECT(outside == (method_of(v) == VH_INTERPOLATION_LABELS ? 0 : default_outside(input)),
               v->each, index);
}

static void expect_values(const volume *v) {
    const vh_image *result = v->each->expected;
    const double error = filter_values(v);
    double outside = NAN;
    bool has_outside = false;
    for (int64_t index = 0; index < vh_voxels_per_volume(result); index++) {
        int64_t at[3];
        double position[3];
        position_of(result->size, index, at);
        locate(v, (double[]){(double)at[0], (double)at[1], (double)at[2]}, position);
        if (!settle(position))
            continue;
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++)
            is_inside &= position[axis] >= -0.5 && position[axis] < (double)v->size[axis] - 0.5;
        if (is_inside) {
            expect_voxel(v, index, position, error);
            continue;
        }
        if (!has_outside)
            expect_outside(v, index);
        EXPECT(!has_outside || is_same(v->result[index], outside), v->each, index);
        outside = v->result[index];
        has_outside = true;
    }
}

/* The other modes show that the step without argmax is right. */
static void expect_two_steps(const volume *v) {
    vh_resample_options apart = *(const vh_resample_options *)v->options;
    apart.argmax = 0;
    apart.outside = 0;
    apart.interpolation = method_of(v);
    vh_image *scores = decoded_copy(v->each->input), *resampled = NULL;
    ck_assert(vh_resample(v->each->plain, scores, &apart, &resampled) == VH_OK);
    expect_argmax(v, resampled);
    vh_image_free(resampled);
    vh_image_free(scores);
}

static void check_resample(const volume *v) {
    const vh_resample_options *options = v->options;
    const bool blends =
        method_of(v) == VH_INTERPOLATION_LINEAR || method_of(v) == VH_INTERPOLATION_CUBIC;
    const vh_type type = blends ? VH_FLOAT32
                         : options->outside == VH_LEAST_VALUE
                             ? v->type
                             : type_that_also_holds(v->type, options->outside);
    /* Only the image's values can be a cause: what would be lost, or that there are none. */
    const bool is_unfit = !blends && !options->argmax && would_lose_digits(v, type);
    if (is_refused(v, is_unfit || (!v->result && isnan(default_outside(v->each->input)))))
        return;
    expect_grid(v);
    if (options->argmax && v->number == 0)
        expect_two_steps(v);
    if (options->argmax)
        return;
    EXPECT(v->each->expected->type == type, v->each, 0);
    expect_values(v);
}

/* The factors of an image's three axes multiply its voxels by at most 4. */
static void draw_factors(step_case *each, double factors[3]) {
    double room = vh_voxels_per_volume(each->input) < 500 ? 60 : 4;
    for (uint32_t turn = 0, first = draw_below(each, 3); turn < 3; turn++) {
        const double factor = fmin(ONE_OF(each, 1, 2, 4, 1.5, 1.25, 1.37, 0.5, 0.71, 0.3), room);
        factors[(first + turn) % 3] = factor;
        room /= fmax(factor, 1);
    }
}

static void draw_size(step_case *each, const vh_option *option, void *field) {
    double factors[3];
    draw_factors(each, factors);
    int32_t *size = field;
    for (int axis = 0; axis < 3; axis++)
        size[axis] = (int32_t)ceil((double)each->input->size[axis] * factors[axis]);
    if (each->input->size[2] == 1 && draw_below(each, 2))
        size[2] = VH_NO_INDEX;
}

static void draw_voxel_size(step_case *each, const vh_option *option, void *field) {
    double factors[3];
    draw_factors(each, factors);
    vh_length *sizes = field;
    for (int axis = 0; axis < 3; axis++) {
        /* The straight box around a long, sheared row is far larger than the row. */
        const double step = (mode_says(each->mode, "sheared") ? 3 : 1) / factors[axis];
        sizes[axis] = draw_below(each, 2)
                          ? (vh_length){step * each->input->geometry.spacing[axis], VH_LENGTH_MM}
                          : (vh_length){step, VH_LENGTH_VOXELS};
    }
}

static void rotate(step_case *each, int about, double matrix[3][4]) {
    const double tangent = ONE_OF(each, 0.002, 0.1, -0.3, 1),
                 cosine = 1 / sqrt(1 + tangent * tangent);
    double *a = matrix[(about + 1) % 3], *b = matrix[(about + 2) % 3];
    for (int column = 0; column < 3; column++) {
        const double before = a[column];
        a[column] = cosine * (before - tangent * b[column]);
        b[column] = cosine * (tangent * before + b[column]);
    }
}

/* A grid in any of the 48 orientations, with a voxel near the input's centre. */
static void draw_like(step_case *each, const vh_option *option, void *field) {
    const vh_image *input = each->input;
    double factors[3], matrix[3][4] = {0};
    draw_factors(each, factors);
    int64_t size[3];
    const uint32_t first = draw_below(each, 2) * draw_below(each, 3);
    const uint32_t turn = draw_below(each, 4) ? 1 : 2;
    for (uint32_t column = 0; column < 3; column++) {
        const uint32_t axis = (first + turn * column) % 3;
        size[column] =
            (int64_t)((double)input->size[axis] * factors[axis]) + 1 + draw_below(each, 2);
        matrix[axis][column] = ONE_OF(each, 1, 1, -1) / factors[axis];
    }
    for (uint32_t left = mode_says(each->mode, "rotated") ? 1 + draw_below(each, 2) : 0; left;
         left--)
        rotate(each, (int)draw_below(each, 3), matrix);
    for (int axis = 0; axis < 3; axis++) {
        matrix[axis][3] = (double)(input->size[axis] - 1) / 2 + ONE_OF(each, 0, 0, 0.25, -0.4);
        for (int column = 0; column < 3; column++)
            matrix[axis][3] -= matrix[axis][column] * floor((double)size[column] / 2);
    }
    vh_geometry geometry = input->geometry;
    vh_transform_affine(geometry.affine, matrix);
    vh_image *like =
        make_image(VH_UINT8, (int64_t[]){size[0], size[1], size[2], 1}, SPECKS, &each->random);
    ASSERT_OK(vh_image_set_affine(context, like, (const double *)geometry.affine));
    *(vh_image **)field = like;
}

static void prepare(step_case *each) {
    if (mode_says(each->mode, "like") && !each->input->geometry.placed)
        place_in_patient(each->input, &each->random);
    if (mode_says(each->mode, "argmax"))
        make_scores(each);
    if (mode_says(each->mode, "marked"))
        each->input->content = VH_CONTENT_LABELS;
}

static const workload values = {.passes = 3, .large_cases = 1, PATTERNS(TISSUE, TISSUE, EXTREMES)};
static const workload labels = {
    .passes = 3, .large_cases = 1, PATTERNS(PARCELS, BLOBS, PERCOLATION, EXTREMES)};
static const workload few = {.passes = 2, .skips_blocks = true, PATTERNS(TISSUE, EXTREMES)};

STEP_TEST(resample) = {
    .definition = check_resample,
    .modes = {{.options = "size interpolation=linear"},
              {.options = "size interpolation=cubic", .load = &few},
              {.options = "size interpolation=labels", .load = &labels},
              {.options = "size interpolation=linear antialias", .load = &few},
              {.options = "size interpolation=auto argmax"},
              {.options = "voxel-size interpolation=linear", .load = &few},
              {.options = "voxel-size interpolation=auto marked sheared", .load = &few},
              {.options = "like interpolation=nearest outside"},
              {.options = "like interpolation=linear"},
              {.options = "like interpolation=cubic outside"},
              {.options = "like interpolation=labels", .load = &labels},
              {.options = "like interpolation=auto argmax"},
              {.options = "like rotated interpolation=nearest", .load = &few},
              {.options = "like rotated interpolation=linear outside"},
              {.options = "like rotated interpolation=cubic antialias", .load = &few},
              {.options = "like rotated interpolation=labels outside", .load = &labels},
              {.options = "like rotated interpolation=auto argmax", .load = &few},
              {.options = "like interpolation=nearest argmax", .load = &few}},
    .load = &values,
    .draws = {{"size", draw_size},
              {"voxel-size", draw_voxel_size},
              {"like", draw_like},
              {"outside", draw_fill_value}},
    .prepare = prepare,
    .may_refuse = true,
};
