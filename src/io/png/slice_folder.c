#include "io/png/slice_folder.h"

#include "io/dicom/format.h"
#include "io/output/staging.h"
#include "io/png/format.h"
#include "util/names.h"

#include <dirent.h>
#include <errno.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static uint64_t checksum_of(const char *name, const struct stat *facts) {
    const int64_t fields[] = {(int64_t)facts->st_ino, facts->st_size, facts->st_mtim.tv_sec,
                              facts->st_mtim.tv_nsec};
    return crc64_ecma_refl(crc64_ecma_refl(0, (const unsigned char *)name, strlen(name)),
                           (const unsigned char *)fields, sizeof fields);
}

static vh_status add_entry(vh_context *context, const char *folder, const char *name,
                           vh_slice_folder *found) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s%s%s", folder, vh_name_ends(folder, "/") ? "" : "/", name);
    struct stat facts = {.st_mode = S_IFREG}; /* If it cannot be examined, opening it says why. */
    stat(path, &facts);
    if (!vh_name_ends(name, VH_PNG_ENDING)) {
        found->has_subfolder |= S_ISDIR(facts.st_mode);
        if (found->other || !S_ISREG(facts.st_mode) || !vh_looks_like_image(path))
            return VH_OK;
        found->other = strdup(name);
        return found->other ? VH_OK : vh_fail_memory(context);
    }
    if (!S_ISREG(facts.st_mode))
        return vh_fail_file(context, path, "is not a regular file; move it out of the folder");
    found->checksum += checksum_of(name, &facts);
    found->paths[found->count] = strdup(path);
    return found->paths[found->count++] ? VH_OK : vh_fail_memory(context);
}

/* Hidden files include the ._x.png that macOS leaves beside x.png. */
static vh_status add_entries(vh_context *context, const char *folder, struct dirent **entries,
                             int count, vh_slice_folder *found) {
    bool is_outdated = false;
    for (int at = 0; at < count && !is_outdated; at++)
        VH_TRY(vh_await_entry(context, folder, entries[at]->d_name, &is_outdated));
    if (is_outdated)
        return VH_OK;
    found->paths = calloc(count + 1, sizeof *found->paths);
    if (!found->paths)
        return vh_fail_memory(context);
    for (int at = 0; at < count; at++)
        if (entries[at]->d_name[0] != '.')
            VH_TRY(add_entry(context, folder, entries[at]->d_name, found));
    return VH_OK;
}

/* Leaves `found` empty if a run was renaming meanwhile. */
static vh_status try_listing(vh_context *context, const char *folder, vh_slice_folder *found) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, NULL);
    if (count < 0 && errno == ENOMEM)
        return vh_fail_memory(context);
    if (count < 0)
        return vh_fail_file(context, folder, "cannot be opened: %s", strerror(errno));
    const vh_status status = add_entries(context, folder, entries, count, found);
    for (int at = 0; at < count; at++)
        free(entries[at]);
    free(entries);
    return status;
}

vh_status vh_slice_folder_list(vh_context *context, const char *folder, vh_slice_folder *found) {
    while (!found->paths)
        VH_TRY(try_listing(context, folder, found));
    return VH_OK;
}

vh_status vh_slice_folder_order(vh_context *context, const char *folder, vh_slice_folder *found) {
    const vh_status ordered =
        vh_order_slices(context, folder, found->paths, found->count, &found->is_series);
    if (found->other)
        return vh_fail_file(context, folder,
                            "the folder also holds %s, so it is no stack of slices; name one file, "
                            "or keep the slices in a folder of their own",
                            found->other);
    if (found->has_subfolder && vh_holds_dicom(folder))
        return vh_fail_file(context, folder,
                            "the folder holds PNG files, and DICOM in a subfolder; name the "
                            "subfolder, or keep the PNG files in a folder of their own");
    if (found->count == 1 && found->has_subfolder)
        return vh_fail_file(context, folder,
                            "the folder holds other folders and only one PNG, so it is no stack of "
                            "slices; name a file, like %s",
                            found->paths[0]);
    return ordered;
}

void vh_slice_folder_free(vh_slice_folder *found) {
    for (int k = 0; k < found->count; k++)
        free(found->paths[k]);
    free(found->paths);
    free(found->other);
}
