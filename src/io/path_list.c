/* The rule for whether outputs conflict with each other or with inputs. */
#include "io/dicom/format.h"
#include "io/formats.h"
#include "util/names.h"
#include "util/paths.h"
#include "util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Two series are compared on their first files. The commit of a run compares all of its files. */
enum { FILES_COMPARED = 10, MOST_DIGITS = 18 };

/* The entries of one file are sorted in this order. */
typedef enum entry_kind { WRITTEN, READ, GAINS_SLICE, GAINS_PICTURE } entry_kind;

typedef struct entry {
    char *path; /* resolved */
    size_t owner;
    entry_kind kind;
    bool is_series;
    /* These find one file under two paths, as where letter case is ignored. They are 0 for a file
     * that is missing or has hard links, since replacing one link leaves the others alone. */
    dev_t device;
    ino_t inode;
} entry;

struct vh_path_list {
    entry *entries;
    size_t count, room;
    bool has_field_at[PATH_MAX]; /* whether the first field of some series starts there */
    vh_path_conflict conflict;
};

typedef struct addition {
    vh_path_list *list;
    size_t owner;
    entry_kind kind;
} addition;

static bool add_entry(const addition *adding, const char *resolved, bool is_series) {
    vh_path_list *list = adding->list;
    if (list->count == list->room) {
        entry *larger = reallocarray(list->entries, 2 * list->room + 4, sizeof *larger);
        if (!larger)
            return false;
        list->entries = larger;
        list->room = 2 * list->room + 4;
    }
    entry added = {strdup(resolved), adding->owner, adding->kind, is_series, 0, 0};
    if (!added.path)
        return false;
    struct stat facts;
    if (lstat(resolved, &facts) == 0 && (facts.st_nlink == 1 || S_ISDIR(facts.st_mode))) {
        added.device = facts.st_dev;
        added.inode = facts.st_ino;
    }
    if (is_series)
        list->has_field_at[strstr(vh_base_name(resolved), vh_output_field(resolved)) - resolved] =
            true;
    list->entries[list->count++] = added;
    return true;
}

/* A vh_file_fn. A link is also added under its own name, which a series may write. */
static int add_file(void *user, const char *path) {
    const addition *adding = user;
    char resolved[PATH_MAX], folder[PATH_MAX], link[2 * PATH_MAX];
    vh_resolve_path(path, resolved);
    if (!add_entry(adding, resolved, adding->kind == WRITTEN && vh_is_series(resolved)))
        return -1;
    struct stat facts;
    if (lstat(path, &facts) != 0 || !S_ISLNK(facts.st_mode))
        return 0;
    vh_folder_name(path, link);
    vh_resolve_path(link, folder);
    return snprintf(link, sizeof link, "%s/%s", folder, vh_base_name(path)) >= PATH_MAX ||
                   strcmp(link, resolved) == 0 || add_entry(adding, link, false)
               ? 0
               : -1;
}

/* A folder stands for its slices, so it is not listed. */
static int add_input(addition *adding, const char *path) {
    return vh_is_folder(path) ? add_file(adding, path)
                              : vh_visit_input_files(path, add_file, adding);
}

static int add_output(addition *adding, const char *path) {
    const vh_format *format = strlen(path) < PATH_MAX ? vh_format_by_ending(path) : NULL;
    char related[PATH_MAX];
    int result = add_file(adding, path);
    if (result == 0 && format && format->second_output && format->second_output(path, related))
        result = add_file(adding, related);
    if (result != 0 || !format || !format->info.has_slices)
        return result;
    vh_folder_name(path, related);
    adding->kind = vh_is_series(path) ? GAINS_SLICE : GAINS_PICTURE;
    return add_file(adding, related);
}

