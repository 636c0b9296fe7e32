/* Stand-ins that the linker's --wrap puts in. A failed write leaves a part, as a real one may.
 * VOXHALO_CALLS names a file that gets a line for each sync and rename. VOXHALO_LACKS lists what
 * the file system cannot do: locks, links, folder_sync, early_sync (of a file open to write). */
#include "injector.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(*-reserved-identifier) */

#define WRAP(type, name, ...)              \
    extern __typeof__(name) __real_##name; \
    type __wrap_##name(__VA_ARGS__)

static bool fails(const char *call, int error) {
    if (!must_fail(FAULT_FILES, call))
        return false;
    errno = error;
    return true;
}

static bool lacks(const char *feature, int error) {
    const char *lacking = getenv("VOXHALO_LACKS");
    if (!lacking || !strstr(lacking, feature))
        return false;
    errno = error;
    return true;
}

/* Through system calls, which neither allocate nor count as the program's. */
static void log_call(const char *call, const char *first, const char *second) {
    const char *path = getenv("VOXHALO_CALLS");
    if (!path)
        return;
    char line[3 * PATH_MAX];
    const int length =
        snprintf(line, sizeof line, "%s %s%s%s\n", call, first, *second ? " " : "", second);
    const long log =
        syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, DEFFILEMODE);
    syscall(SYS_write, log, line, length);
    syscall(SYS_close, log);
}

WRAP(int, open, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails("open", EMFILE) ? -1 : __real_open(path, flags, mode);
}

WRAP(FILE *, fopen, const char *path, const char *mode) {
    return fails("fopen", EMFILE) ? NULL : __real_fopen(path, mode);
}

WRAP(ssize_t, pread, int descriptor, void *to, size_t bytes, off_t position) {
    return fails("pread", EIO) ? -1 : __real_pread(descriptor, to, bytes, position);
}

WRAP(ssize_t, write, int descriptor, const void *from, size_t bytes) {
    if (!fails("write", ENOSPC))
        return __real_write(descriptor, from, bytes);
    return bytes > 1 ? __real_write(descriptor, from, bytes / 2) : -1;
}

/* stdio's own calls to write are out of the linker's reach. */
static bool stream_fails(const char *call, FILE *file) {
    if (!file || file == stderr || fileno(file) < 0 || !__fwritable(file) || !fails(call, ENOSPC))
        return false;
    __fpurge(file);
    file->_flags |= _IO_ERR_SEEN;
    return true;
}

WRAP(size_t, fwrite, const void *from, size_t size, size_t count, FILE *file) {
    const bool is_cut = size * count > 0 && stream_fails("fwrite", file);
    return __real_fwrite(from, size, is_cut ? count / 2 : count, file);
}

WRAP(int, fputs, const char *text, FILE *file) {
    return stream_fails("fputs", file) ? EOF : __real_fputs(text, file);
}

WRAP(int, fflush, FILE *file) {
    return stream_fails("fflush", file) ? EOF : __real_fflush(file);
}

/* On NFS, these two are where a writer learns that its bytes are lost. */
WRAP(int, close, int descriptor) {
    const bool writes = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    const int result = __real_close(descriptor);
    return writes && fails("close", EDQUOT) ? -1 : result;
}

WRAP(int, fclose, FILE *file) {
    const bool is_lost = stream_fails("fclose", file) && ftruncate(fileno(file), 0) == 0;
    const int result = __real_fclose(file);
    errno = is_lost ? EDQUOT : errno;
    return is_lost ? EOF : result;
}

WRAP(int, fsync, int descriptor) {
    if ((fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY && lacks("early_sync", EIO))
        return -1;
    struct stat facts;
    const bool is_folder = fstat(descriptor, &facts) == 0 && S_ISDIR(facts.st_mode);
    char entry[32], target[PATH_MAX] = "";
    snprintf(entry, sizeof entry, "/proc/self/fd/%d", descriptor);
    if (readlink(entry, target, sizeof target - 1) > 0)
        log_call("fsync", target, "");
    if (is_folder && lacks("folder_sync", EINVAL))
        return -1;
    return fails("fsync", EIO) ? -1 : __real_fsync(descriptor);
}

WRAP(int, flock, int descriptor, int kind) {
    return lacks("locks", ENOSYS) ? -1 : __real_flock(descriptor, kind);
}

WRAP(int, rename, const char *from, const char *to) {
    log_call("rename", from, to);
    return fails("rename", EIO) ? -1 : __real_rename(from, to);
}

WRAP(int, link, const char *from, const char *to) {
    return lacks("links", EPERM) || fails("link", EPERM) ? -1 : __real_link(from, to);
}

WRAP(int, mkdir, const char *path, mode_t mode) {
    return fails("mkdir", ENOSPC) ? -1 : __real_mkdir(path, mode);
}

/* NOLINTEND(*-reserved-identifier) */
