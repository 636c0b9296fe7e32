#include "io/output/lock_file.h"

#include "io/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* On a file system without locks, the existence of the file blocks others, for at most LEASE_MS. */
enum { PAUSE_MS = 5, NOTE_MS = 2000, LEASE_MS = 30000 };
enum { OPEN_FLAGS = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK };

typedef enum answer { GRANTED, BUSY, UNSUPPORTED } answer;

static answer try_lock(int descriptor, int kind) {
    if (flock(descriptor, kind | LOCK_NB) == 0)
        return GRANTED;
    return errno == EWOULDBLOCK || errno == EINTR ? BUSY : UNSUPPORTED;
}

/* The last holder may have removed the file since it was opened. */
static bool is_named(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static vh_status pause_for(vh_context *context, const char *output, int64_t *waited_ms) {
    if (*waited_ms == NOTE_MS)
        vh_note(context, "%s: waiting for another run, which is replacing it", output);
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_MS * 1000000L}, NULL);
    *waited_ms += PAUSE_MS;
    return vh_progress(context, 1);
}

static bool open_or_make(const char *path, vh_lock *lock) {
    do {
        lock->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | OPEN_FLAGS, DEFFILEMODE);
        lock->is_new = lock->descriptor >= 0;
        if (lock->is_new) /* Whoever may write in the folder must be able to lock it. */
            fchmod(lock->descriptor, DEFFILEMODE);
        else if (errno == EEXIST)
            lock->descriptor = open(path, O_RDWR | OPEN_FLAGS);
        else
            return false;
    } while (lock->descriptor < 0 && errno == ENOENT);
    return lock->is_open = lock->descriptor >= 0;
}

vh_status vh_lock_take(vh_context *context, const char *output, const char *path, int kind,
                       vh_lock *lock) {
    for (int64_t waited_ms = 0;;) {
        if (!open_or_make(path, lock))
            return vh_fail_writing(context, output, errno);
        const answer found = try_lock(lock->descriptor, kind);
        lock->holds = found == GRANTED;
        if (found == UNSUPPORTED ? lock->is_new || kind == LOCK_SH || waited_ms >= LEASE_MS
                                 : lock->holds && is_named(lock->descriptor, path))
            return VH_OK;
        vh_lock_release(lock);
        VH_TRY(pause_for(context, output, &waited_ms));
    }
}

/* If two try at the same time, unlocking first lets one of them succeed. */
bool vh_lock_try_upgrade(const vh_lock *lock, const char *path) {
    flock(lock->descriptor, LOCK_UN);
    return try_lock(lock->descriptor, LOCK_EX) == GRANTED && is_named(lock->descriptor, path);
}

void vh_lock_release(vh_lock *lock) {
    if (!lock->is_open)
        return;
    flock(lock->descriptor, LOCK_UN); /* A forked child's copy would keep it. */
    close(lock->descriptor);
    lock->is_open = false;
}

/* The mark is a length, which needs no space on a full disk. */
bool vh_lock_mark(const vh_lock *lock) {
    return ftruncate(lock->descriptor, 1) == 0;
}

bool vh_lock_is_marked(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && facts.st_size > 0;
}

vh_status vh_lock_await(vh_context *context, const char *output, const char *path, bool *marked) {
    for (int64_t waited_ms = 0; (*marked = vh_lock_is_marked(path));) {
        vh_lock lock = {.descriptor = open(path, O_RDONLY | OPEN_FLAGS)};
        lock.is_open = lock.descriptor >= 0;
        const answer found = lock.is_open ? try_lock(lock.descriptor, LOCK_SH) : UNSUPPORTED;
        const bool is_abandoned = found == UNSUPPORTED
                                      ? waited_ms >= LEASE_MS
                                      : found == GRANTED && is_named(lock.descriptor, path);
        vh_lock_release(&lock);
        if (is_abandoned)
            break;
        VH_TRY(pause_for(context, output, &waited_ms));
    }
    return VH_OK;
}
