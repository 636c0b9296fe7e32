/* Locks a file that exists only while it is needed. An flock also works between threads, ends with
 * the process, and reaches other machines on NFS and Lustre, unless it is on a folder. The file can
 * be marked, to tell a later holder that work was left unfinished. */
#ifndef VH_IO_OUTPUT_LOCK_FILE_H
#define VH_IO_OUTPUT_LOCK_FILE_H

#include "core/context.h"

typedef struct vh_lock {
    bool is_open;
    bool is_new; /* this call made the file */
    bool holds;  /* false on a file system without locks */
    int descriptor;
} vh_lock;

/* Waits for LOCK_SH or LOCK_EX. The progress callback can cancel the wait. Messages name `output`.
 */
vh_status vh_lock_take(vh_context *context, const char *output, const char *path, int kind,
                       vh_lock *lock);
/* Makes a shared lock exclusive, or gives it up if another holds it too. */
bool vh_lock_try_upgrade(const vh_lock *lock, const char *path);
/* Releases the lock, if it is open, and does not remove the file. */
void vh_lock_release(vh_lock *lock);

/* Returns false and sets errno if it fails. */
bool vh_lock_mark(const vh_lock *lock);
bool vh_lock_is_marked(const char *path);

/* Waits while the lock is held, and tells whether it was left marked. This needs no permission to
 * write. */
vh_status vh_lock_await(vh_context *context, const char *output, const char *path, bool *marked);

#endif
