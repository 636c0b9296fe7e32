/* Chooses an output's format by its name. */
#include "core/grid.h"
#include "io/formats.h"
#include "io/outputs.h"
#include "util/names.h"

#include <string.h>
#include <sys/stat.h>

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

static bool same_inode(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Neither needs to exist yet. */
static bool same_file(const char *a, const char *b) {
    char a_folder[PATH_MAX], b_folder[PATH_MAX];
    vh_folder_name(a, a_folder);
    vh_folder_name(b, b_folder);
    return strcmp(a, b) == 0 || same_inode(a, b) ||
           (strcmp(vh_base_name(a), vh_base_name(b)) == 0 && same_inode(a_folder, b_folder));
}

bool vh_output_covers(const char *output, const char *path) {
    char related[PATH_MAX];
    if (strstr(output, VH_SLICE_FIELD))
        vh_folder_name(output, related);
    else if (vh_name_has_format(output, ".hdr") || vh_name_has_format(output, ".img"))
        vh_other_half_name(output, related);
    else
        return same_file(output, path);
    return same_file(output, path) || same_file(related, path);
}

vh_status vh_outputs_add(vh_context *context, vh_outputs *outputs, const vh_image *image,
                         const char *path) {
    const vh_image grid = vh_grid_as_indexed(image);
    VH_TRY(vh_check_output(context, path, &grid));
    context->task = "write";
    vh_image *on_host;
    VH_TRY(vh_grid_align(context, &grid, image, VH_MEMORY_HOST, &on_host));
    const struct vh_pending_file *mark = outputs->newest;
    const vh_status status = vh_name_ends(path, ".png")
                                 ? vh_png_write(context, outputs, on_host, path)
                                 : vh_nifti_write(context, outputs, on_host, path);
    vh_image_free(on_host);
    if (status != VH_OK)
        vh_outputs_discard_since(outputs, mark);
    return status;
}

vh_status vh_write(vh_context *context, const vh_image *image, const char *path) {
    if (!image || !path)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the image and the path must not be NULL");
    vh_outputs outputs = {0};
    VH_TRY(vh_outputs_add(context, &outputs, image, path));
    /* The last chance to cancel: a commit is not interrupted. */
    const vh_status status = vh_progress(context, 1);
    if (status == VH_OK)
        return vh_outputs_commit(context, &outputs);
    vh_outputs_discard(&outputs);
    return status;
}
