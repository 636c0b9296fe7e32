#include "definitions.h"
#include "draws.h"

static void check_given_box(const volume *v) {
    const vh_crop_options *options = v->options;
    extent box;
    bool is_beyond = false;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t end = v->size[axis] - 1;
        const int64_t last = options->last[axis] == VH_NO_INDEX ? end : options->last[axis];
        box.first[axis] = options->first[axis] == VH_NO_INDEX ? 0 : options->first[axis];
        box.size[axis] = last - box.first[axis] + 1;
        is_beyond |= box.first[axis] > end || last > end;
    }
    if (!is_refused(v, is_beyond))
        expect_extent(v, v->type, &box, 0);
}

static void check_bounding_box(const volume *v) {
    const vh_crop_options *options = v->options;
    const vh_image *mask = options->around ? options->around : v->each->input;
    int64_t first[3] = {INT64_MAX, INT64_MAX, INT64_MAX}, last[3] = {-1, -1, -1};
    for (int64_t index = 0; index < vh_image_voxel_count(mask); index++) {
        if (!(fabs(voxel_at(mask, index)) > 0))
            continue;
        int64_t at[3];
        position_of(v->size, index % v->count, at);
        for (int axis = 0; axis < 3; axis++) {
            first[axis] = vh_min(first[axis], at[axis]);
            last[axis] = vh_max(last[axis], at[axis]);
        }
    }
    if (is_refused(v, last[0] < 0))
        return;
    static const char *const names[3][2] = {
        {"first_i", "last_i"}, {"first_j", "last_j"}, {"first_k", "last_k"}};
    extent box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t margin = margin_in_voxels(v, options->margin, axis);
        const int64_t end = vh_min(last[axis] + margin, v->size[axis] - 1);
        box.first[axis] = vh_max(first[axis] - margin, 0);
        box.size[axis] = end - box.first[axis] + 1;
        EXPECT(*reported(v, names[axis][0], 1) == box.first[axis], v->each, axis);
        EXPECT(*reported(v, names[axis][1], 1) == end, v->each, axis);
    }
    expect_extent(v, v->type, &box, 0);
}

static void check_crop(const volume *v) {
    const vh_crop_options *options = v->options;
    const bool has_box = options->first[0] != VH_NO_INDEX || options->last[0] != VH_NO_INDEX;
    (has_box ? check_given_box : check_bounding_box)(v);
}

/* Now and then it is one voxel beyond the image. */
static void draw_corner(step_case *each, const vh_option *option, void *field) {
    const bool is_last = strcmp(option->info.name, "last") == 0;
    const int64_t *size = each->input->size;
    int32_t *corner = field;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t inset = draw_below(each, (size[axis] + 1) / 2);
        corner[axis] = (int32_t)(is_last ? size[axis] - 1 - inset : inset);
        if (draw_below(each, 30) == 0)
            corner[axis] = (int32_t)size[axis];
    }
    if (size[2] == 1 && draw_below(each, 2))
        corner[2] = VH_NO_INDEX;
}

static pattern pattern_for_around(step_case *each) {
    return (pattern)ONE_OF(each, SPECKS, SPECKS, BLOBS);
}

static void draw_around(step_case *each, const vh_option *option, void *field) {
    *(vh_image **)field = draw_image(each, pattern_for_around);
}

/* NaN and -0 do not count as set, and negative values do. */
static void vary_values(step_case *each) {
    float *floats = each->input->data;
    for (int64_t index = 0;
         each->input->type == VH_FLOAT32 && index < vh_image_voxel_count(each->input); index += 3)
        floats[index] = floats[index] == 0 && index % 2 ? NAN : -floats[index];
}

static const workload sparse = {.passes = 5, .large_cases = 1, PATTERNS(SPECKS, SPECKS, BLOBS)};

STEP_TEST(crop) = {
    .definition = check_crop,
    .modes = {{.options = "first last"},
              {.options = "first"},
              {.options = "last sheared"},
              {.options = "", .load = &sparse},
              {.options = "margin", .load = &sparse},
              {.options = "around margin"},
              {.options = "around shifted"}},
    .draws = {{"first", draw_corner},
              {"last", draw_corner},
              {"around", draw_around},
              {"margin", draw_margin}},
    .prepare = vary_values,
    .may_refuse = true,
};
