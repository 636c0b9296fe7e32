#include "engine/box.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/per_label/components.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_keep_options *options = given;
    VH_TRY(vh_check_reserved(context, options->reserved | options->reserved_2));
    if (!options->largest && !options->not_touching && isnan(options->min_volume.value))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give --largest N, --min-volume V or --not-touching AXES");
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_keep_options *options = given;
    if (options->per_label)
        vh_plan_per_label(plan, grid, 1.7);
    else
        vh_plan_mask_of_masks(plan, 0.35);
    return vh_plan_connectivity(context, options->connectivity, grid);
}

static uint64_t least_voxels(const vh_job *job, vh_amount least) {
    return isnan(least.value)
               ? 1
               : (uint64_t)fmin(fmax(ceil(vh_amount_in_voxels(job, least)), 1), 0x1p63);
}

static vh_status run(const vh_job *job) {
    const vh_keep_options *options = job->options;
    const vh_connectivity connectivity = vh_connectivity_of(options->connectivity);
    const uint64_t least = least_voxels(job, options->min_volume);
    const unsigned faces = vh_side_faces(job, options->not_touching);
    if (options->per_label)
        return vh_keep_per_label(
            job, connectivity,
            (vh_label_filter){.least_voxels = least, .faces = faces, .largest = options->largest});

    vh_bits mask, kept;
    vh_components components;
    vh_work_box box;
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(vh_find_component_box(job, &mask, 0, &box));
    VH_TRY(vh_enter_box(&box, &mask));
    VH_TRY(job->backend->find_components(job->context, &mask, connectivity, &components));
    const vh_component_filter filter = {options->not_touching ? &kept : NULL, least,
                                        options->largest};
    VH_TRY(vh_job_bits(&box.job, &kept));
    if (filter.excluded)
        VH_TRY(job->backend->keep_seeded(job->context, &components,
                                         &(vh_seeds){.faces = faces & box.faces}, false, &kept));
    int64_t count;
    VH_TRY(job->backend->filter_components(job->context, &components, filter, &kept, &count));
    VH_TRY(vh_leave_box(job, &box, &kept));
    VH_TRY(vh_job_write_mask(job, &kept));
    vh_report_add(job->context, "components", (double)count);
    return VH_OK;
}

static const vh_option option_list[] = {
    {{.name = "largest",
      .kind = VH_OPTION_INTEGER,
      .placeholder = "N",
      .summary = "Keep only the N largest components",
      .min = 1,
      .max = INT32_MAX},
     .offset = offsetof(vh_keep_options, largest)},
    {{.name = "min-volume",
      .kind = VH_OPTION_AMOUNT,
      .placeholder = "V",
      .summary = "Remove components smaller than V ml, or voxels as 50vox",
      .max = INFINITY},
     .offset = offsetof(vh_keep_options, min_volume)},
    {{.name = "not-touching",
      .kind = VH_OPTION_SIDES,
      .placeholder = "AXES",
      .summary = "Remove components that touch these faces of the image"},
     .offset = offsetof(vh_keep_options, not_touching)},
    VH_CONNECTIVITY_OPTION(vh_keep_options),
    VH_PER_LABEL_OPTION(vh_keep_options,
                        "Test the components of each label on their own, and keep the labels"),
};

static const vh_keep_options defaults = VH_KEEP_OPTIONS;

const vh_step vh_step_keep = {
    .info =
        {.name = "keep",
         .summary = "Keep a mask's components by size, or away from the image's faces",
         .details =
             "The result is the mask of the components that pass every given test. --largest is "
             "applied after the other tests; among equal sizes, it keeps the component that starts "
             "earlier in the file. AXES is letters, like ij, for both faces across each of those "
             "axes, or sides of the patient, like left,right,anterior,posterior,inferior,superior, "
             "which mean the same in any storage order. In a single slice, only the four edges "
             "count as faces. Reports `voxels`, and the `components` kept.",
         .example = "threshold --upper -500 keep --not-touching ij --largest 2"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_keep(vh_context *context, const vh_image *image, const vh_keep_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_keep, image, options, out);
}
