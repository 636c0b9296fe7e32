#include "util/paths.h"

#include "util/names.h"
#include "util/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Moves the first name of `rest` to `resolved`. If it is a link, its target replaces it in `rest`.
 */
static void follow_name(char resolved[PATH_MAX], char rest[PATH_MAX], int *links) {
    const size_t end = strlen(resolved);
    const int length = (int)strcspn(rest, "/");
    const char *after = rest + length + (rest[length] == '/');
    snprintf(resolved + end, PATH_MAX - end, "/%.*s", length, rest);
    const char *name = vh_base_name(resolved);
    char target[2 * PATH_MAX];
    ssize_t target_length = 0;
    if (!name[0] || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        const bool goes_up = strcmp(name, "..") == 0 && end > 0;
        resolved[end] = '\0';
        if (goes_up)
            *strrchr(resolved, '/') = '\0';
    } else if (*links < VH_MAX_LINKS) {
        const ssize_t link_length = readlink(resolved, target, PATH_MAX - 1);
        target_length = link_length > 0 ? link_length : 0;
    }
    if (target_length > 0) {
        ++*links;
        resolved[target[0] == '/' ? 0 : end] = '\0';
        target[target_length++] = '/';
    }
    snprintf(target + target_length, PATH_MAX, "%s", after);
    snprintf(rest, PATH_MAX, "%.*s", PATH_MAX - 1, target);
}

void vh_resolve_path(const char *path, char resolved[PATH_MAX]) {
    char rest[PATH_MAX];
    snprintf(rest, sizeof rest, "%s", path);
    if (path[0] == '/' || !getcwd(resolved, PATH_MAX) || strcmp(resolved, "/") == 0)
        resolved[0] = '\0';
    for (int links = 0; rest[0];)
        follow_name(resolved, rest, &links);
}

void vh_resolve_folders(const char *path, char resolved[PATH_MAX]) {
    char rest[PATH_MAX];
    size_t length = strnlen(path, PATH_MAX - 1);
    while (length > 1 && path[length - 1] == '/')
        length--;
    snprintf(rest, sizeof rest, "%.*s", (int)length, path);
    const char *name = vh_base_name(rest);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(name - rest), rest);
    vh_resolve_path(folder, resolved);
    memmove(rest, name, strlen(name) + 1);
    follow_name(resolved, rest, &(int){VH_MAX_LINKS});
}

bool vh_is_under(const char *path, const char *folder) {
    return vh_starts_with(path, folder) && path[strlen(folder)] == '/';
}

bool vh_is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}
