/* Chooses an output's format by its name. */
#include "core/grid.h"
#include "io/formats.h"
#include "io/output/outputs.h"
#include "util/names.h"

#include <string.h>

vh_status vh_check_output(vh_context *context, const char *path, const vh_image *grid) {
    if (strlen(path) >= PATH_MAX)
        return vh_fail(context, VH_ERROR_FILE, "%.60s...: the path is too long", path);
    if (vh_name_ends(path, ".png"))
        return vh_png_check(context, path, grid);
    if (vh_name_has_format(path, ".nii") || vh_name_has_format(path, ".hdr") ||
        vh_name_has_format(path, ".img"))
        return vh_nifti_check(context, path);
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "%s: the name gives no format; end it with .nii.gz, .nii, .hdr, .img or .png",
                   path);
}

vh_status vh_outputs_add(vh_context *context, vh_outputs *outputs, const vh_image *image,
                         const char *path) {
    const vh_image grid = vh_grid_as_indexed(image);
    VH_TRY(vh_check_output(context, path, &grid));
    context->task = "write";
    vh_image *on_host;
    VH_TRY(vh_grid_align(context, &grid, image, VH_MEMORY_HOST, &on_host));
    const vh_status status = vh_name_ends(path, ".png")
                                 ? vh_png_write(context, outputs, on_host, path)
                                 : vh_nifti_write(context, outputs, on_host, path);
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
