#include "engine/box.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/per_label/holes.h"

static vh_status check(vh_context *context, const void *given) {
    return vh_check_reserved(context, ((const vh_fill_options *)given)->reserved);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_fill_options *options = given;
    if (options->per_label)
        vh_plan_per_label(plan, grid, 2.5);
    else
        vh_plan_mask_of_masks(plan, 0.35);
    if (options->per_slice >= VH_SLICES_SAGITTAL)
        return vh_require_orientation(context, grid, "a sagittal, coronal or axial slice");
    return options->per_slice ? VH_OK : vh_plan_connectivity(context, options->connectivity, grid);
}

/* Replaces the bits with scratch in which x and y are exchanged. */
static vh_status transpose(const vh_job *job, vh_bits *bits) {
    const vh_logic logic = {.kind = VH_LOGIC_TRANSPOSE, .a = *bits};
    const vh_volume shape = {.nx = bits->ny, .ny = bits->nx, .nz = bits->nz};
    VH_TRY(vh_scratch_bits(job->context, job->backend->memory, &shape, bits));
    return job->backend->logic(job->context, &logic, bits);
}

static vh_status run(const vh_job *job) {
    const vh_fill_options *options = job->options;
    vh_connectivity connectivity = vh_connectivity_of(options->connectivity);
    unsigned faces = vh_outer_faces(&job->in);
    const int across = options->per_slice ? vh_slice_axis(job, options->per_slice) : -1;
    if (across >= 0) {
        connectivity.slice_axis = across == 0 ? 1 : across;
        faces &= ~VH_FACES(across);
    }
    if (options->per_label)
        return vh_fill_labels(job, connectivity, faces);

    vh_bits unset, filled;
    vh_work_box box = vh_whole_work_box(job);
    VH_TRY(vh_job_input_mask(job, &unset));
    /* The layer around the mask's box is unset, and connected to a face if there is any. */
    if (faces)
        VH_TRY(vh_find_component_box(job, &unset, 1, &box));
    VH_TRY(vh_enter_box(&box, &unset));
    VH_TRY(vh_job_combined(job, &unset, VH_LOGIC_INVERT, NULL));
    /* Runs always connect voxels along x, so slices across x are transposed first. */
    if (across == 0) {
        VH_TRY(transpose(job, &unset));
        faces = (faces & VH_FACES(1) ? VH_FACES(0) : 0) | (faces & VH_FACES(2));
    }
    vh_components components;
    VH_TRY(job->backend->find_components(job->context, &unset, connectivity, &components));
    VH_TRY(vh_job_bits_like(job, &unset, &filled));
    VH_TRY(job->backend->keep_seeded(job->context, &components, &(vh_seeds){.faces = faces}, true,
                                     &filled));
    if (across == 0)
        VH_TRY(transpose(job, &filled));
    VH_TRY(vh_leave_box(job, &box, &filled));
    return vh_job_write_mask(job, &filled);
}

static const char *const slice_names[] = {"none",     "i",       "j",     "k",
                                          "sagittal", "coronal", "axial", NULL};

static const vh_option option_list[] = {
    {{.name = "per-slice",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "AXIS",
      .summary = "Fill in 2D, in each slice perpendicular to this axis",
      .default_text = "none",
      .choices = slice_names},
     .offset = offsetof(vh_fill_options, per_slice)},
    VH_CONNECTIVITY_OPTION(vh_fill_options),
    VH_PER_LABEL_OPTION(vh_fill_options,
                        "Fill the background in the holes of each label, and keep the labels"),
};

static const vh_fill_options defaults = VH_FILL_OPTIONS;

const vh_step vh_step_fill = {
    .info = {.name = "fill",
             .summary = "Fill a mask's holes",
             .details =
                 "This fills every region of unset voxels that is not connected to the image's "
                 "edge, as SciPy's binary_fill_holes does; a single slice is filled as a 2D image. "
                 "--per-slice fills each slice on its own, which also fills tubes that are open at "
                 "an end, such as airways and marrow. Sagittal, coronal and axial mean the image's "
                 "axis nearest to the patient's. Reports `voxels`.",
             .example = "threshold --lower -500 fill --per-slice axial"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_fill(vh_context *context, const vh_image *image, const vh_fill_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_fill, image, options, out);
}
