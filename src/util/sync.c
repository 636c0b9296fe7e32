#include "util/sync.h"

#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_BACK_BYTES = 4 << 20 };

/* A failure of sync_file_range needs no check, since the sync reports it again. */
int vh_put_bytes(FILE *file, const void *bytes, size_t size) {
    if (fwrite(bytes, 1, size, file) != size)
        return errno;
    const off_t end = ftello(file);
    const off_t from = (end - (off_t)size) / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    const off_t to = end / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    if (from < to)
        sync_file_range(fileno(file), from, to - from, SYNC_FILE_RANGE_WRITE);
    return 0;
}

/* Files whose blocks are all allocated before the first is synced share one journal commit. */
int vh_close_written(FILE *file) {
    const int error = fflush(file) == 0 ? 0 : errno;
    sync_file_range(fileno(file), 0, 0, SYNC_FILE_RANGE_WRITE);
    return fclose(file) == 0 || error ? error : errno;
}

int vh_sync(int descriptor) {
    while (fsync(descriptor) != 0)
        if (errno != EINTR)
            return errno == EINVAL || errno == ENOTSUP || errno == ENOSYS ? 0 : errno;
    return 0;
}

int vh_sync_file(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno == EACCES) /* It has the mode of the file that it replaces. */
        descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    const int error = vh_sync(descriptor);
    close(descriptor);
    return error;
}

int vh_sync_folder_of(const char *path) {
    char name[PATH_MAX];
    vh_folder_name(path, name);
    const int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) /* One may be allowed to write into a folder, but not to read it. */
        return errno == EACCES ? 0 : errno;
    const int error = vh_sync(folder);
    close(folder);
    return error;
}

int vh_make_folders_for(const char *path) {
    char folder[PATH_MAX];
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (access(folder, F_OK) == 0)
            continue;
        const bool made = mkdir(folder, ACCESSPERMS) == 0 || errno == EEXIST;
        const int error = made ? vh_sync_folder_of(folder) : errno;
        if (error)
            return error;
    }
    return 0;
}
