/* The steps with a ball. */
#include "core/geometry.h"
#include "draws.h"
#include "neighbours.h"
#include "per_label.h"

#include <float.h>

/* The length in radii of an offset. Along the axes whose radii are in mm, it is the length of the
 * sum of the affine's columns, each over its radius. */
static double length_in_radii(const volume *v, const int64_t offset[3]) {
    const vh_length *radius = ((const vh_ball_options *)v->options)->radius;
    double world[3] = {0}, square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double part = offset[axis] ? (double)offset[axis] / radius[axis].value : 0;
        const bool in_mm = radius[axis].unit == VH_LENGTH_MM && isfinite(part);
        for (int row = 0; in_mm && row < 3; row++)
            world[row] += part * v->each->input->geometry.affine[row][axis];
        square += in_mm ? 0 : part * part;
    }
    return sqrt(square + world[0] * world[0] + world[1] * world[1] + world[2] * world[2]);
}

static void spread_row(const volume *v, bool set, const int64_t first[3], int64_t last_x,
                       const int64_t *counts_before, double *spread) {
    const int64_t *size = v->size;
    for (int64_t z = vh_max(0, -first[2]); z < vh_min(size[2], size[2] - first[2]); z++) {
        for (int64_t y = vh_max(0, -first[1]); y < vh_min(size[1], size[1] - first[1]); y++) {
            const int64_t *row =
                counts_before + ((z + first[2]) * size[1] + y + first[1]) * size[0];
            for (int64_t x = 0; x < size[0]; x++) {
                const int64_t from = vh_max(0, x + first[0]), end = vh_min(size[0], x + last_x + 1);
                if (from < end && row[end] > row[from])
                    spread[(z * size[1] + y) * size[0] + x] = set;
            }
        }
    }
}

/* Tries every offset. The ball is convex, so those in one of its rows are a run. */
static void spread_sheared(const volume *v, bool set) {
    int64_t *counts_before = calloc(v->count + 1, sizeof *counts_before);
    for (int64_t index = 0; index < v->count; index++)
        counts_before[index + 1] = counts_before[index] + ((v->values[index] != 0) == set);
    for (int64_t z = 1 - v->size[2]; z < v->size[2]; z++) {
        for (int64_t y = 1 - v->size[1]; y < v->size[1]; y++) {
            int64_t first = INT64_MAX, last = INT64_MIN;
            for (int64_t x = 1 - v->size[0]; x < v->size[0]; x++) {
                if ((float)length_in_radii(v, (int64_t[]){x, y, z}) <= 1 + FLT_EPSILON) {
                    first = vh_min(first, x);
                    last = x;
                }
            }
            if (first <= last)
                spread_row(v, set, (int64_t[]){first, y, z}, last, counts_before, v->values);
        }
    }
    free(counts_before);
}

/* Spreads the set voxels over a ball, or else the unset ones. */
static void spread(const volume *v, bool set) {
    if (mode_says(v->each->mode, "sheared")) {
        spread_sheared(v, set);
        return;
    }
    const vh_length *radius = ((const vh_ball_options *)v->options)->radius;
    double radii_per_step[3];
    for (int axis = 0; axis < 3; axis++)
        radii_per_step[axis] =
            (radius[axis].unit == VH_LENGTH_MM ? v->spacing[axis] : 1) / radius[axis].value;
    double *distances = distances_to(v, set, radii_per_step);
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = (distances[index] <= 1 + FLT_EPSILON) == set;
    free(distances);
}

/* The ball's half-width along an axis is the length of that row of the inverse affine, in radii. */
static int64_t room_for_ball(const volume *v, int axis) {
    const vh_length radius = ((const vh_ball_options *)v->options)->radius[axis];
    vh_geometry linear = v->each->input->geometry;
    double square = 0;
    for (int row = 0; row < 3; row++)
        linear.affine[row][3] = 0;
    for (int row = 0; row < 3; row++) {
        double voxel[3];
        vh_world_to_voxel(&linear, (double[]){row == 0, row == 1, row == 2}, voxel);
        square += voxel[axis] * voxel[axis];
    }
    const double voxels = radius.value * (radius.unit == VH_LENGTH_MM ? sqrt(square) : 1);
    return v->size[axis] == 1 ? 0 : (int64_t)(voxels + 0.5);
}

