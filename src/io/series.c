#include "io/series.h"

#include "io/mesh/format.h"
#include "util/names.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_DIGITS = 18 };

const char *vh_output_field(const char *output) {
    const vh_format_info *format = vh_format_of_name(output);
    if (format)
        return format->has_slices ? VH_SLICE_FIELD : NULL;
    return vh_mesh_format_of(output) ? VH_LABEL_FIELD : NULL;
}

bool vh_is_series(const char *output) {
    const char *field = vh_output_field(output);
    return field && strstr(vh_base_name(output), field);
}

static bool is_label_series(const char *output) {
    return vh_mesh_format_of(output) && vh_is_series(output);
}

static int by_label(const void *number, const void *label) {
    const int64_t a = *(const int64_t *)number, b = *(const int32_t *)label;
    return (a > b) - (a < b);
}

bool vh_series_has(const vh_series *series, int64_t number) {
    if (!series->labels)
        return number < series->count;
    return bsearch(&number, series->labels, series->count, sizeof *series->labels, by_label);
}

bool vh_series_name(const char *output, int64_t number, char path[PATH_MAX]) {
    const char *field = vh_output_field(output);
    int length = 0;
    for (const char *at = vh_base_name(output); field && (at = strstr(at, field));) {
        length += snprintf(path + length, PATH_MAX - length, "%.*s%" PRId64, (int)(at - output),
                           output, number);
        if (length >= PATH_MAX)
            return false;
        output = at += strlen(field);
    }
    return snprintf(path + length, PATH_MAX - length, "%s", output) < PATH_MAX - length;
}

/* A cohort's folder may be listed for each input, so the others' files must cost little. */
static bool has_same_ends(const char *pattern, const char *name) {
    const char *last = strrchr(pattern, '}');
    return last && strncasecmp(pattern, name, strcspn(pattern, "{")) == 0 &&
           vh_name_ends(name, last + 1);
}

int64_t vh_series_number(const char *output, const char *name) {
    const char *pattern = vh_base_name(output);
    if (!has_same_ends(pattern, name))
        return -1;
    const char *field = vh_output_field(output);
    const size_t fields = field ? vh_count_text(pattern, field) : 0;
    if (fields == 0)
        return -1;
    const size_t fixed = strlen(pattern) - fields * strlen(field), length = strlen(name);
    const size_t digits = length > fixed ? (length - fixed) / fields : 0;
    if (digits == 0 || digits > MOST_DIGITS)
        return -1;
    int64_t number = -1;
    for (const char *next; (next = strstr(pattern, field));) {
        if (strncasecmp(pattern, name, next - pattern) != 0)
            return -1;
        name += next - pattern;
        if (strspn(name, "0123456789") < digits)
            return -1;
        number = 0;
        for (size_t at = 0; at < digits; at++)
            number = 10 * number + (*name++ - '0');
        pattern = next + strlen(field);
    }
    return strcasecmp(pattern, name) == 0 ? number : -1;
}

int64_t vh_output_index(const char *output, const char *path) {
    const char *name = vh_base_name(path);
    const int64_t number = vh_series_number(output, name);
    char own[PATH_MAX];
    return number >= 0 && vh_series_name(vh_base_name(output), number, own) &&
                   strcmp(own, name) == 0
               ? number
               : -1;
}

/* Labels have gaps, so only the folder can tell which there are. */
static int visit_labels(const char *output, vh_file_fn visit, void *user) {
    char path[PATH_MAX];
    vh_folder_name(output, path);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? 0 : errno;
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(folder));) {
        const int64_t label = vh_output_index(output, entry->d_name);
        if (label > 0 && vh_series_name(output, label, path))
            result = visit(user, path);
    }
    closedir(folder);
    return result;
}

int vh_visit_output_files(const char *output, vh_file_fn visit, void *user) {
    if (strlen(output) < PATH_MAX && is_label_series(output))
        return visit_labels(output, visit, user);
    char path[PATH_MAX];
    int result = 0;
    for (int64_t index = 0;
         result == 0 && vh_output_file(output, index, path, sizeof path) && access(path, F_OK) == 0;
         index++)
        result = visit(user, path);
    return result;
}
