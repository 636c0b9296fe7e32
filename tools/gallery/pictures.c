#include "pictures.h"

#include "../batch/fingerprint.h"
#include "util/text.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define DRAFT_PREFIX ".voxhalo-draft-"

enum { PNG_SIZE_OFFSET = 16, CHECKSUM_DIGITS = 16 };

/* The folder's own path is known to leave room for any of these names. */
static const char *path_in(const char *folder, const char *name, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? path : "";
}

void draft_path(const char *folder, size_t row, char path[PATH_MAX]) {
    char name[NAME_MAX];
    snprintf(name, sizeof name, DRAFT_PREFIX "%zu.png", row + 1);
    path_in(folder, name, path);
}

/* Returns 0 or an errno. */
static int identify(const char *path, kept_picture *out) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno;
    unsigned char block[BUFSIZ];
    uint32_t sides[2] = {0};
    uint64_t sum = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        if (!sides[0] && size >= PNG_SIZE_OFFSET + sizeof sides)
            memcpy(sides, block + PNG_SIZE_OFFSET, sizeof sides);
        sum = checksum_bytes(sum, block, size);
    }
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    snprintf(out->name, sizeof out->name, "%016" PRIx64 ".png", sum);
    out->shape = sides[1] ? (double)be32toh(sides[0]) / be32toh(sides[1]) : 1;
    return error;
}

bool has_picture(const char *folder, const char *name) {
    char path[PATH_MAX];
    return has_content(path_in(folder, name, path));
}

int keep_draft(const char *folder, const char *draft, bool overwrites, kept_picture *out) {
    char path[PATH_MAX];
    const int error = identify(draft, out);
    if (error)
        return error;
    const bool stays = !overwrites && has_picture(folder, out->name);
    return (stays ? unlink(draft) : rename(draft, path_in(folder, out->name, path))) ? errno : 0;
}

static bool is_unchanged_picture(const char *path, const char *name) {
    kept_picture found;
    return strspn(name, "0123456789abcdef") == CHECKSUM_DIGITS && has_content(path) &&
           identify(path, &found) == 0 && strcmp(found.name, name) == 0;
}

/* A file that cannot be removed only takes room, so that is no error. */
void remove_old_pictures(const char *folder, const json_t *needed) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char room[PATH_MAX];
        const char *name = entry->d_name, *path = path_in(folder, name, room);
        if (vh_starts_with(name, DRAFT_PREFIX) ||
            (!json_object_get(needed, name) && is_unchanged_picture(path, name)))
            unlink(path);
    }
    closedir(listing);
}