static double *padded_voxel(const volume *v, const volume *padded, int64_t index) {
    int64_t at[3], moved = 0;
    position_of(v->size, index, at);
    for (int axis = 2; axis >= 0; axis--)
        moved = moved * padded->size[axis] + at[axis] + (padded->size[axis] - v->size[axis]) / 2;
    return &padded->values[moved];
}

static void close_padded(const volume *v) {
    int64_t size[3];
    for (int axis = 0; axis < 3; axis++)
        size[axis] = v->size[axis] + 2 * room_for_ball(v, axis);
    volume padded = *v;
    padded.size = size;
    padded.count = size[0] * size[1] * size[2];
    padded.values = calloc(padded.count, sizeof *padded.values);
    for (int64_t index = 0; index < v->count; index++)
        *padded_voxel(v, &padded, index) = v->values[index];
    spread(&padded, true);
    spread(&padded, false);
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = *padded_voxel(v, &padded, index);
    free(padded.values);
}

static void change_mask(const volume *v) {
    const vh_step *step = v->each->step;
    if (step == &vh_step_close)
        close_padded(v);
    else
        spread(v, step == &vh_step_dilate);
    if (step == &vh_step_open)
        spread(v, true);
}

/* NaN is the greatest value, and -0 is less than 0. */
static bool is_less(double a, double b) {
    if (isnan(a) || isnan(b))
        return !isnan(a);
    return a < b || (a == b && signbit(a) && !signbit(b));
}

/* Each voxel takes the value at an offset, if that is in the image and is more extreme. */
static void take_from_offset(const volume *v, const double *values, const int64_t offset[3],
                             bool greatest) {
    const int64_t *size = v->size;
    const int64_t shift = (offset[2] * size[1] + offset[1]) * size[0] + offset[0];
    for (int64_t z = vh_max(0, -offset[2]); z < vh_min(size[2], size[2] - offset[2]); z++) {
        for (int64_t y = vh_max(0, -offset[1]); y < vh_min(size[1], size[1] - offset[1]); y++) {
            for (int64_t x = vh_max(0, -offset[0]); x < vh_min(size[0], size[0] - offset[0]); x++) {
                const int64_t index = (z * size[1] + y) * size[0] + x;
                const double own = v->values[index], other = values[index + shift];
                if (greatest ? is_less(own, other) : is_less(other, own))
                    v->values[index] = other;
            }
        }
    }
}

static void spread_values(const volume *v, bool greatest) {
    double *values = malloc(v->count * sizeof *values);
    memcpy(values, v->values, v->count * sizeof *values);
    int64_t room[3];
    for (int axis = 0; axis < 3; axis++)
        room[axis] = vh_min(room_for_ball(v, axis) + 1, v->size[axis] - 1);
    for (int64_t z = -room[2]; z <= room[2]; z++)
        for (int64_t y = -room[1]; y <= room[1]; y++)
            for (int64_t x = -room[0]; x <= room[0]; x++)
                if ((float)length_in_radii(v, (int64_t[]){x, y, z}) <= 1 + FLT_EPSILON)
                    take_from_offset(v, values, (int64_t[]){x, y, z}, greatest);
    free(values);
}

static void check_values(const volume *v) {
    const vh_step *step = v->each->step;
    const bool dilates_first = step == &vh_step_dilate || step == &vh_step_close;
    spread_values(v, dilates_first);
    if (step == &vh_step_open || step == &vh_step_close)
        spread_values(v, !dilates_first);
    expect_voxels(v, v->type, v->values);
    for (int64_t index = 0; index < v->count; index++)
        EXPECT(v->values[index] != 0 || signbit(v->values[index]) == signbit(v->result[index]),
               v->each, index);
}

