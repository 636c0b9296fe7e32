#include "definitions.h"
#include "draws.h"

static extent padded_extent(const volume *v) {
    const vh_pad_options *options = v->options;
    if (options->like)
        return extent_of_both(v->each->input, options->like);
    extent box;
    for (int axis = 0; axis < 3; axis++) {
        box.size[axis] = options->size[axis] != VH_NO_INDEX
                             ? options->size[axis]
                             : v->size[axis] + 2 * margin_in_voxels(v, options->margin, axis);
        box.first[axis] = -((box.size[axis] - v->size[axis]) / 2);
    }
    return box;
}

/* In a single row of voxels, nothing tells the other two axes apart. */
static void expect_same_grid(const volume *v, const vh_image *like) {
    const int64_t *size = like->size;
    const bool is_row = (size[0] == 1) + (size[1] == 1) + (size[2] == 1) >= 2;
    for (int axis = -1; axis < 3; axis++) {
        const int64_t at[3] = {axis == 0, axis == 1, axis == 2};
        int64_t found[3];
        map_position(v->each->expected, at, like, found);
        EXPECT(memcmp(at, found, sizeof at) == 0 || (is_row && index_of(size, at) < 0), v->each,
               axis);
    }
}

static void check_pad(const volume *v) {
    const vh_pad_options *options = v->options;
    const bool is_given = options->outside != VH_LEAST_VALUE;
    double outside = is_given ? options->outside : default_outside(v->each->input);
    const vh_type type = type_that_also_holds(v->type, outside);
    const extent box = padded_extent(v);
    bool is_too_small = options->like && box.size[0] * box.size[1] * box.size[2] >
                                             vh_voxels_per_volume(options->like);
    for (int axis = 0; axis < 3; axis++)
        is_too_small |= box.size[axis] < v->size[axis];
    if (is_refused(v, is_too_small || (!is_given && isnan(outside)) || would_lose_digits(v, type)))
        return;
    EXPECT(is_same(*reported(v, "outside", 1), outside), v->each, 0);
    outside = type == VH_FLOAT32 ? as_float(outside) : outside;
    if (!options->like) {
        expect_extent(v, type, &box, outside);
        return;
    }
    expect_by_position(v, type, options->like->size, outside);
    expect_same_grid(v, options->like);
}

/* Now and then it is one voxel too small. */
static void draw_size(step_case *each, const vh_option *option, void *field) {
    const int64_t *own = each->input->size;
    int32_t *size = field;
    for (int axis = 0; axis < 3; axis++)
        size[axis] =
            (int32_t)own[axis] + (draw_below(each, 30) ? (int32_t)draw_below(each, 6) : -1);
    if (own[2] == 1 && draw_below(each, 2))
        size[2] = VH_NO_INDEX;
}

static void draw_like(step_case *each, const vh_option *option, void *field) {
    const extent box = draw_extent(each->input, draw_below(each, 10) > 0, &each->random);
    *(vh_image **)field = copy_extent_reoriented(each->input, &box, false, &each->random);
}

/* Labels get 0 around them even if they hold no 0. */
static void mark_some_as_labels(step_case *each) {
    vh_image *input = each->input;
    if ((input->type == VH_UINT8 || input->type == VH_UINT16) && draw_below(each, 2))
        input->content = VH_CONTENT_LABELS;
}

STEP_TEST(pad) = {
    .definition = check_pad,
    .modes = {{.options = "margin"}, {.options = "size sheared"}, {.options = "like shifted"}},
    .draws = {{"margin", draw_margin},
              {"size", draw_size},
              {"like", draw_like},
              {"outside", draw_fill_value}},
    .prepare = mark_some_as_labels,
    .may_refuse = true,
};
