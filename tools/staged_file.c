#include "staged_file.h"

#include "util/names.h"
#include "util/paths.h"
#include "util/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static exit_status fail_writing(const char *path, int error) {
    return FAIL(STATUS_DATA, "%s: cannot be written: %s", path, strerror(error));
}

static bool is_open_as(const struct stat *facts, int descriptor) {
    struct stat opened;
    return fstat(descriptor, &opened) == 0 && facts->st_dev == opened.st_dev &&
           facts->st_ino == opened.st_ino;
}

exit_status check_replaceable(const char *path) {
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (!exists && errno != ENOENT)
        return fail_writing(path, errno);
    if (exists ? !S_ISREG(facts.st_mode) : vh_name_ends(path, "/"))
        return FAIL(STATUS_DATA, "%s: it is not a regular file; choose another name", path);
    if (exists && (is_open_as(&facts, STDOUT_FILENO) || is_open_as(&facts, STDERR_FILENO)))
        return FAIL(STATUS_DATA, "%s: messages go there too; choose another name", path);
    return !exists || access(path, W_OK) == 0 ? STATUS_DONE : fail_writing(path, errno);
}

/* Each target has one temporary name, so that a file that a killed process left is used up. The
 * process that held its lock may have renamed it meanwhile. Returns a descriptor, or -1. */
static int open_locked(const char *temporary, mode_t mode) {
    for (;;) {
        const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
        struct stat facts;
        if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0 ||
            (lstat(temporary, &facts) == 0 && is_open_as(&facts, descriptor)))
            return descriptor;
        close(descriptor);
    }
}

exit_status staged_open(const char *path, staged_file *out) {
    *out = (staged_file){.path = path};
    TRY(check_replaceable(path));
    vh_resolve_path(path, out->target);
    const char *name = vh_base_name(out->target);
    snprintf(out->temporary, sizeof out->temporary, "%.*s.voxhalo-staged-%08lx",
             (int)(name - out->target), out->target,
             crc32_z(0, (const unsigned char *)name, strlen(name)));
    struct stat old;
    const bool exists = stat(out->target, &old) == 0;
    const mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
    const int descriptor = open_locked(out->temporary, mode);
    if (descriptor < 0)
        return fail_writing(path, errno);
    out->descriptor = descriptor;
    out->is_open = true;
    if (exists) /* The mode is meant for the old file's group, so no other group may get it. */
        fchmod(descriptor,
               fchown(descriptor, -1, old.st_gid) == 0 ? mode : mode & (~S_IRWXG | mode << 3));
    const int copy = ftruncate(descriptor, 0) == 0 ? fcntl(descriptor, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return fail_writing(path, errno);
    out->file = fdopen(copy, "w");
    if (!out->file)
        close(copy);
    return out->file ? STATUS_DONE : FAIL_MEMORY();
}

exit_status staged_sync(staged_file *staged) {
    const bool has_failed = ferror(staged->file);
    const int error = fclose(staged->file) != 0 ? errno
                      : has_failed              ? ENOSPC
                                                : vh_sync(staged->descriptor);
    staged->file = NULL;
    return error ? fail_writing(staged->path, error) : STATUS_DONE;
}

exit_status staged_commit(staged_file *staged) {
    if (rename(staged->temporary, staged->target) != 0)
        return fail_writing(staged->path, errno);
    staged->is_committed = true;
    const int error = vh_sync_folder_of(staged->target);
    if (error)
        return FAIL(STATUS_DATA, "%s: the outputs are new, but its folder cannot be synced: %s",
                    staged->path, strerror(error));
    return STATUS_DONE;
}

void staged_close(staged_file *staged) {
    if (!staged->is_open)
        return;
    if (!staged->is_committed)
        unlink(staged->temporary);
    if (staged->file)
        fclose(staged->file);
    close(staged->descriptor);
}
