/* Finds the format of an output by its name, and checks that name. */
#include "core/geometry.h"
#include "core/grid.h"
#include "core/unrounded.h"
#include "io/formats.h"
#include "io/mesh/format.h"
#include "io/output/outputs.h"
#include "io/output/writer.h"
#include "kernels/placement.h"
#include "util/names.h"

#include <string.h>

static vh_status check_slice_field(vh_context *context, const vh_format *format, const char *path) {
    const char *field = strstr(path, VH_SLICE_FIELD);
    char endings[VH_LIST_SIZE];
    if (field && !format->info.has_slices)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: %s is not written slice by slice; drop {k} or end the name with %s",
                       path, format->info.name, vh_list_endings(true, endings));
    if (field && field < vh_base_name(path))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: {k} belongs in the file's name, not a folder's, like 'out/{k}%s'", path,
                       format->info.endings[0]);
    return VH_OK;
}

vh_status vh_check_output(vh_context *context, const char *path, const vh_image *grid) {
    VH_TRY(vh_check_path_length(context, path));
    const vh_format *format = vh_format_by_ending(path);
    char endings[VH_LIST_SIZE], file[PATH_MAX];
    if (vh_mesh_format_of(path))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: %s holds a surface and no image; write a mask's surface with the step "
                       "`mesh FILE`",
                       path, vh_mesh_format_of(path)->name);
    if (!format)
        return vh_fail(context, VH_ERROR_ARGUMENT, "%s: the name gives no format; end it with %s",
                       path, vh_list_endings(false, endings));
    VH_TRY(check_slice_field(context, format, path));
    if (grid && format->check_grid)
        VH_TRY(format->check_grid(context, path, grid));
    if (vh_is_series(path))
        return vh_check_series(context, path, grid ? &(vh_series){.count = grid->size[2]} : NULL);
    for (int index = 0; vh_output_file(path, index, file, sizeof file); index++)
        VH_TRY(vh_check_file(context, file));
    return VH_OK;
}

bool vh_output_takes_slabs(const char *path) {
    const vh_format *format = vh_format_by_ending(path);
    return format && format->begin;
}

vh_status vh_outputs_begin(vh_context *context, vh_outputs *outputs, const vh_image *grid,
                           const char *path, vh_writer *voxels) {
    VH_TRY(vh_format_by_ending(path)->begin(context, outputs, grid, path, voxels));
    voxels->is_float64 = vh_image_lost_digits(grid);
    return VH_OK;
}

static vh_status write_in_one_slab(vh_context *context, vh_outputs *outputs, const vh_image *image,
                                   const char *path) {
    vh_writer voxels = {0};
    vh_status status = vh_outputs_begin(context, outputs, image, path, &voxels);
    if (status == VH_OK)
        status = vh_writer_add_voxels(&voxels, image);
    vh_writer_free(&voxels);
    return status;
}

vh_status vh_outputs_add(vh_context *context, vh_outputs *outputs, const vh_image *image,
                         const char *path) {
    const vh_image grid = vh_grid_as_indexed(image);
    VH_TRY(vh_check_output(context, path, &grid));
    context->task = "write";
    if (vh_is_series(path))
        VH_TRY(vh_outputs_make_series_folder(context, outputs, path));
    vh_image *on_host;
    vh_index_map map = VH_IDENTITY_MAP;
    for (int axis = 0; axis < 3; axis++)
        map.from[axis] = vh_memory_axis(&image->geometry, axis);
    VH_TRY(vh_image_reindex(context, image, &grid, &map, 0, VH_MEMORY_HOST, &on_host));
    const vh_status status =
        vh_output_takes_slabs(path)
            ? write_in_one_slab(context, outputs, on_host, path)
            : vh_format_by_ending(path)->write(context, outputs, on_host, path);
    vh_image_free(on_host);
    return status;
}

vh_status vh_write(vh_context *context, const vh_image *image, const char *path) {
    if (!image || !path)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and the path must not be NULL");
    vh_outputs outputs = {0};
    const vh_status status = vh_outputs_add(context, &outputs, image, path);
    if (status == VH_OK)
        return vh_outputs_commit(context, &outputs);
    vh_outputs_discard(&outputs);
    return status;
}
