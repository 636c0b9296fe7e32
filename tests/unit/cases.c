#include "cases.h"

#include "draws.h"

#include <stdio.h>

enum { MAX_DRAWS = 40 };

const int64_t shapes[SHAPE_COUNT][4] = {
    {1, 1, 1, 1},   {2, 3, 1, 1},    {1, 7, 5, 1},   {19, 1, 23, 1}, {3, 2, 2, 1},
    {13, 11, 7, 1}, {1025, 3, 2, 1}, {67, 71, 1, 1}, {64, 33, 3, 1}, {131, 35, 3, 1},
    {3, 70, 61, 1}, {5, 3, 150, 1},  {128, 4, 2, 2}, {35, 29, 27, 1}};
const int64_t large_shape[4] = {272, 75, 37, 1};

vh_context *create_plain_context(void) {
    vh_context *plain = vh_context_create();
    ck_assert(vh_context_set_device(plain, VH_DEVICE_CPU, 0) == VH_OK &&
              vh_context_set_simd(plain, VH_SIMD_SCALAR) == VH_OK &&
              vh_context_set_threads(plain, 1) == VH_OK);
    return plain;
}

bool input_is_mask(const step_case *each) {
    return each->step->takes_mask && !each->test->takes_any_values &&
           !(each->mode && mode_says(each->mode, "grey"));
}

bool is_shifted(const step_case *each, const vh_option *option) {
    return each->mode && mode_says(each->mode, "shifted") && option->info.role == VH_ROLE_LABELS;
}

bool is_hashed(case_key key) {
    return key.rank % 3 == 0;
}

vh_status run_plain_c(step_case *each) {
    const vh_status status =
        vh_step_call(each->plain, each->step, each->input, &each->options, &each->expected);
    if (status != VH_OK)
        return status;
    const vh_report *report = vh_context_report(each->plain);
    each->result_count = report->result_count;
    for (size_t index = 0; index < report->result_count; index++) {
        const vh_result *result = &report->results[index];
        ck_assert_uint_le(result->count, MAX_RESULT_VALUES);
        each->results[index] = (kept_result){result->name, {0}, result->count, result->per_volume};
        memcpy(each->results[index].values, result->values, result->count * sizeof(double));
    }
    return VH_OK;
}

/* One mode's run. */
typedef struct series {
    const step_mode *mode;
    case_filter wanted;
    void (*visit)(step_case *each);
    vh_context *plain;
    int number; /* of the case at hand */
    int tried;
} series;

/* Draws options until the step accepts them, which it may never do, as on an image of one NaN. The
 * first refusal is a case too, or a step could pass by refusing whatever it gets wrong. */
static void visit_draws(series *run, step_case *each) {
    for (int attempt = 0; attempt < MAX_DRAWS; attempt++) {
        draw_options(each);
        const vh_status status = run_plain_c(each);
        if (status == VH_OK) {
            run->visit(each);
            return;
        }
        ck_assert_msg(status == VH_ERROR_DATA, "%s: %s", each->name, vh_context_error(run->plain));
        if (!each->refusal[0]) {
            snprintf(each->refusal, sizeof each->refusal, "%s", vh_context_error(run->plain));
            run->visit(each);
        }
    }
}

static void prepare_mask(step_case *each) {
    if (!mode_says(each->mode, "per-label"))
        make_one_mask(each->input);
    if (mode_says(each->mode, "disturbed"))
        disturb_mask(each->input, &each->random);
    if (!each->input->geometry.placed)
        ASSERT_OK(vh_image_set_orientation(context, each->input, "RAS"));
}

static void try_case(series *run, const int64_t size[4], int turn, int variant) {
    const step_mode *mode = run->mode;
    const case_key key = {++run->number + mode->seed, size[0] * size[1] * size[2] * size[3]};
    if (run->wanted && !run->wanted(key))
        return;
    step_case each = {.mode = mode,
                      .test = mode->test,
                      .step = mode->step,
                      .key = key,
                      .turn = turn,
                      .variant = variant % VARIANTS,
                      .random = (uint64_t)hash_of_name(mode) << 32 | run->number,
                      .plain = run->plain};
    const vh_type type = (vh_type)(turn % TYPE_COUNT);
    const int pattern_count = mode->load->pattern_count;
    const int pick =
        size == large_shape ? run->number - 1 : (int)random_below(&each.random, pattern_count);
    const pattern kind = mode->load->patterns[pick % pattern_count];
    snprintf(each.name, sizeof each.name, "%s [%s] case %d: %s %dx%dx%d, variant %d, pattern %d",
             each.step->info.name, mode->options, run->number, vh_type_name(type), (int)size[0],
             (int)size[1], (int)size[2], each.variant, kind);
    each.input = make_image(type, size, kind, &each.random);
    if (mode_says(mode, "sheared"))
        place_sheared(each.input, &each.random);
    else
        (mode_says(mode, "shifted") ? place_in_patient : place_anywhere)(each.input, &each.random);
    if (input_is_mask(&each))
        prepare_mask(&each);
    if (each.test->prepare)
        each.test->prepare(&each);
    run->tried++;
    visit_draws(run, &each);
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        vh_image_free(each.arguments[index]);
    vh_image_free(each.expected);
    vh_image_free(each.input);
}

int for_cases(const step_mode *mode, case_filter wanted, void (*visit)(step_case *each)) {
    const workload *load = mode->load;
    series run = {.mode = mode, .wanted = wanted, .visit = visit, .plain = create_plain_context()};
    for (int large = 0; large < load->large_cases; large++) {
        const int turn = mode->seed * load->large_cases + large;
        try_case(&run, large_shape, turn, turn);
    }
    for (int pass = 0; pass < load->passes; pass++)
        for (int shape = 0; shape < SHAPE_COUNT - load->skips_blocks * BLOCK_SHAPES; shape++)
            try_case(&run, shapes[shape], pass + shape, pass);
    vh_context_free(run.plain);
    return run.tried;
}

void for_case_of_size(const step_mode *mode, const int64_t size[4],
                      void (*visit)(step_case *each)) {
    series run = {.mode = mode, .visit = visit, .plain = create_plain_context()};
    try_case(&run, size, mode->seed, mode->seed);
    vh_context_free(run.plain);
}
