#include "engine/arguments.h"

#include "core/grid.h"
#include "engine/job.h"
#include "kernels/placement.h"

#include <inttypes.h>

static const vh_image *image_of(const vh_option *option, const void *options) {
    const vh_image **image = vh_option_image(option, options);
    return image && option->info.role != VH_ROLE_OWN_GRID && !option->takes_any_grid ? *image
                                                                                     : NULL;
}

static vh_status name_argument(vh_context *context, const vh_option *option, const char *path,
                               vh_status status) {
    if (status != VH_ERROR_DATA)
        return status;
    if (!option->is_operand)
        vh_prefix_error(context, "--%s%s%s", option->info.name, path ? " " : "", path ? path : "");
    else
        vh_prefix_error(context, path ? "%s" : "the %s image", path ? path : option->info.name);
    return status;
}

/* A measure should see the scan or the reference as it is, so there the input is to move. */
static vh_remedy remedy_for(const vh_step *step, const void *options, const vh_option *option) {
    const bool takes_values = step->takes_values && step->takes_values(options);
    if (step->table)
        return step->takes_mask && !takes_values ? VH_RESAMPLE_REFERENCE_LABELS
                                                 : VH_RESAMPLE_REFERENCE;
    if (option->info.role == VH_ROLE_GRID_ONLY)
        return VH_RESAMPLE_INSTEAD;
    return option->info.role == VH_ROLE_LABELS ? VH_RESAMPLE_OTHER_LABELS : VH_RESAMPLE_OTHER;
}

static vh_status check_argument(vh_context *context, const vh_step *step, const void *options,
                                const vh_option *option, const vh_image *image,
                                const vh_image *grid) {
    const bool measures = step->table != NULL;
    /* For a table, an input with one volume may be paired with every volume of an argument. */
    if (option->info.role != VH_ROLE_GRID_ONLY && image->size[3] != 1 &&
        image->size[3] != grid->size[3] && !(measures && grid->size[3] == 1))
        return vh_fail(context, VH_ERROR_DATA,
                       "it has %" PRId64 " volumes and the image %" PRId64
                       "; it needs one, or as many as the image",
                       image->size[3], grid->size[3]);
    vh_index_map map;
    VH_TRY(vh_grid_match(context, grid, image, remedy_for(step, options, option), &map));
    /* Two cropped masks can be compared even if their grids do not overlap. */
    return measures && option->info.role == VH_ROLE_LABELS
               ? VH_OK
               : vh_require_overlap(context, grid, image, &map);
}

vh_status vh_check_arguments(vh_context *context, const vh_step *step, const void *options,
                             const char *const *paths, const vh_image *grid) {
    for (size_t index = 0; index < step->option_count; index++) {
        const vh_option *option = &step->options[index];
        const vh_image *image = image_of(option, options);
        if (image)
            VH_TRY(name_argument(context, option, paths ? paths[index] : NULL,
                                 check_argument(context, step, options, option, image, grid)));
    }
    return VH_OK;
}

/* A step on a mask needs values only under it. */
static vh_status require_values(const vh_job *job, const vh_image *values,
                                const vh_index_map *map) {
    const vh_box covered = vh_map_preimage(map, values->size);
    vh_box needed = vh_whole_box(job->image->size);
    if (job->step->takes_mask && !vh_box_within(&needed, &covered))
        VH_TRY(vh_job_bounding_box(job, NULL, &needed));
    return vh_require_cover(job->context, job->image, values, map, &needed);
}

/* The mask must fit in the image's grid, or in the grid that the image had before a `crop`. */
static vh_status require_mask_fits(const vh_job *job, const vh_image *mask,
                                   const vh_index_map *map) {
    const vh_geometry *geometry = &job->image->geometry;
    vh_box room = vh_whole_box(job->image->size);
    if (geometry->is_moved) {
        const vh_box whole = vh_whole_box(geometry->original.size);
        room = vh_box_join(room, vh_map_box(&geometry->original.map, &whole));
    }
    room = vh_map_box(map, &room);
    vh_box set = vh_whole_box(mask->size);
    if (vh_box_within(&set, &room))
        return VH_OK;
    vh_job of_mask = *job;
    vh_image *placed;
    VH_TRY(vh_image_place(job->context, mask, job->backend->memory, &placed));
    of_mask.image = placed;
    const vh_status status = vh_job_bounding_box(&of_mask, NULL, &set);
    vh_image_free(placed);
    if (status != VH_OK || vh_box_within(&set, &room))
        return status;
    return vh_fail(job->context, VH_ERROR_DATA,
                   "it has voxels outside the image's grid, which would be lost; put `pad --like "
                   "SCAN` first, with a scan whose grid holds both");
}

static vh_status place_argument(const vh_job *job, const vh_option *option, const vh_image *image,
                                vh_image **placed) {
    vh_index_map map;
    VH_TRY(vh_grid_match(job->context, job->image, image,
                         remedy_for(job->step, job->options, option), &map));
    if (option->info.role == VH_ROLE_VALUES)
        VH_TRY(require_values(job, image, &map));
    if (option->is_added)
        VH_TRY(require_mask_fits(job, image, &map));
    return vh_image_reindex(job->context, image, job->image, &map, 0, job->backend->memory, placed);
}

vh_status vh_place_arguments(vh_job *job, void *options, vh_image **placed) {
    for (size_t index = 0; index < job->step->option_count; index++) {
        const vh_option *option = &job->step->options[index];
        const vh_image **image = vh_option_image(option, options);
        if (!image || !*image || option->info.role == VH_ROLE_GRID_ONLY)
            continue;
        const vh_image *source = *image == job->given_image ? job->image : *image;
        VH_TRY(option->info.role == VH_ROLE_OWN_GRID
                   ? vh_image_place(job->context, source, job->backend->memory, &placed[index])
                   : name_argument(job->context, option, NULL,
                                   place_argument(job, option, source, &placed[index])));
        *image = placed[index];
        if (option->info.role != VH_ROLE_OWN_GRID)
            job->volumes = vh_max(job->volumes, source->size[3]);
    }
    return VH_OK;
}
