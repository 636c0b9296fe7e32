#include "inputs.h"

#include "work.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A file with only one volume is read whole, since it can be paired with any volume of another. */
static exit_status read_one(vh_context *context, const arguments *args, input_file *file,
                            bool *has_volume) {
    vh_read_options reading = args->read;
    reading.labels = file->labels;
    const vh_status status = vh_read(context, file->path, &reading, &file->image);
    *has_volume = *has_volume || status == VH_OK;
    if (status != VH_ERROR_DATA || reading.volume == VH_ALL_VOLUMES)
        return checked(context, status);
    reading.volume = VH_ALL_VOLUMES;
    TRY(checked(context, vh_read(context, file->path, &reading, &file->image)));
    const int64_t volumes = vh_image_size(file->image, 3);
    if (volumes == 1)
        return STATUS_DONE;
    return FAIL(STATUS_DATA,
                "%s: there is no volume %" PRId64 "; the file has %" PRId64 ", counted from 0",
                file->path, args->read.volume, volumes);
}

static bool is_label_map(const input_file *file) {
    return file->image && file->labels;
}

/* Of two maps that are compared, one that gives the same names other numbers keeps its own. */
static exit_status give_names(vh_context *context, const vh_image *names, input_file *files,
                              size_t count) {
    size_t maps = 0;
    for (size_t index = 0; index < count; index++)
        maps += is_label_map(&files[index]);
    for (size_t index = 0; index < count; index++) {
        /* A command that reads no file as labels has its label map first. */
        if (maps > 0 ? !is_label_map(&files[index]) : index > 0)
            continue;
        vh_image *image = files[index].image;
        if (!image)
            return FAIL(STATUS_USAGE, "--names needs a label map, and none is given");
        bool conflict = false;
        if (maps > 1)
            TRY(checked(context, vh_image_label_names_conflict(context, image, names, &conflict)));
        if (!conflict)
            vh_image_copy_label_names(image, names);
    }
    return STATUS_DONE;
}

static exit_status name_labels(vh_context *context, const char *path, input_file *files,
                               size_t count) {
    vh_image *names;
    TRY(checked(context,
                vh_image_create(context, VH_UINT8, 2, (int64_t[]){1, 1}, VH_MEMORY_HOST, &names)));
    exit_status status = checked(context, vh_image_read_label_names(context, names, path));
    if (status == STATUS_DONE)
        status = give_names(context, names, files, count);
    vh_image_free(names);
    return status;
}

exit_status read_inputs(vh_context *context, const arguments *args, input_file *files,
                        size_t count) {
    bool has_volume = false;
    for (input_file *file = files; file < files + count; file++) {
        int64_t nan_count;
        if (file->path) {
            TRY(read_one(context, args, file, &has_volume));
            TRY(note_nans(context, file->path, file->image, &nan_count));
        }
    }
    if (!has_volume)
        return FAIL(STATUS_DATA, "%s: there is no volume %" PRId64 "; the file has only one",
                    files[0].path, args->read.volume);
    return args->names ? name_labels(context, args->names, files, count) : STATUS_DONE;
}

void free_inputs(input_file *files, size_t count) {
    for (input_file *file = files; file < files + count; file++) {
        vh_image_free(file->image);
        file->image = NULL;
    }
}

exit_status checked_on(const vh_context *context, vh_status status, const input_file *files,
                       size_t count) {
    if (status != VH_ERROR_DATA)
        return checked(context, status);
    char names[4096] = "";
    for (const input_file *file = files; file < files + count; file++)
        if (file->path)
            snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                     file > files ? ", " : "", file->path);
    return FAIL(STATUS_DATA, "%s: %s", names, vh_context_error(context));
}

exit_status checked_on_pair(const vh_context *context, vh_status status, const input_file pair[2]) {
    static const char first_grid[] = "the image's grid";
    const char *start = strstr(vh_context_error(context), "its grid");
    const char *middle = start ? strstr(start, first_grid) : NULL;
    if (status != VH_ERROR_DATA || !middle)
        return checked_on(context, status, pair, 2);
    return FAIL(STATUS_DATA, "%s: %.*sthe grid of %s%s", pair[1].path, (int)(middle - start), start,
                pair[0].path, middle + strlen(first_grid));
}
