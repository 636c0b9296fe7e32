/* Renames either all of a run's files or none, and syncs them so that they survive a power cut. */
#include "core/parallel.h"
#include "io/output/outputs.h"
#include "util/names.h"
#include "util/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 30 };

typedef struct changed_folder {
    const char *entry; /* a file or folder in it, for messages */
    int descriptor;
    dev_t device;
    ino_t inode;
} changed_folder;

typedef struct commit {
    vh_context *context;
    vh_outputs *outputs;
    changed_folder *folders;
    size_t folder_count;
} commit;

static void sync_one(void *shared, int64_t at, int worker) {
    vh_pending_file *entry = (vh_pending_file *)shared + at;
    entry->sync_error = vh_sync_file(entry->temporary);
}

/* Syncs that wait at the same time share the disk's flushes. */
static vh_status sync_files(vh_context *context, const vh_outputs *outputs) {
    vh_pending_file *files = outputs->files;
    VH_TRY(vh_parallel_part(context, 1, 1, (int64_t)outputs->count, sync_one, files));
    for (size_t at = 0; at < outputs->count; at++)
        if (files[at].sync_error)
            return vh_fail_writing(context, files[at].target, files[at].sync_error);
    return VH_OK;
}

/* Opens the folder that holds `entry`, unless it is open already. A folder without read permission
 * cannot be synced, and is skipped. */
static vh_status open_folder(commit *job, const char *entry) {
    char path[PATH_MAX];
    vh_folder_name(entry, path);
    struct stat facts;
    if (stat(path, &facts) != 0)
        return vh_fail_writing(job->context, entry, errno);
    for (size_t at = 0; at < job->folder_count; at++)
        if (job->folders[at].device == facts.st_dev && job->folders[at].inode == facts.st_ino)
            return VH_OK;
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES ? VH_OK : vh_fail_writing(job->context, entry, errno);
    job->folders[job->folder_count++] =
        (changed_folder){entry, descriptor, facts.st_dev, facts.st_ino};
    return VH_OK;
}

static vh_status open_folders(commit *job) {
    const vh_outputs *outputs = job->outputs;
    /* Each new folder holds a file, so there are no more of them than files. */
    job->folders = calloc(2 * outputs->count, sizeof *job->folders);
    if (!job->folders)
        return vh_fail_memory(job->context);
    for (size_t at = 0; at < outputs->count; at++)
        if (at == 0 || outputs->files[at].staging != outputs->files[at - 1].staging)
            VH_TRY(open_folder(job, outputs->files[at].target));
    for (const vh_new_folder *made = outputs->folders; made; made = made->older)
        VH_TRY(open_folder(job, made->path));
    return VH_OK;
}

static vh_status sync_folders(const commit *job) {
    for (size_t at = 0; at < job->folder_count; at++) {
        const int error = vh_sync(job->folders[at].descriptor);
        if (error)
            return vh_fail_file(job->context, job->folders[at].entry,
                                "its folder cannot be synced: %s; the outputs are new, but may not "
                                "survive a power cut, so keep the originals",
                                strerror(error));
    }
    return VH_OK;
}

/* Returns 0 or an errno. */
static int copy_content(int from, const char *copy) {
    struct stat facts;
    const int to = fstat(from, &facts) == 0 ? open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                                   facts.st_mode & ACCESSPERMS)
                                            : -1;
    if (to < 0)
        return errno;
    ssize_t sent;
    while ((sent = sendfile(to, from, NULL, COPY_BYTES)) > 0)
        continue;
    const int error = sent < 0 ? errno : vh_sync(to);
    futimens(to, (struct timespec[]){facts.st_atim, facts.st_mtim});
    return close(to) == 0 || error ? error : errno;
}

static const char *backup_name(const vh_pending_file *entry, char name[VH_HIDDEN_PATH_SIZE]) {
    return vh_backup_name(entry->staging, entry->temporary, entry->target, entry->is_new, name);
}

/* Returns 0 or an errno. Only the name matters, and a link is the cheapest way to make one. */
static int mark_as_new(vh_pending_file *entry) {
    char name[VH_HIDDEN_PATH_SIZE];
    entry->is_new = true;
    if (link(entry->temporary, backup_name(entry, name)) == 0)
        return 0;
    const int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file >= 0 && close(file) == 0 ? 0 : errno;
}

/* Returns 0 or an errno. FAT and many shares have no links, and moving the file aside would leave
 * its name without content for a moment. */
