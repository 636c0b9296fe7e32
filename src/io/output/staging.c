#include "io/output/staging.h"

#include "io/output/destination.h"
#include "util/names.h"
#include "util/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HIDDEN ".voxhalo-"
#define REPLACING "-replacing"
#define BACKUP "-was-"
#define ADDED "-new-"
#define INTERIM "-mid-"

/* Without locks, only a file's age shows that no running process owns it. */
enum { ABANDONED_SECONDS = 24 * 60 * 60, LONGEST_KEPT_NAME = 200 };

/* Both halves of a pair give the same hash. A data file's name does not lead to its header's, so
 * it stands for both. */
static uint64_t hash_of(const char *path) {
    const char *name = vh_base_name(path);
    char other[PATH_MAX];
    if (!vh_is_series(name) && vh_output_file(name, 1, other, sizeof other) &&
        (strcmp(other, name) < 0 || !vh_format_of_name(other)))
        name = other;
    return crc64_ecma_refl(0, (const unsigned char *)name, strlen(name));
}

static const char *hidden_name(const char *beside, uint64_t hash, const char *ending,
                               char name[VH_HIDDEN_PATH_SIZE]) {
    snprintf(name, VH_HIDDEN_PATH_SIZE, "%.*s" HIDDEN "%016" PRIx64 "%s",
             (int)(vh_base_name(beside) - beside), beside, hash, ending);
    return name;
}

static const char *replacing_name(const vh_staging *staging, char name[VH_HIDDEN_PATH_SIZE]) {
    return hidden_name(staging->prefix, staging->hash, REPLACING, name);
}

char *vh_staging_name(const vh_staging *staging) {
    uint64_t random;
    char *name;
    if (getentropy(&random, sizeof random) != 0 ||
        asprintf(&name, "%s-%016" PRIx64, staging->prefix, random) < 0)
        return NULL;
    return name;
}

const char *vh_backup_name(const vh_staging *staging, const char *temporary, const char *target,
                           bool is_new, char name[VH_HIDDEN_PATH_SIZE]) {
    const char *own = vh_base_name(target);
    const char *kind = is_new ? ADDED : staging->was_interrupted ? INTERIM : BACKUP;
    snprintf(name, VH_HIDDEN_PATH_SIZE, "%s%s%s", temporary, kind,
             strlen(own) <= LONGEST_KEPT_NAME ? own : "");
    return name;
}

/* This uses ctime, since a backup has the mtime of the file that it keeps. */
static bool is_old(int folder, const char *name) {
    struct stat facts;
    return fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - facts.st_ctime > ABANDONED_SECONDS;
}

/* Returns false if any leftovers remain. While the output is half replaced, a backup may be a
 * file's only copy. */
static bool remove_leftovers(const vh_staging *staging) {
    char path[VH_HIDDEN_PATH_SIZE];
    const bool is_whole = !vh_lock_is_marked(replacing_name(staging, path));
    vh_folder_name(staging->prefix, path);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == EACCES; /* No later run could list it either. */
    const char *prefix = vh_base_name(staging->prefix);
    const size_t length = strlen(prefix);
    bool removed_all = true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (strncmp(name, prefix, length) != 0 || name[length] != '-')
            continue;
        const bool undoes = strstr(name, BACKUP) || strstr(name, ADDED) || strstr(name, REPLACING);
        const bool is_needed =
            (!is_whole && undoes) || (!staging->writing.holds && !is_old(dirfd(folder), name));
        removed_all &= !is_needed && unlinkat(dirfd(folder), name, 0) == 0;
    }
    closedir(folder);
    return removed_all;
}

static void stop_writing(vh_staging *staging) {
    vh_lock *lock = &staging->writing;
    if (lock->is_open && (!lock->holds || vh_lock_try_upgrade(lock, staging->prefix)) &&
        (!vh_lock_is_marked(staging->prefix) || remove_leftovers(staging)))
        unlink(staging->prefix);
    vh_lock_release(lock);
}

static vh_status start_writing(vh_context *context, vh_staging *staging) {
    VH_TRY(vh_lock_take(context, staging->output, staging->prefix, LOCK_SH, &staging->writing));
    if (staging->writing.is_new || vh_lock_mark(&staging->writing))
        return VH_OK;
    return vh_fail_writing(context, staging->output, errno);
}