vh_status vh_path_list_add(vh_context *context, vh_path_list **list, const char *path,
                           vh_path_use use, size_t owner) {
    if (!list || !path || (use != VH_PATH_WRITTEN && use != VH_PATH_READ))
        return vh_fail(context, VH_ERROR_ARGUMENT, "a list, a path and a known use are needed");
    if (!*list)
        *list = calloc(1, sizeof **list);
    addition adding = {*list, owner, use == VH_PATH_READ ? READ : WRITTEN};
    if (!*list || (use == VH_PATH_READ ? add_input(&adding, path) : add_output(&adding, path)) != 0)
        return vh_fail_memory(context);
    return VH_OK;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_uses(const entry *a, const entry *b) {
    return a->kind != b->kind ? compare_numbers(a->kind, b->kind)
                              : compare_numbers(a->owner, b->owner);
}

static int by_path(const void *first, const void *second) {
    const entry *a = first, *b = second;
    const int order = strcmp(a->path, b->path);
    return order ? order : compare_uses(a, b);
}

static int by_inode(const void *first, const void *second) {
    const entry *a = first, *b = second;
    if (a->device != b->device)
        return compare_numbers(a->device, b->device);
    return a->inode != b->inode ? compare_numbers(a->inode, b->inode) : compare_uses(a, b);
}

/* Both entries stand for one file, and `a` comes first in the order of kinds. */
static bool record_conflict(vh_path_list *list, const entry *a, const entry *b) {
    if (a->kind == WRITTEN && b->kind == WRITTEN)
        list->conflict = (vh_path_conflict){b->path, a->owner, b->owner, VH_CONFLICT_WRITTEN_TWICE};
    else if (a->kind == WRITTEN && b->kind == READ)
        list->conflict =
            (vh_path_conflict){b->path, a->owner, b->owner, VH_CONFLICT_REPLACES_INPUT};
    else if (a->kind == READ &&
             (b->kind == GAINS_SLICE || (b->kind == GAINS_PICTURE && !vh_holds_dicom(a->path))))
        list->conflict = (vh_path_conflict){a->path, b->owner, a->owner, VH_CONFLICT_JOINS_INPUT};
    else
        return false;
    return true;
}

static bool neighbours_conflict(vh_path_list *list, int (*order)(const void *, const void *)) {
    qsort(list->entries, list->count, sizeof *list->entries, order);
    for (size_t index = 1; index < list->count; index++) {
        const entry *b = &list->entries[index], *a = b - 1;
        const bool is_same = order == by_path
                                 ? strcmp(a->path, b->path) == 0
                                 : a->inode != 0 && a->inode == b->inode && a->device == b->device;
        if (is_same && record_conflict(list, a, b))
            return true;
    }
    return false;
}

/* Returns the first entry whose path starts with `start`, or NULL. The list is sorted by path. */
static const entry *find_start(const vh_path_list *list, const char *start) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(list->entries[middle].path, start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count && vh_starts_with(list->entries[low].path, start) ? &list->entries[low]
                                                                               : NULL;
}

typedef struct series_search {
    const vh_path_list *list;
    const entry *excluded;
    const char *field;
    char number[MOST_DIGITS + 1];
    char pattern[2 * PATH_MAX + sizeof VH_LABEL_FIELD];
} series_search;

/* Looks for a series that has the first `length` letters of the pattern, then the field, and then
 * `rest`, in which further fields may stand for the number. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as a listed name has fields. */
static const entry *find_series(series_search *search, size_t length, const char *rest) {
    char *end = stpcpy(search->pattern + length, search->field);
    if (!find_start(search->list, search->pattern))
        return NULL;
    length = (size_t)(end - search->pattern);
    memcpy(end, rest, strlen(rest) + 1);
    const entry *found = find_start(search->list, search->pattern);
    if (found && found->is_series && found != search->excluded &&
        strcmp(found->path, search->pattern) == 0)
        return found;
    found = NULL;
    for (const char *next = rest; !found && (next = strstr(next, search->number)); next++) {
        memcpy(end, rest, next - rest);
        found = find_series(search, length + (next - rest), next + strlen(search->number));
    }
    return found;
}

/* Tries each number in the name as that of a file of some series other than `of`. */
static bool series_makes(vh_path_list *list, const entry *of, const char *path) {
    series_search search;
    search.list = list;
    search.excluded = of;
    search.field = vh_output_field(path);
    for (size_t at = (size_t)(vh_base_name(path) - path); search.field && path[at]; at++) {
        const size_t most_digits = !list->has_field_at[at] ? 0 : path[at] == '0' ? 1 : MOST_DIGITS;
        for (size_t digits = 1;
             digits <= most_digits && isdigit((unsigned char)path[at + digits - 1]); digits++) {
            memcpy(search.pattern, path, at);
            *(char *)mempcpy(search.number, path + at, digits) = '\0';
            const entry *series = find_series(&search, at, path + at + digits);
            if (series && record_conflict(list, series, of))
                return true;
        }
    }
    return false;
}

static bool series_conflict(vh_path_list *list) {
    char slice[PATH_MAX];
    for (const entry *one = list->entries; one < list->entries + list->count; one++) {
        if (!one->is_series && series_makes(list, one, one->path))
            return true;
        for (int k = 0; one->is_series && k < FILES_COMPARED; k++)
            if (vh_series_name(one->path, k, slice) && series_makes(list, one, slice))
                return true;
    }
    return false;
}

const vh_path_conflict *vh_path_list_conflict(vh_path_list *list) {
    const bool found = list && list->count > 0 &&
                       (neighbours_conflict(list, by_path) || series_conflict(list) ||
                        neighbours_conflict(list, by_inode));
    return found ? &list->conflict : NULL;
}

void vh_path_list_free(vh_path_list *list) {
    if (!list)
        return;
    for (size_t index = 0; index < list->count; index++)
        free(list->entries[index].path);
    free(list->entries);
    free(list);
}

/* A name that is read stands only for itself here, not for the files that it is read with. */
vh_status vh_find_overlap(vh_context *context, const char *output, const char *path,
                          vh_path_use use, vh_path_overlap *overlap) {
    vh_path_list *list = NULL;
    vh_status status = vh_path_list_add(context, &list, output, VH_PATH_WRITTEN, 0);
    if (status == VH_OK && use == VH_PATH_WRITTEN)
        status = vh_path_list_add(context, &list, path, use, 1);
    else if (status == VH_OK && *path && add_file(&(addition){list, 1, READ}, path) != 0)
        status = vh_fail_memory(context);
    const vh_path_conflict *found = vh_path_list_conflict(list);
    if (!found || found->writer == found->other)
        *overlap = VH_OVERLAP_NONE;
    else if (found->kind == VH_CONFLICT_JOINS_INPUT)
        *overlap = vh_is_series(output) ? VH_OVERLAP_WHOLE : VH_OVERLAP_FOLDER;
    else
        *overlap =
            vh_is_series(output) && !vh_is_series(path) ? VH_OVERLAP_SLICE : VH_OVERLAP_WHOLE;
    vh_path_list_free(list);
    return status;
}
