#include "core/geometry.h"
#include "engine/job.h"
#include "engine/options.h"
#include "engine/space.h"

#include <inttypes.h>

static bool has_box(const vh_crop_options *options) {
    return options->first[0] != VH_NO_INDEX || options->last[0] != VH_NO_INDEX;
}

static vh_status check(vh_context *context, const void *given) {
    const vh_crop_options *options = given;
    if (has_box(options) && (options->around || !isnan(options->margin[0].value)))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--first and --last give the box itself; leave out --around and --margin");
    for (int index = 0; index < 3; index++)
        if (options->last[index] != VH_NO_INDEX && options->first[index] > options->last[index])
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "along %c, --first %d is above --last %d; exchange them", 'i' + index,
                           options->first[index], options->last[index]);
    return VH_OK;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_crop_options *options = given;
    plan->is_provisional = !has_box(options);
    plan->only_moves = plan->reads_mask_bits = true;
    plan->cpu_ns = 0.3;
    vh_box box;
    for (int axis = 0; axis < 3; axis++) {
        const int index = vh_index_axis(&grid->geometry, axis);
        const int64_t end = grid->size[axis] - 1;
        box.first[axis] = vh_max(options->first[index], 0);
        box.last[axis] = options->last[index] == VH_NO_INDEX ? end : options->last[index];
        const bool first_is_outside = box.first[axis] > end;
        if (first_is_outside || box.last[axis] > end)
            return vh_fail(context, VH_ERROR_DATA,
                           "--%s has %c %" PRId64 ", but the image ends at %" PRId64
                           "; both ends belong to the box, and `pad` widens an image",
                           first_is_outside ? "first" : "last", 'i' + index,
                           first_is_outside ? box.first[axis] : box.last[axis], end);
    }
    plan->grid = vh_change_to_box(&box);
    return VH_OK;
}

static vh_status find_box(const vh_job *job, vh_plan *plan) {
    const vh_crop_options *options = job->options;
    if (has_box(options))
        return VH_OK;
    vh_box box;
    VH_TRY(vh_job_bounding_box(job, options->around, &box));
    if (box.last[0] < 0)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "%s, so there is no box; check the steps that made it, or give --first and "
                       "--last",
                       options->around ? "the mask of --around is empty within the image"
                                       : "the image is empty");
    for (int axis = 0; axis < 3; axis++) {
        const int64_t margin = vh_margin_in_voxels(job->image, options->margin, axis);
        box.first[axis] = vh_max(box.first[axis] - margin, 0);
        box.last[axis] = vh_min(box.last[axis] + margin, job->image->size[axis] - 1);
    }
    plan->grid = vh_change_to_box(&box);
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    static const char *const names[] = {"first_i", "first_j", "first_k",
                                        "last_i",  "last_j",  "last_k"};
    const vh_grid_change *change = &job->plan->grid;
    for (int name = 0; name < 6 && !has_box(job->options); name++) {
        const int axis = vh_memory_axis(&job->image->geometry, name % 3);
        const int64_t index = change->map.start[axis] + (name < 3 ? 0 : change->size[axis] - 1);
        vh_report_add(job->context, names[name], (double)index);
    }
    return vh_job_move_voxels(job);
}

static const vh_option option_list[] = {
    VH_INDICES_OPTION(vh_crop_options, first, "i,j,k", "The first voxel of the box", 0),
    VH_INDICES_OPTION(vh_crop_options, last, "i,j,k", "The last voxel of the box", 0),
    VH_IMAGE_OPTION(vh_crop_options, around, "A mask whose bounding box is kept"),
    VH_MARGIN_OPTION(vh_crop_options, "Margin around the bounding box in mm, or in voxels as 2vox; "
                                      "one value or one for each axis"),
};

static const vh_crop_options defaults = VH_CROP_OPTIONS;

const vh_step vh_step_crop = {
    .info = {.name = "crop",
             .summary = "Cut out a box, or the bounding box of a mask",
             .details =
                 "With --first and --last, the result is that box, both ends included, as `stats` "
                 "reports it. Otherwise it is the bounding box of --around, or of the image's own "
                 "non-zero voxels, over all volumes. --margin widens that box by whole voxels, as "
                 "far as the image reaches, and an empty mask is an error. Every voxel stays where "
                 "it was in the patient. For a bounding box, it reports `first_i` to `last_k`.",
             .example = "threshold --lower -500 as body use input crop --around @body --margin 5"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .changes_grid = true,
    .check = check,
    .plan = plan,
    .prepare = find_box,
    .run = run,
};

vh_status vh_crop(vh_context *context, const vh_image *image, const vh_crop_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_crop, image, options, out);
}
