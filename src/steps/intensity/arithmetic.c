/* The steps plus, minus, times and divide. */
#include "engine/job.h"

typedef struct arithmetic_options {
    size_t struct_size;
    const vh_image *other;
} arithmetic_options;

/* Returns the range of every result of two integer types. Its ends come from the types' ends. */
static vh_interval range_of_results(vh_mapping_kind kind, vh_type first, vh_type second) {
    const vh_interval a = vh_type_range(first), b = vh_type_range(second);
    const vh_mapping mapping = {.kind = kind};
    vh_interval results = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        const double ends[] = {corner & 1 ? a.upper : a.lower, corner & 2 ? b.upper : b.lower};
        const double result = vh_map_double(kind, &mapping, ends);
        results = (vh_interval){fmin(results.lower, result), fmax(results.upper, result)};
    }
    return results;
}

/* Returns whether the result is float32, but stands for whole numbers that it may not hold. */
static bool may_lose_digits(vh_mapping_kind kind, vh_type first, vh_type second, vh_type result) {
    return result == VH_FLOAT32 &&
           (first == VH_INT32 || second == VH_INT32 ||
            (kind != VH_MAP_DIVIDE && first != VH_FLOAT32 && second != VH_FLOAT32));
}

static vh_status plan_arithmetic(vh_mapping_kind kind, const arithmetic_options *options,
                                 const vh_image *grid, vh_plan *plan) {
    const vh_type first = grid->type, second = options->other->type;
    const bool is_whole = kind != VH_MAP_DIVIDE && first != VH_FLOAT32 && second != VH_FLOAT32;
    plan->type = is_whole ? vh_type_holding(range_of_results(kind, first, second)) : VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->cut = VH_CUT_VOXELS;
    plan->one_pass = kind != VH_MAP_DIVIDE && !may_lose_digits(kind, first, second, plan->type);
    plan->cpu_ns = kind == VH_MAP_DIVIDE ? 1 : 0.7;
    return VH_OK;
}

static vh_status report_zeros(const vh_job *job, const vh_volume *divisor) {
    vh_bits zeros;
    int64_t count;
    VH_TRY(vh_job_bits(job, &zeros));
    VH_TRY(job->backend->select(job->context, divisor,
                                vh_selection_of(divisor->type, (vh_interval){0, 0}), NULL, &zeros));
    VH_TRY(job->backend->count(job->context, &zeros, &count));
    vh_report_add(job->context, "divided_by_zero", (double)count);
    return VH_OK;
}

static vh_status note_lost_digits(const vh_job *job) {
    vh_value_range keys;
    VH_TRY(job->backend->value_range(job->context, &job->out, NULL, &keys));
    if (keys.finite_count > 0 &&
        fmaxf(-vh_key_float(keys.least), vh_key_float(keys.greatest)) >= VH_WHOLE_FLOATS)
        vh_note_lost_digits(job->context);
    return VH_OK;
}

static vh_status run_arithmetic(vh_mapping_kind kind, const vh_job *job) {
    const arithmetic_options *options = job->options;
    const vh_volume in[] = {job->in, vh_job_volume(job, options->other)};
    if (kind == VH_MAP_DIVIDE)
        VH_TRY(report_zeros(job, &in[1]));
    VH_TRY(job->backend->map(job->context, in, &(vh_mapping){.kind = kind}, NULL, &job->out));
    return job->context->note && may_lose_digits(kind, in[0].type, in[1].type, job->out.type)
               ? note_lost_digits(job)
               : VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "other",
      .kind = VH_OPTION_IMAGE,
      .placeholder = "IMAGE",
      .required = true,
      .role = VH_ROLE_VALUES},
     .offset = offsetof(arithmetic_options, other),
     .is_operand = true},
};

static const arithmetic_options defaults = {sizeof defaults, NULL};

#define ARITHMETIC_STEP(step, kind, ...)                                                       \
    static vh_status plan_##step(vh_context *context, const void *given, const vh_image *grid, \
                                 vh_plan *plan) {                                              \
        return plan_arithmetic(kind, given, grid, plan);                                       \
    }                                                                                          \
    static vh_status run_##step(const vh_job *job) {                                           \
        return run_arithmetic(kind, job);                                                      \
    }                                                                                          \
    const vh_step vh_step_##step = {                                                           \
        .info = {.name = #step, .operand = "IMAGE", __VA_ARGS__},                              \
        VH_STEP_OPTIONS(option_list),                                                          \
        .defaults = &defaults,                                                                 \
        .plan = plan_##step,                                                                   \
        .run = run_##step,                                                                     \
    }

ARITHMETIC_STEP(
    plus, VH_MAP_PLUS, .summary = "Add the values of another image",
    .details =
        "Two images of 8- or 16-bit integers give the smallest integer type that holds every sum "
        "of their types, so nothing overflows. Everything else gives float32, with a note if whole "
        "numbers grow too large for its digits. To add a number, use `rescale`.",
    .example = "gaussian --sigma 1 plus @input");

ARITHMETIC_STEP(minus, VH_MAP_MINUS, .summary = "Subtract the values of another image",
                .details = "The type is chosen as for `plus`, so the difference of unsigned images "
                           "may be negative. To remove one mask from another, use `subtract`.",
                .example = "gaussian --sigma 2 as smooth use input minus @smooth");

ARITHMETIC_STEP(
    times, VH_MAP_TIMES, .summary = "Multiply by the values of another image",
    .details =
        "The type is chosen as for `plus`, and is float32 for two uint16 images. To multiply by a "
        "number, use `rescale`. To apply a mask and keep the type, use `mask`.",
    .example = "normalize --method minmax times @input");

ARITHMETIC_STEP(divide, VH_MAP_DIVIDE, .summary = "Divide by the values of another image",
                .details = "The result is float32. It is 0 wherever IMAGE is 0, and the number of "
                           "those voxels is reported as `divided_by_zero`.",
                .example = "gaussian --sigma 10 as smooth use input divide @smooth");

vh_status vh_plus(vh_context *context, const vh_image *image, const vh_image *other,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_plus, image,
                        &(arithmetic_options){sizeof defaults, other}, out);
}

vh_status vh_minus(vh_context *context, const vh_image *image, const vh_image *other,
                   vh_image **out) {
    return vh_step_call(context, &vh_step_minus, image,
                        &(arithmetic_options){sizeof defaults, other}, out);
}

vh_status vh_times(vh_context *context, const vh_image *image, const vh_image *other,
                   vh_image **out) {
    return vh_step_call(context, &vh_step_times, image,
                        &(arithmetic_options){sizeof defaults, other}, out);
}

vh_status vh_divide(vh_context *context, const vh_image *image, const vh_image *other,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_divide, image,
                        &(arithmetic_options){sizeof defaults, other}, out);
}
