/* These are the hidden files of one output, which is a file, a pair or a series. Their names
 * start with a hash of the output's name, so a run finds those of other runs without listing
 * the folder.
 *
 *   .voxhalo-HASH                  locked, shared, by each run that is writing the output; marked
 *                                  once a second run has found it, so that there may be leftovers
 *   .voxhalo-HASH-RANDOM           a new file, until it is renamed
 *   .voxhalo-HASH-RANDOM-was-NAME  a replaced file, until all of its run's files are renamed
 *   .voxhalo-HASH-RANDOM-new-NAME  shows, until then, that there was no file NAME
 *   .voxhalo-HASH-RANDOM-mid-NAME  a replaced file of an output that was already half replaced
 *   .voxhalo-HASH-replacing        locked by the run that is renaming; marked while only some of
 *                                  its files may have their names */
#ifndef VH_IO_OUTPUT_STAGING_H
#define VH_IO_OUTPUT_STAGING_H

#include "io/output/lock_file.h"
#include "io/series.h"

#include <limits.h>
#include <sys/types.h>

enum { VH_HIDDEN_PATH_SIZE = 2 * PATH_MAX };

typedef struct vh_staging {
    struct vh_staging *next;
    char *output;     /* as the caller wrote it */
    vh_series series; /* with its own copy of any labels; empty unless the output is one */
    char *prefix;     /* the path of .voxhalo-HASH */
    dev_t device;     /* of the folder */
    ino_t inode;
    uint64_t hash;
    vh_lock writing;
    vh_lock replacing;
    bool was_interrupted; /* another run left it marked as being replaced */
} vh_staging;

/* Finds the output's entry in the list, or adds it and removes what killed runs left. `target` is
 * the file to be written, with links followed. The list is in the order in which to lock. */
vh_status vh_staging_join(vh_context *context, vh_staging **list, const char *output,
                          const vh_series *series, const char *target, vh_staging **out);
/* Empties the list. The last run to leave an output removes its lock files and leftovers. */
void vh_staging_leave(vh_staging **list);

/* Returns a unique name for a new file, which the caller frees, or NULL. */
char *vh_staging_name(const vh_staging *staging);
/* Returns the name for the backup of `target`, which `temporary` will replace. With `is_new`, the
 * name marks that `target` did not exist. The output must be locked. */
const char *vh_backup_name(const vh_staging *staging, const char *temporary, const char *target,
                           bool is_new, char name[VH_HIDDEN_PATH_SIZE]);

/* Waits until no other run is renaming files of the output. */
vh_status vh_staging_lock(vh_context *context, vh_staging *staging);
/* Unless the output `is_whole`, readers will refuse it, and its backups are kept. */
void vh_staging_unlock(vh_staging *staging, bool is_whole);

/* A reader calls this to wait while the file is being replaced together with others. It fails if
 * that replacement was interrupted. */
vh_status vh_await_file(vh_context *context, const char *path);
/* Does the same for the output to which this entry of a folder belongs, if any. It sets
 * `is_outdated` if files may have been renamed since the folder was listed. */
vh_status vh_await_entry(vh_context *context, const char *folder, const char *name,
                         bool *is_outdated);

#endif
