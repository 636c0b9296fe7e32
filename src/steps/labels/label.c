#include "engine/job.h"
#include "engine/options.h"
#include "steps/per_label/components.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_label_options *options = given;
    return vh_check_reserved(context, options->reserved | options->reserved_2);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_label_options *options = given;
    plan->type = VH_INT32;
    plan->content = VH_CONTENT_LABELS;
    /* The components of different labels may touch, so they are not those of one mask. */
    plan->numbers_components = !options->per_label;
    plan->reads_bits = !options->per_label;
    plan->cpu_ns = options->per_label ? 1.5 : 0.5;
    return vh_plan_connectivity(context, options->connectivity, grid);
}

static vh_status run(const vh_job *job) {
    const vh_label_options *options = job->options;
    const vh_connectivity connectivity = vh_connectivity_of(options->connectivity);
    if (options->per_label) {
        vh_label_map map;
        VH_TRY(vh_job_label_map(job, &map));
        return vh_write_label_components(job, &map, connectivity);
    }
    vh_bits mask;
    vh_components components;
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(job->backend->find_components(job->context, &mask, connectivity, &components));
    int64_t count;
    VH_TRY(job->backend->number_components(job->context, &components, &count));
    VH_TRY(vh_report_components(job->context, count));
    return job->backend->write_labels(job->context, &components, &job->out);
}

static const vh_option option_list[] = {
    VH_CONNECTIVITY_OPTION(vh_label_options),
    VH_PER_LABEL_OPTION(vh_label_options, "Number the components of equal value in a label map"),
};

static const vh_label_options defaults = VH_LABEL_OPTIONS;

const vh_step vh_step_label = {
    .info = {.name = "label",
             .summary = "Number the connected components of a mask",
             .details = "The result is int32. Components are numbered from 1 in the order of their "
                        "first voxels in the file, as in ITK, and in SciPy's label on a [k, j, i] "
                        "array. Reports `components`.",
             .example = "threshold --upper -500 label --connectivity 26"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_label(vh_context *context, const vh_image *image, const vh_label_options *options,
                   vh_image **out) {
    return vh_step_call(context, &vh_step_label, image, options, out);
}
