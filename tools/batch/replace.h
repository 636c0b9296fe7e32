/* Decides whether an item's new files may replace the old ones. This happens just before they are
 * renamed, so it also protects a file that was edited while the batch ran. */
#ifndef VH_TOOLS_BATCH_REPLACE_H
#define VH_TOOLS_BATCH_REPLACE_H

#include "resume.h"

/* What is found at the paths of an item's new files. */
typedef struct old_files {
    bool some_exist, some_missing; /* An empty file counts as missing. */
    bool is_reproduced;            /* Each new file equals what the previous run wrote. */
    char outdated[PATH_MAX];       /* the first that differs, and is as voxhalo wrote it; or "" */
    char changed[PATH_MAX];        /* the first that differs, and matches no stamp; or "" */
} old_files;

typedef struct replacement {
    item *item;
    const previous_run *previous;
    const item_history *past;
    bool (*record_pending)(void *user, json_t *row); /* Returns false if the batch must stop. */
    vh_note_fn note;
    void *user;

    old_files old;
    bool is_approved, is_rejected; /* Both are false until the files have been written. */
    bool is_same_input;            /* The input of the rival row has proved to be the item's. */
    char *stamps;                  /* for the item's row, or NULL; the caller frees them */
} replacement;

/* This is a vh_approve_fn, whose `user` is a replacement. */
bool approve_replacement(void *user, const char *const *paths, const char *const *temporaries,
                         size_t count);

/* Returns an outcome whose stamps cover both the old files and any new ones. */
json_t *unfinished_outcome(const replacement *files, const char *status);
/* Turns the outcome of a run whose files were rejected into a skipped or failed one. */
json_t *rejected_outcome(const replacement *files, vh_context *context, json_t *fresh);

#endif
