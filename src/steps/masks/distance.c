#include "engine/job.h"
#include "steps/common/distance_transform.h"

static vh_status check(vh_context *context, const void *given) {
    return vh_check_reserved(context, ((const vh_distance_options *)given)->reserved);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->cpu_ns = vh_distance_cpu_ns(grid->size, grid->geometry.spacing) *
                   (((const vh_distance_options *)given)->is_signed ? 2.3 : 1);
    plan->reads_bits = true;
    plan->whole_bytes = VH_DISTANCE_GPU_BYTES;
    return vh_require_distances(context, grid);
}

static vh_status note_infinity(const vh_job *job, const vh_bits *bits, bool is_signed) {
    if (!job->context->note)
        return VH_OK;
    int64_t count;
    VH_TRY(job->backend->count(job->context, bits, &count));
    if (count == vh_voxel_count(&job->in) || (is_signed && count == 0))
        vh_note_step(job->context, "%s voxel is set, so every distance is infinite",
                     count ? "every" : "no");
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_distance_options *options = job->options;
    vh_bits mask;
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(note_infinity(job, &mask, options->is_signed));
    VH_TRY(vh_job_distance(job, &mask, job->image->geometry.spacing, false, &job->out));
    if (!options->is_signed)
        return VH_OK;
    VH_TRY(vh_job_combined(job, &mask, VH_LOGIC_INVERT, NULL));
    return vh_job_distance(job, &mask, job->image->geometry.spacing, true, &job->out);
}

static const vh_option option_list[] = {
    {{.name = "signed",
      .kind = VH_OPTION_FLAG,
      .summary = "Also measure the outside, as negative distances"},
     .offset = offsetof(vh_distance_options, is_signed)},
};

static const vh_distance_options defaults = VH_DISTANCE_OPTIONS;

const vh_step vh_step_distance = {
    .info = {.name = "distance",
             .summary = "Compute the Euclidean distance transform of a mask",
             .details =
                 "The result is float32: the exact distance in millimetres from the centre of each "
                 "set voxel to that of the nearest unset voxel, as in SciPy's "
                 "distance_transform_edt. Unset voxels get 0, or with --signed minus their "
                 "distance to the nearest set voxel. Only voxels inside the image count, so if "
                 "there is no such voxel the distance is infinite. A sheared grid is refused.",
             .example = "threshold --lower -500 distance --signed"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_distance(vh_context *context, const vh_image *image,
                      const vh_distance_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_distance, image, options, out);
}
