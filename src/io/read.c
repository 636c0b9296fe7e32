/* Finds the format of an input by its content, and applies the read options. */
#include "core/geometry.h"
#include "io/formats.h"
#include "util/paths.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

const char *vh_image_format(const vh_image *image) {
    return image->format;
}

vh_status vh_check_volume(const vh_reading *reading, int64_t volumes) {
    if (reading->options.volume < volumes)
        return VH_OK;
    return vh_fail(reading->context, VH_ERROR_DATA,
                   "%s: there is no volume %" PRId64 "; the file has %" PRId64 ", counted from 0",
                   reading->path, reading->options.volume, volumes);
}

static vh_status read_folder(vh_reading *reading) {
    bool was_refused = false;
    for (const vh_format *const *format = vh_formats; *format && !reading->image; format++) {
        reading->yields_folder = false;
        const vh_status status = (*format)->read_folder ? (*format)->read_folder(reading) : VH_OK;
        if (status == VH_ERROR_FILE && reading->yields_folder)
            was_refused = true;
        else
            VH_TRY(status);
    }
    if (reading->image || was_refused)
        return reading->image ? VH_OK : VH_ERROR_FILE;
    char endings[VH_LIST_SIZE];
    return vh_fail_file(reading->context, reading->path,
                        "the folder holds no %s slices and no DICOM files; name an image file "
                        "or a folder of them",
                        vh_list_endings(true, endings));
}

static vh_status read_by_content(vh_reading *reading, const char *missing_header) {
    vh_context *context = reading->context;
    const char *path = reading->input->path;
    int64_t got;
    VH_TRY(vh_input_read_some(reading->input, reading->start, VH_START_BYTES, &got));
    for (const vh_format *const *format = vh_formats; *format; format++)
        if ((*format)->probe(reading))
            return (*format)->read(reading);
    if (missing_header)
        return vh_fail_file(context, path,
                            "its header %s is missing; keep both halves of a pair together",
                            missing_header);
    if (got == 0)
        return vh_fail_file(context, path, "the file is empty; copy or download it again");
    char names[VH_LIST_SIZE];
    return vh_fail_file(context, path, "is not a %s image; convert it to one of those",
                        vh_list_readable(names));
}

static vh_status read_file(vh_reading *reading) {
    const vh_format *named = vh_format_by_ending(reading->path);
    char header[PATH_MAX];
    const bool names_voxels =
        named && named->header_name && named->header_name(reading->path, header);
    const bool has_header = names_voxels && access(header, F_OK) == 0;
    vh_input input;
    VH_TRY(vh_input_open(reading->context, has_header ? header : reading->path, -1, &input));
    reading->input = &input;
    const vh_status status = read_by_content(reading, names_voxels && !has_header ? header : NULL);
    reading->input = NULL;
    vh_input_close(&input);
    return status;
}

static vh_status override_geometry(const vh_reading *reading) {
    vh_geometry_set_spacing(&reading->image->geometry, reading->options.spacing);
    if (!reading->options.orientation)
        return VH_OK;
    const vh_status status =
        vh_image_set_orientation(reading->context, reading->image, reading->options.orientation);
    if (status != VH_OK)
        vh_prefix_error(reading->context, "%s", reading->path);
    return status;
}

static vh_status check_request(vh_reading *reading, const vh_read_options *options) {
    vh_context *context = reading->context;
    VH_TRY(vh_merge_options(context, options, &reading->options, sizeof reading->options));
    if (reading->options.volume < VH_ALL_VOLUMES)
        return vh_fail(context, VH_ERROR_ARGUMENT, "%s: volumes count from 0, not %" PRId64,
                       reading->path, reading->options.volume);
    if (reading->options.series < 0)
        return vh_fail(context, VH_ERROR_ARGUMENT, "%s: series count from 1, not %d", reading->path,
                       reading->options.series);
    for (int axis = 0; axis < 3; axis++) {
        const double spacing = reading->options.spacing[axis];
        if (spacing < 0 || !isfinite(spacing))
            return vh_fail(context, VH_ERROR_ARGUMENT, "%s: a spacing must be above 0, not %g",
                           reading->path, spacing);
    }
    if (reading->options.orientation)
        VH_TRY(vh_check_orientation(context, reading->options.orientation));
    if (strlen(reading->path) >= PATH_MAX)
        return vh_fail(context, VH_ERROR_FILE, "%.60s...: the path is too long", reading->path);
    return VH_OK;
}

static vh_status keep_path(const vh_reading *reading) {
    char resolved[PATH_MAX];
    vh_resolve_folders(reading->path, resolved);
    reading->image->source_path = strdup(resolved);
    return reading->image->source_path ? VH_OK : vh_fail_memory(reading->context);
}

static vh_status read_image(vh_context *context, const char *path, const vh_read_options *options,
                            bool grid_only, vh_image **out, vh_voxel_file **voxels) {
    if (!path || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "the path and `out` must not be NULL");
    vh_reading reading = {
        .context = context, .path = path, .options = VH_READ_OPTIONS, .grid_only = grid_only};
    VH_TRY(check_request(&reading, options));
    context->task = "read";
    vh_status status = vh_is_folder(path) ? read_folder(&reading) : read_file(&reading);
    if (status == VH_OK)
        status = override_geometry(&reading);
    if (status == VH_OK)
        status = keep_path(&reading);
    if (status == VH_OK && reading.voxels && !grid_only)
        status = vh_voxel_file_read_all(reading.voxels, reading.image);
    if (status == VH_OK && voxels)
        *voxels = reading.voxels;
    else
        vh_voxel_file_close(reading.voxels);
    if (status == VH_ERROR_MEMORY)
        vh_prefix_error(context, "%s", path);
    if (status != VH_OK) {
        vh_image_free(reading.image);
        return status;
    }
    reading.image->part =
        (vh_file_part){reading.options.volume, reading.options.series, reading.options.even_slices};
    vh_geometry *geometry = &reading.image->geometry;
    if (strlen(path) < sizeof geometry->path)
        memcpy(geometry->path, path, strlen(path) + 1);
    *out = reading.image;
    return VH_OK;
}

vh_status vh_read(vh_context *context, const char *path, const vh_read_options *options,
                  vh_image **out) {
    return read_image(context, path, options, false, out, NULL);
}

vh_status vh_read_header(vh_context *context, const char *path, const vh_read_options *options,
                         vh_image **grid, vh_voxel_file **voxels) {
    return read_image(context, path, options, true, grid, voxels);
}

vh_status vh_read_grid(vh_context *context, const char *path, const vh_read_options *options,
                       vh_image **out) {
    const vh_note_fn note = context->note;
    context->note = NULL;
    const vh_status status = vh_read_header(context, path, options, out, NULL);
    context->note = note;
    return status;
}
