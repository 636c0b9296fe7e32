#include "engine/job.h"
#include "engine/space.h"

static vh_status check(vh_context *context, const void *given) {
    return vh_check_reserved(context, ((const vh_coordinate_options *)given)->reserved);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->type = VH_FLOAT32;
    plan->content = VH_CONTENT_VALUES;
    plan->cpu_ns = 1.2;
    VH_TRY(vh_require_orientation(context, grid, "a side of the patient"));
    return vh_require_lengths(context, grid);
}

static vh_status run(const vh_job *job) {
    const vh_direction towards = ((const vh_coordinate_options *)job->options)->towards;
    const double *row = job->image->geometry.affine[towards / 2];
    vh_coordinate_work work = {.row_items = vh_divide_up(job->out.nx, VH_COORDINATE_VOXELS),
                               .out = job->out};
    for (int column = 0; column < 4; column++)
        work.row[column] = towards % 2 ? -row[column] : row[column];
    return VH_FOR_ITEMS(job, write_coordinates, &work, work.row_items * job->out.ny * job->out.nz);
}

static const char *const direction_names[] = {"right",    "left",     "anterior", "posterior",
                                              "superior", "inferior", NULL};

static const vh_option option_list[] = {
    {{.name = "towards",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "SIDE",
      .summary = "The side of the patient towards which the values grow",
      .required = true,
      .choices = direction_names},
     .offset = offsetof(vh_coordinate_options, towards)},
};

static const vh_coordinate_options defaults = VH_COORDINATE_OPTIONS;

const vh_step vh_step_coordinate = {
    .info = {.name = "coordinate",
             .summary = "Give each voxel its position along an axis of the patient",
             .details = "The result is float32: the world coordinate in mm of each voxel's centre, "
                        "as the affine gives it. Right, anterior and superior give x, y and z in "
                        "RAS, and the other sides their negatives. The input's values are not "
                        "used. With `normalize --within`, positions become relative to a mask, and "
                        "`threshold` or `choose` then takes one side of it.",
             .example = "coordinate --towards left threshold --lower 0"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_coordinate(vh_context *context, const vh_image *image,
                        const vh_coordinate_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_coordinate, image, options, out);
}
