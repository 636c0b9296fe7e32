/* A file that the command writes under a hidden name, and renames when it is complete. */
#ifndef VH_TOOLS_STAGED_FILE_H
#define VH_TOOLS_STAGED_FILE_H

#include "console.h"

#include <limits.h>

/* It starts as all zeros, and must always be closed. */
typedef struct staged_file {
    const char *path;
    FILE *file;
    char target[PATH_MAX]; /* the path without links */
    char temporary[PATH_MAX + 32];
    int descriptor; /* It holds the lock. */
    bool is_open, is_committed;
} staged_file;

/* Refuses a path at which something exists that may not be replaced. */
exit_status check_replaceable(const char *path);

/* It waits while another process is writing the same path. */
exit_status staged_open(const char *path, staged_file *out);
/* Closes `file`, and gets it to the disk. Call it before staged_commit. */
exit_status staged_sync(staged_file *staged);
exit_status staged_commit(staged_file *staged);
/* A file that was not committed is removed. */
void staged_close(staged_file *staged);

#endif
