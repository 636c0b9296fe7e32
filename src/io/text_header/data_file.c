#include "io/text_header/data_file.h"

#include "util/names.h"
#include "util/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATA_ENDING ".raw"

enum { MOST_HEADERS_ASKED = 200 };

/* A relative name counts from the header's folder. Returns false if the path is too long. */
static bool join(const char *header, vh_span name, char path[PATH_MAX]) {
    const int kept = name.text[0] == '/' ? 0 : (int)(vh_base_name(header) - header);
    return snprintf(path, PATH_MAX, "%.*s%.*s", kept, header, (int)name.length, name.text) <
           PATH_MAX;
}

/* A header from elsewhere must not be able to make an image of any file of the user's. Where the
 * header is itself a link, as in git-annex, its data file may be a link that leads as far: to
 * anywhere under the nearest folder that holds both the header's link and its target. */
static bool is_within_reach(const char *header, const char *data) {
    char folder[PATH_MAX], name[PATH_MAX], target[PATH_MAX];
    vh_folder_name(header, name);
    vh_resolve_path(name, folder);
    vh_resolve_folders(data, name);
    if (!vh_is_under(name, folder))
        return false;
    vh_resolve_path(header, target);
    while (!vh_is_under(target, folder) && strchr(folder, '/'))
        *strrchr(folder, '/') = '\0';
    vh_resolve_path(data, target);
    return vh_is_under(target, folder);
}

static bool is_list(vh_span name) {
    const vh_span word = vh_next_word(&name);
    return word.length == strlen("LIST") && vh_span_is(word, "LIST");
}

vh_status vh_find_data_file(vh_context *context, const char *header, vh_span name,
                            char path[PATH_MAX]) {
    if (!join(header, name, path))
        return vh_fail_file(context, header, "the path of its data file is too long");
    if (!is_within_reach(header, path))
        return vh_fail_file(context, header,
                            "its data file lies outside the header's folder; copy it there, and "
                            "give its name in the header without a path");
    const int error = access(path, F_OK) == 0 ? 0 : errno;
    if (error && (is_list(name) || memchr(name.text, '%', name.length)))
        return vh_fail_file(context, header,
                            "its voxels are in a list or pattern of files, which is not supported; "
                            "join them with `cat FILES > all.raw`, and name that in the header");
    if (error == ENOENT)
        return vh_fail_file(context, header,
                            "its data file %s is missing; keep a header and its data together",
                            path);
    return VH_OK;
}

/* Returns a descriptor, or -1 unless the file is such a header. A pipe is left unopened. */
static int open_header(const vh_header_syntax *syntax, const char *path) {
    struct stat facts;
    uint8_t start[VH_START_BYTES] = {0};
    const bool is_header = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
                           vh_input_peek(path, start, sizeof start) && syntax->starts(path, start);
    return is_header ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

int vh_visit_data_file(const vh_header_syntax *syntax, const char *header, vh_file_fn visit,
                       void *user) {
    const int descriptor = open_header(syntax, header);
    if (descriptor < 0)
        return 0;
    vh_header_text loaded;
    const int error = vh_load_header(descriptor, syntax, &loaded);
    close(descriptor);
    const vh_span name = error ? (vh_span){"", 0} : syntax->data_name(loaded.text);
    char path[PATH_MAX];
    const bool exists = name.length > 0 && join(header, name, path) &&
                        is_within_reach(header, path) && access(path, F_OK) == 0;
    free(loaded.text);
    return exists ? visit(user, path) : error == ENOMEM ? ENOMEM : 0;
}

bool vh_data_output(const char *output, const char *ending, char path[PATH_MAX]) {
    if (!vh_name_ends(output, ending))
        return false;
    snprintf(path, PATH_MAX, "%.*s" DATA_ENDING, (int)(strlen(output) - strlen(ending)), output);
    return true;
}

/* A vh_file_fn that stops at the file whose resolved path is `user`. */
static int stop_at(void *user, const char *path) {
    char resolved[PATH_MAX];
    vh_resolve_path(path, resolved);
    return strcmp(resolved, user) == 0 ? -1 : 0;
}

static bool is_read_with(const char *header, const char *file) {
    char resolved[PATH_MAX];
    vh_resolve_path(file, resolved);
    return vh_visit_input_files(header, stop_at, resolved) == -1;
}

/* A cohort that is written again must not read all its headers for each of them. So if the data
 * are the output's own, a large folder's later headers are asked only if their names start like it.
 */
static bool find_other_header(const char *output, const char *data, char other[PATH_MAX]) {
    const char *stem = vh_base_name(data);
    const size_t shared = is_read_with(output, data) ? strlen(stem) - strlen(DATA_ENDING) : 0;
    char own[PATH_MAX];
    vh_resolve_path(output, own);
    vh_folder_name(output, other);
    DIR *folder = opendir(other);
    if (!folder)
        return false;
    bool found = false;
    int asked = 0;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        found = vh_format_of_name(name) &&
                (strncmp(name, stem, shared) == 0 || asked++ < MOST_HEADERS_ASKED) &&
                join(output, (vh_span){name, strlen(name)}, other) && !stop_at(own, other) &&
                is_read_with(other, data);
    }
    closedir(folder);
    return found;
}

vh_status vh_check_data_output(vh_context *context, const char *output, const char *ending) {
    char data[PATH_MAX], other[PATH_MAX];
    if (!vh_data_output(output, ending, data))
        return VH_OK;
    if (strpbrk(vh_base_name(data), "%\r\n"))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: a header cannot name a data file with %% or a line break in its name; "
                       "choose another name",
                       output);
    if (!is_within_reach(output, data))
        return vh_fail_file(context, output,
                            "%s is a link that leads out of the header's folder; remove it, or "
                            "choose another name",
                            data);
    if (access(data, F_OK) == 0 && find_other_header(output, data, other))
        return vh_fail_file(context, output,
                            "writing it would replace %s, which holds the voxels of %s; choose "
                            "another name or folder",
                            data, other);
    return VH_OK;
}
