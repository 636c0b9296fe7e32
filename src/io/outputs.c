#include "io/outputs.h"

#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BACKUP_SIZE = 2 * PATH_MAX, LONGEST_KEPT_NAME = 200 };

/* During a commit, how the file that is being replaced is kept. */
typedef enum backup { NO_BACKUP, LINKED, MOVED } backup;

typedef struct vh_pending_file {
    struct vh_pending_file *older;
    struct vh_pending_file *newer;
    char *target;
    char *temporary; /* NULL for a folder */
    backup earlier;
    bool renamed;
} vh_pending_file;

/* A fresh hidden name in the same folder, or NULL. It is short, so that any target fits. */
static char *name_beside(const char *target) {
    uint64_t random;
    char *name;
    if (getentropy(&random, sizeof random) != 0 ||
        asprintf(&name, "%.*s.voxhalo-%016" PRIx64, (int)(vh_base_name(target) - target), target,
                 random) < 0)
        return NULL;
    return name;
}

static void free_entry(vh_pending_file *entry) {
    free(entry->target);
    free(entry->temporary);
    free(entry);
}

static vh_pending_file *new_entry(const char *target, bool is_folder) {
    vh_pending_file *entry = calloc(1, sizeof *entry);
    if (!entry)
        return NULL;
    entry->target = strdup(target);
    entry->temporary = is_folder ? NULL : name_beside(target);
    if (entry->target && (is_folder || entry->temporary))
        return entry;
    free_entry(entry);
    return NULL;
}

static void push(vh_outputs *outputs, vh_pending_file *entry) {
    entry->older = outputs->newest;
    outputs->newest = entry;
}

vh_status vh_outputs_make_folder(vh_context *context, vh_outputs *outputs, const char *folder) {
    vh_pending_file *entry = new_entry(folder, true);
    if (!entry)
        return vh_fail_memory(context);
    if (mkdir(folder, ACCESSPERMS) != 0) {
        const int error = errno;
        free_entry(entry);
        return error == EEXIST ? VH_OK : vh_fail_writing(context, folder, error);
    }
    push(outputs, entry);
    return VH_OK;
}

vh_status vh_outputs_open(vh_context *context, vh_outputs *outputs, const char *path, FILE **file) {
    vh_destination place;
    VH_TRY(vh_find_destination(context, path, &place));
    vh_pending_file *entry = new_entry(place.path, false);
    if (!entry)
        return vh_fail_memory(context);
    push(outputs, entry);
    /* A private file's replacement is private from the start. */
    const mode_t mode = place.exists ? place.mode & ACCESSPERMS : DEFFILEMODE;
    const int descriptor = open(entry->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return vh_fail_writing(context, path, errno);
    if (place.exists) /* Undoes the umask, where the file system has modes at all. */
        fchmod(descriptor, mode);
    *file = fdopen(descriptor, "wb");
    if (*file)
        return VH_OK;
    close(descriptor);
    return vh_fail_memory(context);
}

/* It ends with the file's own name, for whoever finds it after a kill. */
static const char *backup_name(const vh_pending_file *entry, char name[BACKUP_SIZE]) {
    const char *own = vh_base_name(entry->target);
    snprintf(name, BACKUP_SIZE, "%s-was-%s", entry->temporary,
             strlen(own) <= LONGEST_KEPT_NAME ? own : "");
    return name;
}

/* False if an earlier file is left under its backup's name. */
static bool undo(const vh_pending_file *entry) {
    char name[BACKUP_SIZE];
    if (!entry->temporary) {
        rmdir(entry->target);
        return true;
    }
    if (!entry->renamed)
        unlink(entry->temporary);
    else if (entry->earlier == NO_BACKUP)
        unlink(entry->target);
    if (entry->earlier == LINKED && !entry->renamed)
        unlink(backup_name(entry, name));
    else if (entry->earlier != NO_BACKUP)
        return rename(backup_name(entry, name), entry->target) == 0;
    return true;
}

static vh_pending_file *pop(vh_outputs *outputs) {
    vh_pending_file *entry = outputs->newest;
    outputs->newest = entry->older;
    return entry;
}

static bool undo_since(vh_outputs *outputs, const vh_pending_file *mark) {
    bool restored = true;
    while (outputs->newest != mark) {
        vh_pending_file *entry = pop(outputs);
        restored &= undo(entry);
        free_entry(entry);
    }
    return restored;
}

void vh_outputs_discard_since(vh_outputs *outputs, const vh_pending_file *mark) {
    undo_since(outputs, mark);
}

void vh_outputs_discard(vh_outputs *outputs) {
    undo_since(outputs, NULL);
}

/* A link leaves the file in its place meanwhile, but FAT and many shares have none. */
static bool keep_earlier(vh_pending_file *entry) {
    char name[BACKUP_SIZE];
    struct stat facts;
    if (lstat(entry->target, &facts) != 0)
        return errno == ENOENT;
    if (S_ISDIR(facts.st_mode)) /* The rename will refuse it. */
        return true;
    if (link(entry->target, backup_name(entry, name)) == 0)
        entry->earlier = LINKED;
    else if (rename(entry->target, name) == 0)
        entry->earlier = MOVED;
    return entry->earlier != NO_BACKUP;
}

/* The last file needs no backup, since nothing can fail after it. */
static bool give_name(vh_pending_file *entry) {
    entry->renamed =
        (!entry->newer || keep_earlier(entry)) && rename(entry->temporary, entry->target) == 0;
    return entry->renamed;
}

vh_status vh_outputs_commit(vh_context *context, vh_outputs *outputs) {
    vh_pending_file *oldest = NULL;
    for (vh_pending_file *entry = outputs->newest; entry; entry = entry->older) {
        entry->newer = oldest;
        oldest = entry;
    }
    for (vh_pending_file *entry = oldest; entry; entry = entry->newer) {
        if (!entry->temporary || give_name(entry))
            continue;
        const vh_status status = vh_fail_writing(context, entry->target, errno);
        if (!undo_since(outputs, NULL))
            vh_prefix_error(context, "earlier files could not be put back, and are now "
                                     "beside the outputs as .voxhalo-*-was-NAME");
        return status;
    }
    while (outputs->newest) {
        char name[BACKUP_SIZE];
        vh_pending_file *entry = pop(outputs);
        if (entry->earlier != NO_BACKUP)
            unlink(backup_name(entry, name));
        free_entry(entry);
    }
    return VH_OK;
}
