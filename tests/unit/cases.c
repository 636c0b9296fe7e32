#include "cases.h"

#include "patterns.h"

#include <stdio.h>
#include <stdlib.h>

enum { VARIANTS = 6, MAX_DRAWS = 5000 };

/* Axes of 1, 2 and 3, primes, sizes on and past the edges of words and tiles, 2D and 4D. */
static const int64_t shapes[][4] = {{1, 1, 1, 1},   {2, 3, 1, 1},   {1, 7, 5, 1},
                                    {3, 2, 2, 1},   {13, 11, 7, 1}, {1025, 3, 2, 1},
                                    {67, 71, 1, 1}, {64, 33, 3, 1}, {131, 35, 3, 1},
                                    {3, 70, 61, 1}, {5, 3, 150, 1}, {128, 4, 2, 2}};
/* Many tiles, blocks and tasks; too slow to combine with everything else. */
static const int64_t large_shape[4] = {272, 75, 37, 1};

static const vh_step *computing_step(int index) {
    size_t at = 0;
    while (!vh_step_of(vh_step_at(at))->run || index-- > 0)
        at++;
    return vh_step_of(vh_step_at(at));
}

int case_rounds(void) {
    int steps = 0;
    for (size_t at = 0; vh_step_at(at); at++)
        steps += vh_step_of(vh_step_at(at))->run != NULL;
    return steps * TYPE_COUNT;
}

static int choice_count(const vh_step *step) {
    int most = 1;
    for (size_t index = 0; index < step->option_count; index++) {
        const char *const *choices = step->options[index].info.choices;
        while (choices && choices[most])
            most++;
    }
    return most;
}

static uint32_t draw(step_case *each, int64_t bound) {
    return random_below(&each->random, (uint32_t)bound);
}

static double any_value(step_case *each) {
    return voxel_at(each->input, draw(each, vh_image_count(each->input)));
}

static double draw_number(step_case *each, const vh_option_info *option, double preset) {
    if (draw(each, 3) == 0)
        return preset;
    if (isfinite(option->greatest))
        return 1 + draw(each, 40) / 10.0;
    const double value = any_value(each) + (draw(each, 2) ? 0 : draw(each, 9) / 2.0 - 2);
    return option->least == 0 ? fabs(value - any_value(each)) : value;
}

/* Each specialised window, then odd ones, then one that outruns a small image's axis. */
static void draw_widths(step_case *each, int variant, int32_t widths[3]) {
    static const int32_t special[][3] = {{3, 3, 3}, {5, 5, 5}, {3, 3, 1}, {5, 5, 1}};
    for (int axis = 0; axis < 3; axis++)
        widths[axis] = variant < 4 ? special[variant][axis]
                                   : 1 + 2 * (int32_t)draw(each, variant == 4 ? 4 : 1);
    if (variant == 5)
        widths[draw(each, 3)] = vh_image_count(each->input) < 50 ? 1601 : 17;
}

/* With 4 sigmas, these give every radius of the fused kernel, mixed passes and long kernels. */
static void draw_lengths(step_case *each, int variant, vh_length lengths[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double small = draw(each, 9) / 4.0;
        const double values[VARIANTS] = {
            1, 2, small, small, draw(each, 2) ? small : 3.3, draw(each, 2) ? 0 : 17};
        lengths[axis] = (vh_length){values[variant], variant == 3 ? VH_UNIT_MM : VH_UNIT_VOXELS};
    }
}

static void draw_points(step_case *each, void *field) {
    const size_t count = draw(each, MAX_POINTS + 1);
    for (size_t index = 0; index < count; index++)
        for (int axis = 0; axis < 3; axis++)
            each->points[index].position[axis] = draw(each, each->input->size[axis]);
    *(const vh_point **)field = each->points;
    memcpy((char *)field + sizeof(void *), &count, sizeof count);
}