static void check_ball(const volume *v) {
    if (((const vh_ball_options *)v->options)->grey) {
        check_values(v);
        return;
    }
    if (((const vh_ball_options *)v->options)->per_label) {
        expect_per_label(v, change_mask, length_in_radii);
        return;
    }
    change_mask(v);
    expect_mask(v, v->values);
}

/* Small balls, those with a voxel right on their surface among them; ellipsoids; balls in mm; rods
 * that end around the edge of a word; and two kinds with too many rows to be shifted. */
static void draw_any_radii(step_case *each, vh_length *radii) {
    const double small = ONE_OF(each, 0, 0.9, 1, M_SQRT2, sqrt(3), 2, sqrt(5), 3, 5);
    const double scale = each->input->geometry.spacing[draw_below(each, 3)];
    const double mm = ONE_OF(each, 1, 2, 3.5) * scale, large = ONE_OF(each, 11, 13, 14.5, 17);
    const double rod = ONE_OF(each, 31, 32, 33, 62, 63, 64, 65, 130);
    for (int axis = 0; axis < 3; axis++) {
        const double thin = draw_below(each, 8) / 2.0,
                     wide = axis == 0 ? thin : 12 + draw_below(each, 12);
        const double values[VARIANTS] = {small, large, mm, axis == 0 ? rod : thin, thin, wide};
        radii[axis] = (vh_length){values[each->variant],
                                  each->variant == 2 ? VH_LENGTH_MM : VH_LENGTH_VOXELS};
        /* Only millimetres feel a shear. */
        if (mode_says(each->mode, "sheared") && (each->variant != 4 || axis != 1))
            radii[axis] =
                (vh_length){each->variant == 0 ? 1 + small : values[each->variant], VH_LENGTH_MM};
    }
}

/* Balls and ellipsoids within the reach of each of the GPU's tiles; balls in mm; balls just beyond
 * the tiles; rods, whose chords take several passes; and discs of many short chords. */
static void draw_grey_radii(step_case *each, vh_length *radii) {
    const double *spacing = each->input->geometry.spacing;
    const double least = fmin(spacing[0], fmin(spacing[1], spacing[2]));
    const bool is_large = vh_voxels_per_volume(each->input) > 10000;
    const double small = ONE_OF(each, 0, 1, M_SQRT2, 2, 3, 3, 4.9);
    const double mm = ONE_OF(each, 1, 2, 3.5, 4.5) * least;
    const double rod = ONE_OF(each, 9, 16, 33, 64, 130), round = is_large ? 2 : ONE_OF(each, 8, 9);
    const int long_axis = (int)draw_below(each, 3);
    for (int axis = 0; axis < 3; axis++) {
        const double thin = draw_below(each, 5) / 2.0, middling = 5 + draw_below(each, 8) / 2.0;
        const double values[VARIANTS] = {small,
                                         axis == long_axis || !is_large ? middling : thin,
                                         mm,
                                         axis == long_axis ? 9.5 : round,
                                         axis == 0 ? rod : thin,
                                         axis == 0 ? thin : 9 + draw_below(each, 4)};
        const bool in_mm = each->variant == 2;
        radii[axis] = (vh_length){values[each->variant], in_mm ? VH_LENGTH_MM : VH_LENGTH_VOXELS};
        if (mode_says(each->mode, "sheared") && !in_mm)
            radii[axis] = (vh_length){radii[axis].value * spacing[axis], VH_LENGTH_MM};
    }
}

/* The definition runs once for each label, so labels get small balls, and others on small images.
 */
static void draw_radii(step_case *each, const vh_option *option, void *field) {
    vh_length *radii = field;
    if (mode_says(each->mode, "grey")) {
        draw_grey_radii(each, radii);
        return;
    }
    if (!mode_says(each->mode, "per-label") || vh_voxels_per_volume(each->input) < 100) {
        draw_any_radii(each, radii);
        return;
    }
    const double *spacing = each->input->geometry.spacing;
    const double mm = ONE_OF(each, 1, 1.5, 2, 3) * fmin(spacing[0], fmin(spacing[1], spacing[2]));
    const bool in_mm = mode_says(each->mode, "sheared") || draw_below(each, 2);
    for (int axis = 0; axis < 3; axis++)
        radii[axis] = in_mm ? (vh_length){mm, VH_LENGTH_MM}
                            : (vh_length){ONE_OF(each, 0, 1, 1, 1.5, 2), VH_LENGTH_VOXELS};
}

