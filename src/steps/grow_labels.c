#include "steps/job.h"
#include "steps/labels.h"
#include "steps/options.h"

/* The cost of a move by the least spacing through an even image. */
enum { UNIT_COST = 8 };

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_grow_labels_options *options = given;
    plan->type = VH_INT32;
    plan->content = VH_CONTENT_LABELS;
    plan->cpu_ns = 200.0 * vh_touch_of(options->connectivity).reach;
    plan->whole_bytes = VH_COMPETE_GPU_BYTES;
    return vh_plan_connectivity(context, options->connectivity, grid);
}

static void list_moves(const vh_image *grid, int reach, vh_contest *contest) {
    const double *spacing = grid->geometry.spacing;
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        least = grid->size[axis] > 1 ? fmin(least, spacing[axis]) : least;
    for (int index = 0; index < 27; index++) {
        vh_move move = {{index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1}, 0};
        double squared = 0;
        int axes = 0;
        bool possible = true;
        for (int axis = 0; axis < 3; axis++) {
            squared += move.by[axis] ? spacing[axis] * spacing[axis] : 0;
            axes += move.by[axis] != 0;
            possible &= !move.by[axis] || grid->size[axis] > 1;
        }
        move.cost = (int)fmin(rint(UNIT_COST * sqrt(squared) / least), VH_LONGEST_MOVE);
        if (possible && axes > 0 && axes <= reach)
            contest->moves[contest->move_count++] = move;
    }
}

static vh_status find_levels(const vh_job *job, vh_volume *levels) {
    vh_bits fence, open;
    const vh_bits *within;
    vh_extent extent;
    VH_TRY(
        vh_job_mask(job, ((const vh_grow_labels_options *)job->options)->within, &fence, &within));
    VH_TRY(vh_job_select(job, VH_FINITE, within, &open));
    VH_TRY(job->backend->extent(job->context, &job->in, &open, &extent));
    const double lower = vh_key_value(job->in.type, extent.least);
    const double upper = vh_key_value(job->in.type, extent.greatest);
    const vh_mapping mapping = {.kind = VH_MAP_STRETCH,
                                .lower = lower,
                                .upper = upper > lower ? upper : INFINITY,
                                .top = VH_TOP_LEVEL,
                                .outside = VH_CLOSED_LEVEL};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_UINT16, levels));
    return job->backend->map(job->context, &job->in, &mapping, &open, levels);
}

static vh_status run(const vh_job *job) {
    const vh_grow_labels_options *options = job->options;
    vh_contest contest = {.seeds = vh_job_volume(job, options->seeds)};
    int32_t greatest;
    VH_TRY(vh_job_require_labels(job, "--seeds", &contest.seeds, &greatest));
    contest.label_bits = VH_HIGHEST_BIT(greatest | 1) + 1;
    list_moves(job->image, vh_touch_of(options->connectivity).reach, &contest);
    VH_TRY(find_levels(job, &contest.levels));
    bool overflowed;
    VH_TRY(job->backend->compete(job->context, &contest, &job->out, &overflowed));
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
    {{.name = "seeds",
      .kind = VH_OPTION_IMAGE,
      .placeholder = "IMAGE",
      .summary = "Labels from 1, and 0 where there is no seed",
      .required = true},
     .offset = offsetof(vh_grow_labels_options, seeds)},
    VH_CONNECTIVITY_OPTION(vh_grow_labels_options),
    VH_IMAGE_OPTION(vh_grow_labels_options, within, "A mask that no path can leave"),
};

static const vh_grow_labels_options defaults = VH_GROW_LABELS_OPTIONS;

const vh_step vh_step_grow_labels = {
    .info = {.name = "grow-labels",
             .summary = "Let labelled seeds compete for the voxels",
             .details =
                 "Gives int32: each voxel takes the label of the seed with the cheapest path to "
                 "it, and of equally cheap ones the lower label. Seed the background too, or one "
                 "label takes everything. Paths use the finite voxels inside --within; all others, "
                 "and those that no path reaches, get 0. Over those voxels the least to the "
                 "greatest value is rounded to levels 0 to 4095. A move to a neighbour costs the "
                 "square of the change in level, plus 8 times its length over the least spacing, "
                 "rounded and at most 65535. Extreme outliers would leave the rest no contrast, so "
                 "put `window` first or leave them out of --within. Reports the labelled `voxels`.",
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
