#include "engine/job.h"
#include "engine/options.h"

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    vh_plan_outside(plan, ((const vh_mask_options *)given)->outside);
    plan->cut = VH_CUT_VOXELS;
    plan->cpu_ns = 0.9;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_mask_options *options = job->options;
    const vh_mapping mapping = {.kind = VH_MAP_COPY, .for_nan = NAN, .outside = options->outside};
    vh_bits storage;
    const vh_bits *inside;
    VH_TRY(vh_job_mask(job, options->mask, &storage, &inside));
    VH_TRY(vh_job_check_outside(job, inside, options->outside));
    return job->backend->map(job->context, &job->in, &mapping, inside, &job->out);
}

static const vh_option option_list[] = {
    {{.name = "outside",
      .kind = VH_OPTION_NUMBER,
      .placeholder = "V",
      .summary = "The value outside the mask; may be nan",
      .default_text = "0",
      VH_ANY_NUMBER},
     .offset = offsetof(vh_mask_options, outside),
     .takes_nan = true},
    VH_OPERAND(vh_mask_options, mask),
};

static const vh_mask_options defaults = VH_MASK_OPTIONS;

const vh_step vh_step_mask = {
    .info =
        {.name = "mask",
         .operand = "IMAGE",
         .summary = "Keep the values under a mask",
         .details =
             "Voxels that are set in IMAGE keep their values, and the others get V. The type is "
             "kept if it can hold V, and otherwise becomes the smallest one that can. A fraction "
             "or nan makes it float32, and is refused if that would change the values.",
         .example = "threshold --lower -500 as body use input mask @body --outside -1000"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .copies_voxels = true,
    .plan = plan,
    .run = run,
};

vh_status vh_mask(vh_context *context, const vh_image *image, const vh_mask_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_mask, image, options, out);
}