/* `close` works on a padded image, which must stay small enough for its definition. */
static void draw_closing_radii(step_case *each, const vh_option *option, void *field) {
    vh_length *radii = field;
    draw_radii(each, option, radii);
    if (mode_says(each->mode, "grey"))
        return;
    const double most = (double)vh_voxels_per_volume(each->input) * 2 +
                        (mode_says(each->mode, "per-label") ? 15000 : 150000);
    for (;;) {
        double padded = mode_says(each->mode, "sheared") ? 8 : 1;
        for (int axis = 0; axis < 3; axis++) {
            const double unit =
                radii[axis].unit == VH_LENGTH_MM ? each->input->geometry.spacing[axis] : 1;
            padded *= (double)each->input->size[axis] + 2 * floor(radii[axis].value / unit);
        }
        if (padded <= most || radii[0].value + radii[1].value + radii[2].value < 0.1)
            return;
        for (int axis = 0; axis < 3; axis++)
            radii[axis].value *= 0.75;
    }
}

static const workload sparse = {
    .passes = 24, .large_cases = 6, PATTERNS(SPECKS, BLOBS, SPECKS, BLOBS, SPECKS, PERCOLATION)};
static const workload dense = {
    .passes = 24, .large_cases = 6, PATTERNS(PINHOLES, BLOBS, PINHOLES, PINHOLES, BLOBS, DENSE)};
static const workload sheared = {
    .passes = 12, .skips_blocks = true, PATTERNS(SPECKS, BLOBS, CRUMBS)};
static const workload sheared_labels = {.passes = 3, .skips_blocks = true, PATTERNS(SHELLS, BLOBS)};
static const workload many_values = {
    .passes = 12, .large_cases = 6, PATTERNS(TISSUE, EXTREMES, SPECKS)};
static const workload few_values = {.passes = 6, .skips_blocks = true, PATTERNS(TISSUE, EXTREMES)};

STEP_TEST(dilate) = {
    .definition = check_ball,
    .load = &sparse,
    .modes = {{.options = "", .seed = 52},
              {.options = "sheared", .load = &sheared, .seed = 65},
              {.options = "per-label", .load = &label_maps},
              {.options = "per-label sheared", .load = &sheared_labels},
              {.options = "grey", .load = &many_values},
              {.options = "grey sheared", .load = &many_values}},
    .draws = {{"radius", draw_radii}},
    .uses_variants = true,
    .is_slow = true,
};

STEP_TEST(erode) = {
    .definition = check_ball,
    .load = &dense,
    .modes = {{.options = "", .seed = 53},
              {.options = "per-label", .load = &label_maps},
              {.options = "per-label sheared", .load = &sheared_labels},
              {.options = "grey", .load = &many_values}},
    .draws = {{"radius", draw_radii}},
    .uses_variants = true,
    .is_slow = true,
};

STEP_TEST(open) = {
    .definition = check_ball,
    .load = &dense,
    .modes = {{.options = "", .seed = 54},
              {.options = "per-label", .load = &label_maps},
              {.options = "grey", .load = &few_values}},
    .draws = {{"radius", draw_radii}},
    .uses_variants = true,
    .is_slow = true,
};

STEP_TEST(close) = {
    .definition = check_ball,
    .load = &sparse,
    .modes = {{.options = "", .seed = 55},
              {.options = "sheared", .load = &sheared, .seed = 66},
              {.options = "per-label", .load = &label_maps},
              {.options = "per-label sheared", .load = &sheared_labels},
              {.options = "grey", .load = &few_values},
              {.options = "grey sheared", .load = &few_values}},
    .draws = {{"radius", draw_closing_radii}},
    .uses_variants = true,
    .is_slow = true,
};
