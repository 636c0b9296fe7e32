/* Plans one step for a grid, without looking at a voxel. */
#include "core/geometry.h"
#include "engine/arguments.h"
#include "engine/space.h"
#include "util/cgroup.h"

/* Reading the limit takes longer than a small step on a GPU. */
enum { LEAST_CHECKED_BYTES = 1 << 28 };

static bool lacks_third_axis(const vh_option *option, const void *options) {
    const int32_t *integers = vh_option_field(option, options);
    const vh_length *lengths = vh_option_field(option, options);
    switch (option->info.kind) {
    case VH_OPTION_AXIS_INTEGERS:
        return integers[0] != 0 && integers[2] == 0;
    case VH_OPTION_INDICES:
        return integers[0] != VH_NO_INDEX && integers[2] == VH_NO_INDEX;
    case VH_OPTION_AXIS_LENGTHS:
        return !isnan(lengths[0].value) && isnan(lengths[2].value);
    default:
        return false;
    }
}

static vh_status check_option(vh_context *context, const vh_option *option, const void *options,
                              const vh_image *grid) {
    if (!vh_takes_two_indices(grid) && lacks_third_axis(option, options))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--%s has two values but the image is 3D; give %s", option->info.name,
                       option->info.kind == VH_OPTION_INDICES ? "three" : "one or three");
    const vh_image **image = vh_option_image(option, options);
    if (image && *image && option->info.role != VH_ROLE_GRID_ONLY)
        VH_TRY(vh_refuse_encoding(context, *image));
    return vh_require_units(context, grid, option, options);
}

vh_status vh_refuse_encoding(vh_context *context, const vh_image *image) {
    if (image->encoding == VH_ENCODING_PLAIN)
        return VH_OK;
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "only `argmax` and `resample --argmax` take 16-bit floats; convert the image to "
                   "float32");
}

/* Linux grants more memory than a control group may use, and kills the process that then does. */
static vh_status check_result_size(vh_context *context, const vh_image *grid, const vh_plan *plan) {
    const int64_t *size = plan->grid.size;
    const double voxels = (double)size[0] * (double)size[1] * (double)size[2] *
                          (plan->joins_volumes ? 1 : (double)grid->size[3]);
    if (voxels > VH_MAX_VOXELS)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "the result would have over 2^48 voxels, which is too large");
    const double bytes = voxels * (double)vh_type_size(plan->type);
    if (voxels <= (double)vh_image_voxel_count(grid) || bytes < LEAST_CHECKED_BYTES ||
        grid->is_provisional || plan->is_provisional || grid->memory == VH_MEMORY_CUDA)
        return VH_OK;
    const double limit = vh_memory_limit();
    if (bytes <= limit)
        return VH_OK;
    return vh_fail(context, VH_ERROR_MEMORY,
                   "out of memory: the result would have %.0f voxels and take %.1f GiB, but this "
                   "process may use %.1f GiB; check the sizes and their units, or `crop` first",
                   voxels, bytes / 0x1p30, limit / 0x1p30);
}

vh_status vh_step_plan(vh_context *context, const vh_step *step, const void *options,
                       const char *const *paths, const vh_image *grid, vh_plan *plan) {
    for (size_t index = 0; index < step->option_count; index++)
        VH_TRY(check_option(context, &step->options[index], options, grid));
    VH_TRY(vh_check_arguments(context, step, options, paths, grid));
    *plan = (vh_plan){.type = grid->type,
                      .content = grid->content,
                      .keeps_labels = step->changes_grid || step->copies_voxels,
                      .grid = {VH_IDENTITY_MAP, {grid->size[0], grid->size[1], grid->size[2]}}};
    VH_TRY(step->plan(context, options, grid, plan));
    if (!plan->joins_volumes)
        VH_TRY(vh_refuse_encoding(context, grid));
    return check_result_size(context, grid, plan);
}
