#include "io/dicom/walk.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct folder_id {
    uint64_t device, inode;
} folder_id;

static int by_id(const void *first, const void *second) {
    return memcmp(first, second, sizeof(folder_id));
}

/* A few links can make billions of paths to a folder, so each is entered once. */
static int enter_folder(FTS *walk, FTSENT *entry, void **entered) {
    folder_id *id = malloc(sizeof *id);
    if (!id)
        return ENOMEM;
    *id = (folder_id){entry->fts_statp->st_dev, entry->fts_statp->st_ino};
    folder_id **found = tsearch(id, entered, by_id);
    if (found && *found == id)
        return 0;
    free(id);
    fts_set(walk, entry, FTS_SKIP);
    return found ? 0 : ENOMEM;
}

/* A link whose file is gone may have been a slice, but not one that leads to itself. */
static int visit_broken_link(const char *path, vh_dicom_entry_fn visit, void *user) {
    struct stat facts;
    const int error = stat(path, &facts) != 0 ? errno : ENOENT;
    return error == ELOOP ? 0 : visit(user, path, NULL, error);
}

int vh_dicom_walk(const char *path, vh_dicom_entry_fn visit, void *user) {
    char *const roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return errno;
    void *entered = NULL;
    int result = 0;
    while (result == 0) {
        errno = 0;
        FTSENT *entry = fts_read(walk);
        if (!entry) {
            result = errno;
            break;
        }
        const int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_D)
            result = enter_folder(walk, entry, &entered);
        else if (kind == FTS_F)
            result = visit(user, entry->fts_path, entry->fts_statp, 0);
        else if (kind == FTS_SLNONE)
            result = visit_broken_link(entry->fts_path, visit, user);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            result = visit(user, entry->fts_path, NULL, entry->fts_errno);
    }
    tdestroy(entered, free);
    fts_close(walk);
    return result;
}
