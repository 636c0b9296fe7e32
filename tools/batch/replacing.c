#include "replacing.h"

#include "../json.h"
#include "checksum.h"
#include "format_1.h"
#include "paths.h"
#include "stamps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct new_file {
    size_t word;   /* that names its output */
    int64_t index; /* among the files of that */
    const char *temporary;
    char stamp[STAMP_LETTERS + 1], stamp_if_kept[STAMP_LETTERS + 1];
} new_file;

/* If the renaming is cut short, files of both kinds are voxhalo's, and of no one fingerprint. */
json_t *unfinished_outcome(const replacement *of, const char *status) {
    const char *old = of->past->stamps;
    const bool has_rival = of->past->rival != NO_ROW;
    if (!old || !old[0] || !of->is_approved || (strcmp(old, of->stamps) == 0 && !has_rival))
        return json_pack("{ss}", "status", status);
    return json_pack("{ss so sn ss+ sb}", "status", status, "output",
                     text_json(item_output(of->item)), "fingerprint", "output_stamp",
                     has_rival && !of->is_same_input ? "" : old, of->stamps, SAME_INPUT_KEY,
                     of->is_same_input);
}

/* Two scans may well give the same empty mask. */
bool result_identifies_input(const replacement *of) {
    return strcmp(earlier_cell(of->report, of->past->rival, "voxels"), "0") != 0 ||
           !path_exists(earlier_cell(of->report, of->past->rival, INPUT_COLUMN));
}

/* They mostly come in order, so the search starts where the last one ended. */
static bool find_target(const char *name, const char *const *paths, size_t count, size_t *at) {
    char wanted[PATH_MAX], target[PATH_MAX];
    resolve_path(name, wanted);
    for (size_t tried = 0; tried < count; tried++) {
        *at = (*at + 1) % count;
        resolve_path(paths[*at], target);
        if (strcmp(wanted, target) == 0)
            return true;
    }
    return false;
}

/* Finds the output of each, since `paths` have had their links followed. */
static bool list_files(item *one, const char *const *paths, const char *const *temporaries,
                       size_t count, new_file *files) {
    const script *words = &one->cohort->script;
    char name[PATH_MAX];
    size_t listed = 0, at = count - 1;
    for (size_t word = 0; word < words->count; word++) {
        for (int64_t index = 0;
             listed < count && is_written(&words->words[word]) &&
             output_name(one->words[word], index, name) && find_target(name, paths, count, &at);
             index++) {
            new_file *file = &files[listed++];
            *file = (new_file){.word = word, .index = index, .temporary = temporaries[at]};
            if (records_checksums(one->cohort) &&
                !item_could_read(one, name,
                                 take_stamp(one, word, name, file->temporary, file->stamp)))
                return false;
        }
    }
    return listed == count ||
           item_fails(one, VH_ERROR_FILE, "its outputs cannot be found again; a link has changed");
}

static void note_file(const replacement *of, const char *path, const char *what) {
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s %s", path, what);
    of->note(of->user, text);
}

static bool review_file(replacement *of, new_file *file) {
    item *one = of->item;
    const past_item *past = of->past;
    const char *stamps = past->stamps ? past->stamps : "";
    const bool overwrites = one->cohort->typed->given[OPTION_OVERWRITE];
    const bool was_written = file->stamp[0] && strstr(stamps, file->stamp);
    char path[PATH_MAX], stamp[STAMP_LETTERS + 1] = "";
    output_name(one->words[file->word], file->index, path);
    if (regular_size(path) == 0) {
        of->old.some_lack = true;
        of->old.is_reproduced &= was_written;
        return true;
    }
    of->old.some_exist = true;
    const int error = file->stamp[0] ? take_stamp(one, file->word, path, path, stamp) : 0;
    if (!overwrites && !item_could_read(one, path, error))
        return false;
    const bool is_ours = stamp[0] && strstr(stamps, stamp);
    /* Another processor may compress the same content differently. */
    const bool is_same = (stamp[0] && strcmp(stamp, file->stamp) == 0) ||
                         ((!is_ours || past->is_unproven || past->rival != NO_ROW) &&
                          same_content(path, file->temporary));
    of->old.is_reproduced &= was_written || (is_same && (is_ours || is_of_format_1(stamps)));
    memcpy(file->stamp_if_kept, is_ours || is_same ? stamp : file->stamp, sizeof stamp);
    char *first = is_ours ? of->old.outdated : of->old.changed;
    if (!is_same && !first[0])
        memcpy(first, path, PATH_MAX);
    if (!is_same && !is_ours && overwrites)
        note_file(of, path,
                  stamps[0] ? "had changed since it was written, and --overwrite replaces it"
                            : "held something else, and --overwrite replaces it");
    return true;
}

/* Whether the new files are to get their names. */
static bool review(replacement *of, new_file *files, size_t count) {
    const old_files *old = &of->old;
    of->old = (old_files){.is_reproduced = true};
    for (size_t at = 0; at < count; at++)
        if (!review_file(of, &files[at]))
            return false;
    const bool has_rival = of->past->rival != NO_ROW;
    of->is_same_input = has_rival && old->is_reproduced && result_identifies_input(of);
    const bool are_anothers = has_rival && !of->is_same_input && old->some_exist;
    if (are_anothers || old->changed[0])
        of->is_declined = !of->item->cohort->typed->given[OPTION_OVERWRITE];
    else
        of->is_declined = of->past->is_unproven && !old->some_lack && !old->outdated[0];
    return !of->is_declined;
}

static void join_stamps(const replacement *of, const new_file *files, size_t count) {
    char *end = of->stamps;
    for (size_t at = 0; at < count; at++)
        end = stpcpy(end, of->is_declined ? files[at].stamp_if_kept : files[at].stamp);
}

/* The announcement waits for the disk, so the old files are looked at once more after it. */
static bool decide(replacement *of, new_file *files, size_t count) {
    of->is_approved = review(of, files, count);
    join_stamps(of, files, count);
    json_t *row = unfinished_outcome(of, "pending");
    if (of->is_approved && json_object_size(row) != 1) {
        of->is_approved = of->announce(of->user, row) && review(of, files, count);
        join_stamps(of, files, count);
    }
    json_decref(row);
    return of->is_approved;
}

static void note_outdated(const replacement *of) {
    if (!of->old.outdated[0])
        return;
    if (of->past->rival != NO_ROW && !of->is_same_input)
        note_file(of, of->old.outdated, "was made from another input, and --overwrite replaces it");
    else if (of->past->is_unproven && is_of_format_1(of->past->fingerprint))
        note_file(of, of->old.outdated,
                  "held another result, from an older version, and is replaced");
}

bool approve_replacement(void *user, const char *const *paths, const char *const *temporaries,
                         size_t count) {
    replacement *of = user;
    of->is_approved = false;
    free(of->stamps);
    of->stamps = calloc(count * STAMP_LETTERS + 1, 1);
    new_file *files = calloc(count, sizeof *files);
    if (!files || !of->stamps)
        item_fails(of->item, VH_ERROR_MEMORY, "out of memory");
    else if (list_files(of->item, paths, temporaries, count, files) && decide(of, files, count))
        note_outdated(of);
    free(files);
    return of->is_approved;
}
