#include "report_file.h"

#include "fingerprint.h"
#include "util/names.h"
#include "util/paths.h"
#include "util/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SYNC_INTERVAL_MS = 1000, OPEN_FLAGS = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC };

static exit_status fail_writing(const report_file *file, int error) {
    return FAIL(STATUS_DATA, "%s: the report cannot be written: %s", file->path, strerror(error));
}

static bool is_open_as(const char *path, int descriptor, struct stat *facts) {
    struct stat opened;
    return stat(path, facts) == 0 && fstat(descriptor, &opened) == 0 &&
           facts->st_dev == opened.st_dev && facts->st_ino == opened.st_ino;
}

exit_status report_file_open(const char *path, report_file *out) {
    *out = (report_file){.path = path, .descriptor = -1};
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode))
        return FAIL(STATUS_DATA, "%s: the report must be a regular file; choose another name",
                    path);
    if (is_open_as(path, STDOUT_FILENO, &facts) || is_open_as(path, STDERR_FILENO, &facts))
        return FAIL(STATUS_DATA, "%s: messages go there too; give the report a file of its own",
                    path);
    const int error = vh_make_folders_for(path);
    if (error)
        return fail_writing(out, error);
    out->descriptor = open(path, OPEN_FLAGS, DEFFILEMODE);
    if (out->descriptor < 0)
        return fail_writing(out, errno);
    /* A file system without locks gives another error. The batch that held the lock may have
     * replaced the file since it was opened. */
    if ((flock(out->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        !is_open_as(path, out->descriptor, &facts))
        return FAIL(STATUS_DATA,
                    "%s: another batch is writing this report; wait for it, or name another", path);
    out->size = facts.st_size;
    out->is_new = !exists && facts.st_size == 0;
    return STATUS_DONE;
}

void report_file_close(report_file *file) {
    char target[PATH_MAX];
    if (file->is_new) {
        vh_resolve_path(file->path, target);
        unlink(target);
    }
    if (file->descriptor >= 0)
        close(file->descriptor);
}

static exit_status check_untouched(const report_file *file, struct stat *facts) {
    if (is_open_as(file->path, file->descriptor, facts) && facts->st_size == file->size)
        return STATUS_DONE;
    return FAIL(STATUS_DATA,
                "%s: another program changed the report while the batch ran, so it is left as it "
                "is; run again with --resume to complete it",
                file->path);
}

/* Returns 0 or an errno. */
static int write_text(int descriptor, const char *text) {
    const ssize_t written = write(descriptor, text, strlen(text));
    return written == (ssize_t)strlen(text) ? 0 : written < 0 ? errno : ENOSPC;
}

static exit_status fill_and_rename(const report_file *file, int fresh, const char *text,
                                   const char *temporary, const char *target) {
    flock(fresh, LOCK_EX | LOCK_NB);
    int error = write_text(fresh, text);
    if (error || (error = vh_sync(fresh)))
        return fail_writing(file, error);
    struct stat old;
    TRY(check_untouched(file, &old));
    fchmod(fresh, old.st_mode & ACCESSPERMS);
    return rename(temporary, target) == 0 ? STATUS_DONE : fail_writing(file, errno);
}

exit_status report_file_replace(report_file *file, const char *text) {
    char target[PATH_MAX], temporary[PATH_MAX + 64];
    vh_resolve_path(file->path, target);
    /* The lock makes this name ours, so any file that has it was left by a killed batch. */
    snprintf(temporary, sizeof temporary, "%.*s.voxhalo-report-%016" PRIx64,
             (int)(vh_base_name(target) - target), target, checksum_text(0, vh_base_name(target)));
    unlink(temporary);
    const int fresh = open(temporary, OPEN_FLAGS | O_EXCL, S_IRUSR | S_IWUSR);
    if (fresh < 0)
        return fail_writing(file, errno);
    const exit_status status = fill_and_rename(file, fresh, text, temporary, target);
    if (status != STATUS_DONE) {
        unlink(temporary);
        close(fresh);
        return status;
    }
    close(file->descriptor);
    *file = (report_file){.path = file->path, .descriptor = fresh, .size = (off_t)strlen(text)};
    const int error = vh_sync_folder_of(target);
    return error ? fail_writing(file, error) : STATUS_DONE;
}

exit_status report_file_append(report_file *file, const char *text, bool must_sync) {
    struct stat facts;
    TRY(check_untouched(file, &facts));
    int error = write_text(file->descriptor, text);
    if (error) /* Half a row could make the rest unreadable to --resume. */
        return fail_writing(file, ftruncate(file->descriptor, file->size) == 0 ? error : errno);
    file->size += (off_t)strlen(text);
    if (must_sync || vh_now_ms() >= file->sync_due_ms) {
        error = vh_sync(file->descriptor);
        file->sync_due_ms = vh_now_ms() + SYNC_INTERVAL_MS;
    }
    return error ? fail_writing(file, error) : STATUS_DONE;
}
