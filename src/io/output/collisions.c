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
 * input. */
enum { MOST_ENTRIES_LISTED = 10000, MOST_DIGITS = 18 };

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Returns the number that stands for {k} in a name, with any padding and letter case, or -1. */
static int64_t slice_number(const char *pattern, const char *name) {
    pattern = vh_base_name(pattern);
    size_t fields = 0;
    for (const char *at = pattern; (at = strstr(at, VH_SLICE_FIELD)); at++)
        fields++;
    const size_t fixed = strlen(pattern) - fields * strlen(VH_SLICE_FIELD), length = strlen(name);
    const size_t digits = fields > 0 && length > fixed ? (length - fixed) / fields : 0;
    if (digits == 0 || digits > MOST_DIGITS)
        return -1;
    int64_t k = -1;
    for (const char *field; (field = strstr(pattern, VH_SLICE_FIELD));) {
        if (strncasecmp(pattern, name, field - pattern) != 0)
            return -1;
        name += field - pattern;
        if (strspn(name, "0123456789") < digits)
            return -1;
        k = 0;
        for (size_t at = 0; at < digits; at++)
            k = 10 * k + (*name++ - '0');
        pattern = field + strlen(VH_SLICE_FIELD);
    }
    return strcasecmp(pattern, name) == 0 ? k : -1;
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

/* Tells whether an entry of the pattern's folder is named like a slice, but would not be replaced.
 */
static bool is_other_slice(const char *pattern, int64_t slices, const char *name,
                           char path[PATH_MAX]) {
    const int64_t k = slice_number(pattern, name);
    char slice[PATH_MAX];
    if (k < 0 || !vh_slice_name(pattern, k, slice))
        return false;
    snprintf(path, PATH_MAX, "%.*s%s", (int)(vh_base_name(pattern) - pattern), pattern, name);
    return k >= slices || (strcmp(path, slice) != 0 && !same_file(path, slice));
}

static bool find_other_slice(const char *pattern, int64_t slices, char path[PATH_MAX]) {
    if (vh_slice_name(pattern, slices, path) && access(path, F_OK) == 0)
        return true;
    vh_folder_name(pattern, path);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    bool found = false;
    const struct dirent *entry;
    for (int listed = 0; !found && listed < MOST_ENTRIES_LISTED && (entry = readdir(folder));
         listed++)
        found = is_other_slice(pattern, slices, entry->d_name, path);
    closedir(folder);
    return found;
}

vh_status vh_check_other_slices(vh_context *context, const char *pattern, int64_t slices) {
    char path[PATH_MAX];
    if (!find_other_slice(pattern, slices, path))
        return VH_OK;
    return vh_fail_file(context, path,
                        "this slice of another volume would remain among the %" PRId64
                        " of %s; remove the old slices, or write to another folder",
                        slices, pattern);
}