/* Leftovers are removed before anything is written, since they may be what fills the disk. */
static vh_status clean_up_and_start(vh_context *context, vh_staging *staging) {
    VH_TRY(start_writing(context, staging));
    if (staging->writing.is_new)
        return VH_OK;
    stop_writing(staging);
    return start_writing(context, staging);
}

/* The device comes last, since its number differs between machines. */
static int compare(const vh_staging *a, const vh_staging *b) {
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

static bool copy_series(const vh_series *series, vh_series *copy) {
    const size_t bytes = (size_t)series->count * sizeof *series->labels;
    int32_t *labels = series->labels ? malloc(bytes) : NULL;
    if (labels)
        memcpy(labels, series->labels, bytes);
    *copy = (vh_series){series->count, labels};
    return labels || !series->labels;
}

vh_status vh_staging_join(vh_context *context, vh_staging **list, const char *output,
                          const vh_series *series, const char *target, vh_staging **out) {
    char path[VH_HIDDEN_PATH_SIZE];
    struct stat folder;
    vh_folder_name(target, path);
    if (stat(path, &folder) != 0)
        return vh_fail_writing(context, output, errno);
    const bool is_series = vh_is_series(output);
    const vh_staging wanted = {.device = folder.st_dev,
                               .inode = folder.st_ino,
                               .hash = hash_of(is_series ? output : target)};
    while (*list && compare(*list, &wanted) < 0)
        list = &(*list)->next;
    *out = *list;
    if (*out && compare(*out, &wanted) == 0)
        return VH_OK;

    vh_staging *staging = *out = malloc(sizeof *staging);
    if (!staging)
        return vh_fail_memory(context);
    *staging = wanted;
    staging->next = *list;
    *list = staging;
    staging->output = strdup(output);
    staging->prefix = strdup(hidden_name(target, wanted.hash, "", path));
    if (!staging->output || !staging->prefix ||
        (is_series && !copy_series(series, &staging->series)))
        return vh_fail_memory(context);
    return clean_up_and_start(context, staging);
}

void vh_staging_leave(vh_staging **list) {
    while (*list) {
        vh_staging *staging = *list;
        *list = staging->next;
        stop_writing(staging);
        free(staging->output);
        free(staging->prefix);
        free((void *)staging->series.labels);
        free(staging);
    }
}

vh_status vh_staging_lock(vh_context *context, vh_staging *staging) {
    char path[VH_HIDDEN_PATH_SIZE];
    replacing_name(staging, path);
    VH_TRY(vh_lock_take(context, staging->output, path, LOCK_EX, &staging->replacing));
    staging->was_interrupted = vh_lock_is_marked(path);
    return VH_OK;
}

void vh_staging_unlock(vh_staging *staging, bool is_whole) {
    char path[VH_HIDDEN_PATH_SIZE];
    if (!staging->replacing.is_open)
        return;
    if (is_whole)
        unlink(replacing_name(staging, path));
    else
        vh_lock_mark(&staging->writing);
    vh_lock_release(&staging->replacing);
}

static vh_status await(vh_context *context, const char *input, const char *replacing) {
    bool is_interrupted;
    VH_TRY(vh_lock_await(context, input, replacing, &is_interrupted));
    if (!is_interrupted)
        return VH_OK;
    const char *own = vh_base_name(replacing);
    const int length = (int)(strlen(own) - strlen(REPLACING));
    return vh_fail_file(context, input,
                        "a run was cut off while it replaced several files, so some may be new and "
                        "others old; write them again, or rename each file %.*s-*" BACKUP
                        "NAME back to NAME, remove each NAME that has a %.*s-*" ADDED
                        "NAME, and delete %s",
                        length, own, length, own, replacing);
}

vh_status vh_await_file(vh_context *context, const char *path) {
    vh_destination place;
    char replacing[VH_HIDDEN_PATH_SIZE];
    if (vh_follow_links(path, &place) != 0)
        return VH_OK;
    return await(context, path, hidden_name(place.path, hash_of(place.path), REPLACING, replacing));
}

vh_status vh_await_entry(vh_context *context, const char *folder, const char *name,
                         bool *is_outdated) {
    if (!vh_starts_with(name, HIDDEN) || !vh_name_ends(name, REPLACING))
        return VH_OK;
    char replacing[VH_HIDDEN_PATH_SIZE];
    snprintf(replacing, sizeof replacing, "%s/%s", folder, name);
    struct stat facts;
    *is_outdated = lstat(replacing, &facts) == 0 ? facts.st_size > 0 : errno == ENOENT;
    return *is_outdated ? await(context, folder, replacing) : VH_OK;
}
