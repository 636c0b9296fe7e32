#include "io/output/outputs.h"

#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_missing(const char *folder) {
    return access(folder, F_OK) != 0 && errno == ENOENT;
}

vh_status vh_check_series(vh_context *context, const char *output, const vh_series *series) {
    char name[PATH_MAX];
    vh_folder_name(output, name);
    if (is_missing(name))
        return vh_check_parent(context, name, name);
    if (series)
        VH_TRY(vh_check_stale_files(context, output, series));
    return vh_series_name(output, 0, name) ? vh_check_file(context, name)
                                           : vh_fail_writing(context, output, ENAMETOOLONG);
}

vh_status vh_outputs_make_series_folder(vh_context *context, vh_outputs *outputs,
                                        const char *output) {
    char folder[PATH_MAX];
    vh_folder_name(output, folder);
    if (!is_missing(folder))
        return VH_OK;
    const size_t size = strlen(folder) + 1;
    vh_new_folder *entry = malloc(sizeof *entry + size);
    if (!entry)
        return vh_fail_memory(context);
    if (mkdir(folder, ACCESSPERMS) != 0) {
        const int error = errno;
        free(entry);
        return error == EEXIST ? VH_OK : vh_fail_writing(context, folder, error);
    }
    memcpy(entry->path, folder, size);
    entry->older = outputs->folders;
    outputs->folders = entry;
    return VH_OK;
}

/* Returns NULL when out of memory. */
static const vh_pending_file *add_file(vh_outputs *outputs, vh_staging *staging,
                                       const char *target) {
    if (outputs->count == outputs->room) {
        vh_pending_file *larger =
            reallocarray(outputs->files, 2 * outputs->room + 2, sizeof *larger);
        if (!larger)
            return NULL;
        outputs->files = larger;
        outputs->room = 2 * outputs->room + 2;
    }
    vh_pending_file *entry = &outputs->files[outputs->count++];
    *entry = (vh_pending_file){
        .target = strdup(target), .temporary = vh_staging_name(staging), .staging = staging};
    return entry->target && entry->temporary ? entry : NULL;
}

vh_status vh_outputs_open(vh_context *context, vh_outputs *outputs, const char *output,
                          const vh_series *series, int64_t number, FILE **file) {
    char path[PATH_MAX];
    if (!vh_series_name(output, number, path))
        return vh_fail_writing(context, output, ENAMETOOLONG);
    vh_destination place;
    VH_TRY(vh_find_destination(context, path, &place));
    vh_staging *staging;
    VH_TRY(vh_staging_join(context, &outputs->stagings, output, series, place.path, &staging));
    const vh_pending_file *entry = add_file(outputs, staging, place.path);
    if (!entry)
        return vh_fail_memory(context);
    /* A private file's replacement is private from the start. */
    const mode_t mode = place.exists ? place.mode & ACCESSPERMS : DEFFILEMODE;
    const int descriptor = open(entry->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return vh_fail_writing(context, path, errno);
    if (place.exists) {
        /* The mode is meant for the old file's group, so no other group may get it. */
        const bool same_group = fchown(descriptor, -1, place.group) == 0;
        /* This undoes the umask, where the file system has modes at all. */
        fchmod(descriptor, same_group ? mode : mode & (~S_IRWXG | mode << 3));
    }
    *file = fdopen(descriptor, "wb");
    if (*file)
        return VH_OK;
    close(descriptor);
    return vh_fail_memory(context);
}

void vh_outputs_discard(vh_outputs *outputs) {
    for (size_t at = 0; at < outputs->count; at++) {
        const vh_pending_file *entry = &outputs->files[at];
        if (entry->temporary && !entry->renamed)
            unlink(entry->temporary);
        free(entry->target);
        free(entry->temporary);
    }
    free(outputs->files);
    vh_staging_leave(&outputs->stagings);
    while (outputs->folders) {
        vh_new_folder *entry = outputs->folders;
        outputs->folders = entry->older;
        rmdir(entry->path); /* This fails, as it should, if the folder holds files. */
        free(entry);
    }
    *outputs = (vh_outputs){0};
}
