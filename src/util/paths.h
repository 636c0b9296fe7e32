/* Where a path leads in the file system. */
#ifndef VH_UTIL_PATHS_H
#define VH_UTIL_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* Linux follows at most this many symbolic links in one path. */
enum { VH_MAX_LINKS = 40 };

/* Makes a path absolute and removes its links, . and .., so that all spellings of it become equal.
 * Unlike for realpath, nothing needs to exist. */
void vh_resolve_path(const char *path, char resolved[PATH_MAX]);
/* Does the same, but keeps the last name if that is a link, as it is in git-annex. */
void vh_resolve_folders(const char *path, char resolved[PATH_MAX]);

/* Tells whether the path lies below the folder. Both are resolved, so the root folder is "". */
bool vh_is_under(const char *path, const char *folder);

/* It follows links. */
bool vh_is_folder(const char *path);

#endif
