/* Boolean operations on masks. */
#include "engine/job.h"
#include "engine/options.h"

typedef struct logic_options {
    size_t struct_size;
    const vh_image *other;
} logic_options;

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    vh_plan_mask_of_masks(plan, 0.25);
    /* Checking that any other image is a mask needs all of its values at once. */
    plan->cut = grid->content == VH_CONTENT_MASK ? VH_CUT_FREELY : VH_CUT_VOXELS;
    return VH_OK;
}

static vh_status run(const vh_job *job, vh_logic_kind kind) {
    vh_bits bits, storage;
    const vh_bits *other;
    VH_TRY(vh_job_input_mask(job, &bits));
    VH_TRY(vh_job_mask(job, ((const logic_options *)job->options)->other, &storage, &other));
    VH_TRY(vh_job_combined(job, &bits, kind, other));
    return vh_job_write_mask(job, &bits);
}

static vh_status run_and(const vh_job *job) {
    return run(job, VH_LOGIC_AND);
}

static vh_status run_or(const vh_job *job) {
    return run(job, VH_LOGIC_OR);
}

static vh_status run_subtract(const vh_job *job) {
    return run(job, VH_LOGIC_SUBTRACT);
}

static vh_status run_invert(const vh_job *job) {
    return run(job, VH_LOGIC_INVERT);
}

static const vh_option option_list[] = {VH_OPERAND(logic_options, other)};

static const vh_option added_operand[] = {
    {{.name = "other", .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", .required = true},
     .offset = offsetof(logic_options, other),
     .is_operand = true,
     .is_added = true}};

static const logic_options defaults = {sizeof defaults, NULL};

const vh_step vh_step_and = {
    .info = {.name = "and",
             .operand = "IMAGE",
             .summary = "Keep the voxels that are also in another mask",
             .details = "The result is the mask of the voxels that are non-zero both here and in "
                        "IMAGE. Reports `voxels`.",
             .example =
                 "threshold --lower -900 as dense use input threshold --upper -500 and @dense"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run_and,
};

const vh_step vh_step_or = {
    .info = {.name = "or",
             .operand = "IMAGE",
             .summary = "Add the voxels of another mask",
             .details = "The result is the mask of the voxels that are non-zero here, in IMAGE or "
                        "in both. Reports `voxels`.",
             .example = "threshold --upper -900 as air use input threshold --lower 0 or @air"},
    VH_STEP_OPTIONS(added_operand),
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run_or,
};

const vh_step vh_step_subtract = {
    .info = {.name = "subtract",
             .operand = "IMAGE",
             .summary = "Remove the voxels of another mask",
             .details = "The result is the mask of the voxels that are non-zero here and 0 in "
                        "IMAGE. It does not subtract intensities. Reports `voxels`.",
             .example = "threshold --lower -500 as tissue fill subtract @tissue"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run_subtract,
};

const vh_step vh_step_invert = {
    .info = {.name = "invert",
             .summary = "Exchange set and unset voxels",
             .details = "The result is the mask of the voxels that are 0. Reports `voxels`.",
             .example = "threshold --lower -500 invert"},
    .defaults = &defaults,
    .takes_mask = true,
    .plan = plan,
    .run = run_invert,
};

vh_status vh_and(vh_context *context, const vh_image *image, const vh_image *other,
                 vh_image **out) {
    return vh_step_call(context, &vh_step_and, image, &(logic_options){sizeof defaults, other},
                        out);
}

vh_status vh_or(vh_context *context, const vh_image *image, const vh_image *other, vh_image **out) {
    return vh_step_call(context, &vh_step_or, image, &(logic_options){sizeof defaults, other}, out);
}

vh_status vh_subtract(vh_context *context, const vh_image *image, const vh_image *other,
                      vh_image **out) {
    return vh_step_call(context, &vh_step_subtract, image, &(logic_options){sizeof defaults, other},
                        out);
}

vh_status vh_invert(vh_context *context, const vh_image *image, vh_image **out) {
    return vh_step_call(context, &vh_step_invert, image, NULL, out);
}
