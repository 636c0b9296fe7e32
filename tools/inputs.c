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

/* A command that reads no file as labels has its label map first. */
static exit_status name_labels(vh_context *context, const char *path, input_file *files,
                               size_t count) {
    const input_file *first = files, *end = files + count;
    while (first < end && !(first->image && first->labels))
        first++;
    first = first < end ? first : files;
    if (!first->image)
        return FAIL(STATUS_USAGE, "--names needs a label map, and none is given");
    TRY(checked(context, vh_image_read_label_names(context, first->image, path)));
    for (const input_file *file = first + 1; file < end; file++)
        if (file->image && file->labels)
            vh_image_copy_label_names(file->image, first->image);
    return STATUS_DONE;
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
