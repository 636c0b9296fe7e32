#include "claims.h"

#include "paths.h"
#include "util/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In the order in which claims on one path are sorted. */
typedef enum use {
    USE_WRITE,
    USE_READ,
    USE_ADD_SLICE /* of a folder: a PNG there would be read as a part of it */
} use;

typedef struct claim {
    char *path; /* resolved */
    size_t row;
    use use;
} claim;

static bool add(claims *files, const char *path, size_t row, use kind) {
    if (files->count == files->room) {
        claim *larger = reallocarray(files->all, 2 * files->room + 1, sizeof *larger);
        if (!larger)
            return false;
        files->all = larger;
        files->room = 2 * files->room + 1;
    }
    char resolved[PATH_MAX];
    resolve_path(path, resolved);
    files->all[files->count] = (claim){strdup(resolved), row, kind};
    return files->all[files->count++].path != NULL;
}

bool claim_reading(claims *files, const char *path, size_t row) {
    char other[PATH_MAX];
    if (find_other_half(path, other) && !add(files, other, row, USE_READ))
        return false;
    return add(files, path, row, USE_READ);
}

bool claim_writing(claims *files, const char *path, size_t row) {
    char related[PATH_MAX];
    if (!add(files, path, row, USE_WRITE))
        return false;
    if (strlen(path) < PATH_MAX && is_half_of_pair(path)) {
        vh_other_half_name(path, related);
        return add(files, related, row, USE_WRITE);
    }
    vh_folder_name(path, related);
    return !vh_name_ends(path, ".png") || add(files, related, row, USE_ADD_SLICE);
}

static int by_path(const void *first, const void *second) {
    const claim *a = first, *b = second;
    const int order = strcmp(a->path, b->path);
    if (order != 0)
        return order;
    return a->use != b->use ? (int)a->use - (int)b->use : (a->row > b->row) - (a->row < b->row);
}

static const char *describe(const cohort *of, const claim *one, char text[PATH_MAX]) {
    if (one->row == CLAIMED_BY_COMMAND)
        return one->use == USE_READ ? "--list" : "--report";
    if (!of->typed->list)
        return input_cell(of, one->row);
    snprintf(text, PATH_MAX, "%s (line %zu)", input_cell(of, one->row),
             table_row(&of->list, one->row)->number);
    return text;
}

static exit_status refuse(const cohort *of, const claim *writer, const claim *other) {
    char first[PATH_MAX], second[PATH_MAX];
    const char *who = describe(of, writer, first), *whom = describe(of, other, second);
    if (writer->use == USE_ADD_SLICE)
        return FAIL(
            STATUS_USAGE,
            "%s would add a PNG to the slices in %s, which is read for %s; write it elsewhere", who,
            other->path, whom);
    if (other->use == USE_READ)
        return FAIL(STATUS_USAGE,
                    "%s would replace %s, which is read for %s; write to another name or folder",
                    who, other->path, whom);
    if (writer->row == other->row)
        return FAIL(STATUS_USAGE, "%s would write %s twice; give each output its own name", who,
                    other->path);
    return FAIL(STATUS_USAGE,
                "%s and %s would both write %s; put {stem}, {parent}, {name}, {row} or a column "
                "in its name to tell them apart",
                who, whom, other->path);
}

/* Whether a pattern makes that name for some slice. Another pattern is tried as its first. */
static bool makes(const char *pattern, size_t number_at, const char *path) {
    char first[PATH_MAX], made[PATH_MAX];
    if (!vh_slice_name(path, 0, first))
        return false;
    int64_t k = 0;
    for (const char *digit = first + number_at; isdigit((unsigned char)*digit) && k <= INT32_MAX;
         digit++) {
        k = 10 * k + (*digit - '0');
        if (vh_slice_name(pattern, k, made) && strcmp(made, first) == 0)
            return true;
    }
    return false;
}

/* Its slices would be sorted just before it, since digits come before the brace. */
static exit_status check_slices(const claims *files, const cohort *of, const claim *pattern) {
    const size_t number_at = (size_t)(strstr(pattern->path, VH_SLICE_FIELD) - pattern->path);
    for (const claim *after = pattern;
         after > files->all && strncmp(after[-1].path, pattern->path, number_at) == 0; after--)
        if (after[-1].use != USE_ADD_SLICE && makes(pattern->path, number_at, after[-1].path))
            return refuse(of, pattern, after - 1);
    return STATUS_DONE;
}

exit_status check_claims(claims *files, const cohort *of) {
    if (files->count > 0)
        qsort(files->all, files->count, sizeof *files->all, by_path);
    for (size_t index = 1; index < files->count; index++) {
        const claim *one = &files->all[index], *before = one - 1;
        if (strcmp(before->path, one->path) == 0) {
            if (before->use == USE_WRITE && one->use != USE_ADD_SLICE)
                return refuse(of, before, one);
            if (before->use == USE_READ && one->use == USE_ADD_SLICE)
                return refuse(of, one, before);
        }
        if (one->use == USE_WRITE && is_slice_pattern(one->path))
            TRY(check_slices(files, of, one));
    }
    return STATUS_DONE;
}

void claims_free(claims *files) {
    for (size_t index = 0; index < files->count; index++)
        free(files->all[index].path);
    free(files->all);
}
