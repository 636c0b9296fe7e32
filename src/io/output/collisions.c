/* These checks look at the files themselves, so they find what a vh_path_list cannot tell from
 * names alone. */
#include "io/output/outputs.h"
#include "util/names.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A cohort may write all of its slices into one folder, which must not be listed in full for each
 * input. Labels have gaps, so for them nothing else would find an old file. */
enum { MOST_ENTRIES_LISTED = 10000 };

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Sorts by folder, and then by name in any letter case. */
static int by_place(const vh_pending_file *a, const vh_pending_file *b) {
    if (a->staging->inode != b->staging->inode)
        return a->staging->inode < b->staging->inode ? -1 : 1;
    if (a->staging->device != b->staging->device)
        return a->staging->device < b->staging->device ? -1 : 1;
    return strcasecmp(vh_base_name(a->target), vh_base_name(b->target));
}

static int by_target(const void *first, const void *second) {
    const vh_pending_file *a = first, *b = second;
    const int order = by_place(a, b);
    return order ? order : strcmp(vh_base_name(a->target), vh_base_name(b->target));
}

/* FAT does so, as do shares from Windows and macOS. */
static bool folder_ignores_case(const vh_pending_file *file) {
    char upper[VH_HIDDEN_PATH_SIZE];
    snprintf(upper, sizeof upper, "%s", file->temporary);
    for (char *letter = (char *)vh_base_name(upper); *letter; letter++)
        *letter = (char)toupper(*letter);
    return access(upper, F_OK) == 0;
}

vh_status vh_check_targets_differ(vh_context *context, const vh_outputs *outputs) {
    vh_pending_file *sorted = calloc(outputs->count, sizeof *sorted);
    if (!sorted)
        return vh_fail_memory(context);
    memcpy(sorted, outputs->files, outputs->count * sizeof *sorted);
    qsort(sorted, outputs->count, sizeof *sorted, by_target);
    vh_status status = VH_OK;
    for (const vh_pending_file *b = sorted + 1; status == VH_OK && b < sorted + outputs->count; b++)
        if (by_place(b - 1, b) == 0 && (by_target(b - 1, b) == 0 || folder_ignores_case(b)))
            status = vh_fail(context, VH_ERROR_ARGUMENT,
                             "%s: two outputs lead to this file, and one would be lost; give each "
                             "its own name",
                             b->target);
    free(sorted);
    return status;
}

/* Tells whether an entry of the folder is named like a file of the series, but would not be
 * replaced. */
static bool is_stale(const char *output, const vh_series *series, const char *name,
                     char path[PATH_MAX]) {
    const int64_t number = vh_series_number(output, name);
    char own[PATH_MAX];
    if (number < 0 || !vh_series_name(output, number, own))
        return false;
    snprintf(path, PATH_MAX, "%.*s%s", (int)(vh_base_name(output) - output), output, name);
    return !vh_series_has(series, number) || (strcmp(path, own) != 0 && !same_file(path, own));
}

static bool find_stale_file(const char *output, const vh_series *series, char path[PATH_MAX]) {
    if (!series->labels && vh_series_name(output, series->count, path) && access(path, F_OK) == 0)
        return true;
    vh_folder_name(output, path);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const int64_t most = series->labels ? INT64_MAX : MOST_ENTRIES_LISTED;
    bool found = false;
    const struct dirent *entry;
    for (int64_t listed = 0; !found && listed < most && (entry = readdir(folder)); listed++)
        found = is_stale(output, series, entry->d_name, path);
    closedir(folder);
    return found;
}

vh_status vh_check_stale_files(vh_context *context, const char *output, const vh_series *series) {
    char path[PATH_MAX];
    if (!find_stale_file(output, series, path))
        return VH_OK;
    if (series->labels)
        return vh_fail_file(context, path,
                            "the image has no such label, so this old mesh would remain among the "
                            "new ones of %s; remove the old meshes, or write to another folder",
                            output);
    return vh_fail_file(context, path,
                        "this slice of another volume would remain among the %" PRId64
                        " of %s; remove the old slices, or write to another folder",
                        series->count, output);
}
