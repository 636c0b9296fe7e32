#include "util/names.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool ends_at(const char *path, size_t end, const char *ending) {
    const size_t length = strlen(ending);
    return end >= length && strncasecmp(path + end - length, ending, length) == 0;
}

bool vh_name_ends(const char *path, const char *ending) {
    return ends_at(path, strlen(path), ending);
}

size_t vh_length_without_gz(const char *path) {
    return strlen(path) - (vh_name_ends(path, ".gz") ? strlen(".gz") : 0);
}

bool vh_name_has_format(const char *path, const char *ending) {
    return ends_at(path, vh_length_without_gz(path), ending);
}

const char *vh_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void vh_folder_name(const char *path, char folder[PATH_MAX]) {
    int length = (int)(vh_base_name(path) - path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    snprintf(folder, PATH_MAX, "%.*s", length ? length : 1, length ? path : ".");
}

size_t vh_count_text(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
