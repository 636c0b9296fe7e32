#include "core/geometry.h"
#include "engine/job.h"
#include "engine/labels.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/segment/geodesic_levels.h"

/* The cost of a move by the least spacing, with no change in level. */
enum { UNIT_COST = 8 };

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_grow_labels_options *options = given;
    VH_TRY(vh_require_lengths(context, grid));
    plan->type = VH_INT32;
    plan->content = VH_CONTENT_LABELS;
    plan->argument_names = options->seeds->label_names;
    plan->cpu_ns = 200.0 * vh_connectivity_of(options->connectivity).max_axes;
    plan->whole_bytes = VH_GEODESIC_GPU_BYTES;
    return vh_plan_connectivity(context, options->connectivity, grid);
}

static double length_of(const vh_geometry *geometry, const int by[3]) {
    double sides[3], squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        sides[axis] = by[axis] ? by[axis] * geometry->spacing[axis] : 0;
        squared += sides[axis] * sides[axis];
        for (int other = 0; other < axis; other++)
            squared += 2 * sides[other] * sides[axis] * vh_axis_cosine(geometry, other, axis);
    }
    return sqrt(squared);
}

static void list_moves(const vh_image *grid, int max_axes, vh_geodesic *geodesic) {
    const double *spacing = grid->geometry.spacing;
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        least = grid->size[axis] > 1 ? fmin(least, spacing[axis]) : least;
    for (int index = 0; index < 27; index++) {
        vh_move move = {{index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1}, 0};
        int axes = 0;
        bool possible = true;
        for (int axis = 0; axis < 3; axis++) {
            axes += move.by[axis] != 0;
            possible &= !move.by[axis] || grid->size[axis] > 1;
        }
        const double cost = rint(UNIT_COST * length_of(&grid->geometry, move.by) / least);
        move.cost = (int)fmin(fmax(cost, 1), VH_LONGEST_MOVE);
        if (possible && axes > 0 && axes <= max_axes)
            geodesic->moves[geodesic->move_count++] = move;
    }
}

static vh_status run(const vh_job *job) {
    const vh_grow_labels_options *options = job->options;
    vh_geodesic geodesic = {.seeds = vh_job_volume(job, options->seeds)};
    int32_t greatest;
    if (job->volume == 0)
        VH_TRY(vh_require_stored_labels(job->context, "--seeds", options->seeds));
    VH_TRY(vh_job_require_labels(job, "--seeds", &geodesic.seeds, &greatest));
    geodesic.label_bits = VH_HIGHEST_BIT(greatest | 1) + 1;
    list_moves(job->image, vh_connectivity_of(options->connectivity).max_axes, &geodesic);
    vh_bits within_bits;
    const vh_bits *within;
    VH_TRY(vh_job_mask(job, options->within, &within_bits, &within));
    VH_TRY(vh_job_geodesic_levels(job, within, &geodesic));
    bool overflowed;
    VH_TRY(job->backend->geodesic_labels(job->context, &geodesic, &job->out, &overflowed));
    if (overflowed)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "the paths' costs do not fit beside labels as large as %d; number the seeds "
                       "from 1, for instance with `label`",
                       greatest);
    VH_TRY(vh_job_report_non_zero(job));
    if (vh_job_is_empty(job))
        vh_note_step(job->context, "--seeds has no label on a finite voxel%s; the result is empty",
                     options->within ? " inside --within" : "");
    return VH_OK;
}

static const vh_option option_list[] = {
    VH_SEED_LABELS_OPTION(vh_grow_labels_options),
    VH_CONNECTIVITY_OPTION(vh_grow_labels_options),
    VH_IMAGE_OPTION(vh_grow_labels_options, within, "A mask that no path can leave"),
};

static const vh_grow_labels_options defaults = VH_GROW_LABELS_OPTIONS;

const vh_step vh_step_grow_labels = {
    .info = {.name = "grow-labels",
             .summary = "Grow several labels from seeds along the cheapest paths",
             .details =
                 "The result is int32. Each voxel takes the label of the seed with the cheapest "
                 "path to it, and the lower label wins a tie. Seed the background too, or one "
                 "label takes everything. Paths use the finite voxels inside --within; all others, "
                 "and those that no path reaches, get 0. Values are rounded to levels, with 4095 "
                 "levels for the range of the values that are not outliers. A move to a neighbour "
                 "costs the square of the change in level, plus a length cost: 8 times its length "
                 "divided by the least spacing, rounded and at most 65535. Outliers, such as "
                 "metal, hot voxels or padding, are values whose distance from the middle 98% of "
                 "the voxels is over 4 times the width of that middle. They keep their contrast on "
                 "the same scale for 7.5 times 4095 more levels on each side, and are then "
                 "clipped. If clipping would merge all the seeds of a label with other voxels, the "
                 "levels are widened to include them. Reports the labelled `voxels`.",
             .example = "threshold --upper -500 erode --radius 6 label as seeds use input "
                        "grow-labels --seeds @seeds"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .plan = plan,
    .run = run,
};

vh_status vh_grow_labels(vh_context *context, const vh_image *image,
                         const vh_grow_labels_options *options, vh_image **out) {
    return vh_step_call(context, &vh_step_grow_labels, image, options, out);
}
