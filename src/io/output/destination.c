#include "io/output/destination.h"

#include "util/names.h"
#include "util/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

vh_status vh_fail_writing(vh_context *context, const char *path, int error) {
    const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return vh_fail_file(context, path, "cannot be written: %s; %s", strerror(error),
                        full ? "free some space or write elsewhere" : "choose another path");
}

int vh_follow_links(const char *path, vh_destination *place) {
    *place = (vh_destination){.exists = false};
    if (snprintf(place->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links < VH_MAX_LINKS; links++) {
        struct stat facts;
        place->exists = lstat(place->path, &facts) == 0;
        if (!place->exists)
            return errno == ENOENT ? 0 : errno;
        place->mode = facts.st_mode;
        place->group = facts.st_gid;
        if (!S_ISLNK(facts.st_mode))
            return 0;
        char link[PATH_MAX] = "";
        if (readlink(place->path, link, sizeof link - 1) < 0)
            return errno;
        const int kept = link[0] == '/' ? 0 : (int)(vh_base_name(place->path) - place->path);
        if (snprintf(place->path + kept, PATH_MAX - kept, "%s", link) >= PATH_MAX - kept)
            return ENAMETOOLONG;
    }
    return ELOOP;
}

vh_status vh_check_path_length(vh_context *context, const char *path) {
    if (strlen(path) < PATH_MAX)
        return VH_OK;
    return vh_fail(context, VH_ERROR_FILE, "%.60s...: the path is too long", path);
}

vh_status vh_check_parent(vh_context *context, const char *path, const char *entry) {
    char folder[PATH_MAX];
    vh_folder_name(entry, folder);
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) == 0)
        return VH_OK;
    if (errno == ENOENT)
        return vh_fail_file(context, path, "the folder %s does not exist; create it first", folder);
    return vh_fail_file(context, path, "the folder %s cannot be written: %s; choose another",
                        folder, strerror(errno));
}

vh_status vh_find_destination(vh_context *context, const char *path, vh_destination *place) {
    const int error = vh_follow_links(path, place);
    if (error)
        return vh_fail_writing(context, path, error);
    if (place->exists && !S_ISREG(place->mode))
        return vh_fail_file(context, path, "is %s; choose another name",
                            S_ISDIR(place->mode) ? "a folder" : "not a regular file");
    /* A rename would replace a file that its owner has protected. */
    if (place->exists && faccessat(AT_FDCWD, place->path, W_OK, AT_EACCESS) != 0)
        return vh_fail_writing(context, path, errno);
    return vh_check_parent(context, path, place->path);
}

vh_status vh_check_file(vh_context *context, const char *path) {
    vh_destination place;
    return vh_find_destination(context, path, &place);
}