static void draw_option(step_case *each, size_t index, int choice, int variant) {
    const vh_option_info *option = &each->step->options[index].info;
    void *field = vh_option_field(&each->step->options[index], &each->options);
    switch (option->kind) {
    case VH_OPTION_NUMBER:
        *(double *)field = draw_number(each, option, *(double *)field);
        break;
    case VH_OPTION_INTEGER:
        *(int32_t *)field = (int32_t)draw(each, (int64_t)option->greatest + 1);
        break;
    case VH_OPTION_CHOICE:
        *(int32_t *)field = choice;
        break;
    case VH_OPTION_AXIS_INTEGERS:
        draw_widths(each, variant, field);
        break;
    case VH_OPTION_AXIS_LENGTHS:
        draw_lengths(each, variant, field);
        break;
    case VH_OPTION_VOXEL_POINT:
        draw_points(each, field);
        break;
    case VH_OPTION_IMAGE:
        *(vh_image **)field = draw(each, 3) ? NULL : each->arguments[index];
        break;
    default: /* World points become voxels before any back end sees them. */
        break;
    }
}

size_t last_results(const vh_context *from, double results[VH_MAX_RESULTS]) {
    const vh_report *report = vh_context_report(from);
    for (size_t index = 0; index < report->result_count; index++)
        results[index] = report->results[index].values[report->results[index].count - 1];
    return report->result_count;
}

/* Draws until the step accepts its options; false if it never does, as on an image of one NaN. */
static bool draw_options(step_case *each, vh_context *plain, int choice, int variant) {
    for (int attempt = 0; attempt < MAX_DRAWS; attempt++) {
        vh_step_defaults(each->step, &each->options);
        for (size_t index = 0; index < each->step->option_count; index++)
            draw_option(each, index, choice, variant);
        if (vh_step_call(plain, each->step, each->input, &each->options, &each->expected) ==
            VH_OK) {
            each->result_count = last_results(plain, each->results);
            return true;
        }
    }
    return false;
}

static void try_case(int round, vh_context *plain, const int64_t size[4], int choice, int variant,
                     uint32_t number, void (*visit)(step_case *)) {
    const vh_type type = (vh_type)(round % TYPE_COUNT);
    step_case each = {.step = computing_step(round / TYPE_COUNT),
                      .random = (uint64_t)round << 32 | number};
    const pattern kind = size == large_shape ? (pattern)variant : draw(&each, PATTERN_COUNT);
    snprintf(each.name, sizeof each.name, "%s %s %dx%dx%d, choice %d, variant %d, pattern %d",
             each.step->info.name, vh_type_name(type), (int)size[0], (int)size[1], (int)size[2],
             choice, variant, kind);
    each.input = make_image(type, size, kind, &each.random);
    ASSERT_OK(vh_image_set_spacing(context, each.input, (const double[]){0.7, 1, 2.5}));
    for (size_t index = 0; index < each.step->option_count; index++)
        if (each.step->options[index].info.kind == VH_OPTION_IMAGE)
            each.arguments[index] = make_image(draw(&each, TYPE_COUNT), size,
                                               draw(&each, 2) ? DENSE : PERCOLATION, &each.random);

    if (draw_options(&each, plain, choice, variant))
        visit(&each);
    else
        ck_assert_msg(vh_image_count(each.input) == 1, "%s: %s", each.name,
                      vh_context_error(plain));
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        vh_image_free(each.arguments[index]);
    vh_image_free(each.expected);
    vh_image_free(each.input);
}

void for_cases(int round, void (*visit)(step_case *each)) {
    vh_context *plain = vh_context_create();
    ck_assert(vh_context_set_device(plain, VH_DEVICE_CPU, 0) == VH_OK &&
              vh_context_set_simd(plain, VH_SIMD_SCALAR) == VH_OK &&
              vh_context_set_threads(plain, 1) == VH_OK);
    const char *thinning = getenv("VOXHALO_TEST_EVERY");
    const uint32_t every = thinning ? (uint32_t)vh_max(1, strtol(thinning, NULL, 10)) : 1;
    const int choices = choice_count(computing_step(round / TYPE_COUNT));
    uint32_t number = round;
    for (int variant = 0; variant < VARIANTS; variant++) {
        for (int choice = 0; choice < choices; choice++)
            for (size_t shape = 0; shape < VH_COUNT(shapes); shape++)
                if (++number % every == 0)
                    try_case(round, plain, shapes[shape], choice, variant, number, visit);
        if (++number % every == 0 && (round + variant) % 2 == 0)
            try_case(round, plain, large_shape, (round + variant) / 2 % choices, variant, number,
                     visit);
    }
    vh_context_free(plain);
}