static int back_up(vh_pending_file *entry) {
    struct stat facts;
    if (lstat(entry->target, &facts) != 0)
        return errno == ENOENT ? mark_as_new(entry) : errno;
    if (!S_ISREG(facts.st_mode)) /* It has appeared since the check. */
        return EEXIST;
    char name[VH_HIDDEN_PATH_SIZE];
    entry->has_backup = true;
    if (link(entry->target, backup_name(entry, name)) == 0)
        return 0;
    const int from = open(entry->target, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return errno;
    const int error = copy_content(from, name);
    close(from);
    return error;
}

static vh_status ask_approval(const commit *job) {
    const vh_outputs *outputs = job->outputs;
    if (!outputs->approve)
        return VH_OK;
    const char **paths = calloc(2 * outputs->count, sizeof *paths);
    if (!paths)
        return vh_fail_memory(job->context);
    const char **temporaries = paths + outputs->count;
    for (size_t at = 0; at < outputs->count; at++) {
        paths[at] = outputs->files[at].target;
        temporaries[at] = outputs->files[at].temporary;
    }
    const bool approved =
        outputs->approve(outputs->approve_user, paths, temporaries, outputs->count);
    free(paths);
    return approved ? VH_OK
                    : vh_fail(job->context, VH_ERROR_CANCELLED, "the outputs were not approved");
}

/* Does everything that may fail or wait before the first rename. */
static vh_status prepare(commit *job) {
    vh_context *context = job->context;
    vh_outputs *outputs = job->outputs;
    VH_TRY(vh_check_targets_differ(context, outputs));
    VH_TRY(sync_files(context, outputs));
    VH_TRY(open_folders(job));
    for (vh_staging *staging = outputs->stagings; staging; staging = staging->next) {
        VH_TRY(vh_staging_lock(context, staging));
        if (staging->series.count > 0) /* Another run may have written more meanwhile. */
            VH_TRY(vh_check_stale_files(context, staging->output, &staging->series));
    }
    VH_TRY(ask_approval(job));
    /* A lone file needs no backup, since one rename replaces all or nothing. */
    for (size_t at = 0; outputs->count > 1 && at < outputs->count; at++) {
        const int error = back_up(&outputs->files[at]);
        if (error)
            return vh_fail_writing(context, outputs->files[at].target, error);
    }
    VH_TRY(vh_progress(context, 1));
    for (vh_staging *staging = outputs->stagings; staging; staging = staging->next)
        if (outputs->count > 1 && !vh_lock_mark(&staging->replacing))
            return vh_fail_writing(context, staging->output, errno);
    return VH_OK;
}

static vh_status rename_files(const commit *job) {
    for (size_t at = 0; at < job->outputs->count; at++) {
        vh_pending_file *entry = &job->outputs->files[at];
        entry->renamed = rename(entry->temporary, entry->target) == 0;
        if (!entry->renamed)
            return vh_fail_writing(job->context, entry->target, errno);
    }
    return VH_OK;
}

/* Returns false if a rename could not be undone. */
static bool undo_renames(const vh_outputs *outputs) {
    bool undone = true;
    for (size_t at = outputs->count; at-- > 0;) {
        vh_pending_file *entry = &outputs->files[at];
        char name[VH_HIDDEN_PATH_SIZE];
        if (!entry->renamed)
            continue;
        backup_name(entry, name);
        undone &= (entry->has_backup ? rename(name, entry->target) : unlink(entry->target)) == 0;
        entry->has_backup = false; /* It is gone, or must stay. */
    }
    return undone;
}

static void remove_backups(const vh_outputs *outputs, bool is_whole) {
    char name[VH_HIDDEN_PATH_SIZE];
    for (const vh_pending_file *entry = outputs->files; entry < outputs->files + outputs->count;
         entry++)
        if (entry->has_backup || (entry->is_new && is_whole))
            unlink(backup_name(entry, name));
}

static vh_status replace(commit *job) {
    vh_status status = prepare(job);
    if (status == VH_OK)
        status = rename_files(job);
    const bool is_whole = status == VH_OK || undo_renames(job->outputs);
    if (!is_whole)
        vh_prefix_error(job->context, "earlier files could not be put back, and are now beside the "
                                      "outputs as .voxhalo-*-was-NAME");
    for (vh_staging *staging = job->outputs->stagings; staging; staging = staging->next)
        vh_staging_unlock(staging, status == VH_OK || (is_whole && !staging->was_interrupted));
    remove_backups(job->outputs, is_whole);
    return status;
}

vh_status vh_outputs_commit(vh_context *context, vh_outputs *outputs) {
    commit job = {.context = context, .outputs = outputs};
    vh_status status = outputs->count > 0 ? replace(&job) : VH_OK;
    /* The hidden files go first, or a power cut could bring them back. */
    vh_staging_leave(&outputs->stagings);
    if (status == VH_OK)
        status = sync_folders(&job);
    for (size_t at = 0; at < job.folder_count; at++)
        close(job.folders[at].descriptor);
    free(job.folders);
    vh_outputs_discard(outputs);
    return status;
}
