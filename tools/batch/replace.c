#include "replace.h"

#include "../json.h"
#include "../work.h"
#include "report.h"
#include "util/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct new_file {
    char *const *output; /* in the item's `outputs` */
    int64_t index;       /* among the files of that output */
    const char *temporary;
    char stamp[STAMP_LENGTH + 1], stamp_if_rejected[STAMP_LENGTH + 1];
} new_file;

/* The state of matching the new files with the names of the item's outputs. Stamps use the names
 * that were typed, but the links in `paths` have been followed. */
typedef struct file_search {
    const char *const *paths, *const *temporaries;
    size_t count, at;
    char *const *output;
    new_file *list;
    size_t listed;
} file_search;

/* Lists that file of the output if it is new. The files mostly come in order, so the search starts
 * where the last one ended. */
static bool list_file(file_search *search, int64_t index) {
    char name[PATH_MAX], wanted[PATH_MAX], target[PATH_MAX];
    if (search->listed == search->count || !vh_output_file(*search->output, index, name, PATH_MAX))
        return false;
    vh_resolve_path(name, wanted);
    for (size_t tried = 0; tried < search->count; tried++) {
        search->at = (search->at + 1) % search->count;
        vh_resolve_path(search->paths[search->at], target);
        if (strcmp(wanted, target) == 0) {
            search->list[search->listed++] =
                (new_file){.output = search->output,
                           .index = index,
                           .temporary = search->temporaries[search->at]};
            return true;
        }
    }
    return false;
}

static bool is_link(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode);
}

static int list_linked_file(void *user, const char *path) {
    file_search *search = user;
    if (is_link(path))
        list_file(search, vh_output_index(*search->output, path));
    return 0;
}

/* Labels have gaps, so their numbers come from the names of the new files, or of links to them. */
static void list_labels(file_search *search) {
    char name[PATH_MAX], wanted[PATH_MAX], target[PATH_MAX];
    for (size_t at = 0; at < search->count; at++) {
        const int64_t label = vh_output_index(*search->output, search->paths[at]);
        if (!vh_output_file(*search->output, label, name, PATH_MAX) || is_link(name))
            continue;
        vh_resolve_path(name, wanted);
        vh_resolve_path(search->paths[at], target);
        if (strcmp(wanted, target) == 0)
            list_file(search, label);
    }
    vh_visit_output_files(*search->output, list_linked_file, search);
}

static bool list_files(item *one, const char *const *paths, const char *const *temporaries,
                       size_t count, new_file *list) {
    file_search search = {paths, temporaries, count, count - 1, one->outputs, list, 0};
    for (; *search.output; search.output++) {
        int64_t index = 0;
        while (list_file(&search, index))
            index++;
        if (index == 0)
            list_labels(&search);
    }
    if (search.listed != count) {
        item_fails(one, VH_ERROR_FILE, "its outputs cannot be found again; a link has changed");
        return false;
    }
    char name[PATH_MAX];
    for (new_file *file = list; one->batch->takes_checksums && file < list + count; file++) {
        vh_output_file(*file->output, file->index, name, sizeof name);
        if (!item_could_read(one, name,
                             take_stamp(file->output, name, file->temporary, file->stamp)))
            return false;
    }
    return true;
}

static void note_file(const replacement *files, const char *path, const char *what) {
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s %s", path, what);
    files->note(files->user, text);
}

static bool compare_with_old(replacement *files, new_file *file) {
    const item_history *past = files->past;
    old_files *old = &files->old;
    const bool overwrites = files->item->batch->overwrites;
    const bool was_written = file->stamp[0] && strstr(past->stamps, file->stamp);
    char path[PATH_MAX], stamp[STAMP_LENGTH + 1] = "";
    vh_output_file(*file->output, file->index, path, sizeof path);
    if (!has_content(path)) {
        old->some_missing = true;
        old->is_reproduced &= was_written;
        return true;
    }
    old->some_exist = true;
    const int error = file->stamp[0] ? take_stamp(file->output, path, path, stamp) : 0;
    if (!overwrites && !item_could_read(files->item, path, error))
        return false;
    const bool is_ours = stamp[0] && strstr(past->stamps, stamp);
    /* Another processor may compress the same content differently. */
    const bool is_same = (stamp[0] && strcmp(stamp, file->stamp) == 0) ||
                         ((!is_ours || past->needs_recheck || past->rival != NO_ROW) &&
                          same_content(path, file->temporary));
    old->is_reproduced &= was_written || (is_same && (is_ours || is_format_1(past->stamps)));
    memcpy(file->stamp_if_rejected, is_ours || is_same ? stamp : file->stamp, sizeof stamp);
    char *first = is_ours ? old->outdated : old->changed;
    if (!is_same && !first[0])
        memcpy(first, path, PATH_MAX);
    if (!is_same && !is_ours && overwrites)
        note_file(files, path,
                  past->stamps[0] ? "had changed since it was written, and --overwrite replaces it"
                                  : "held something else, and --overwrite replaces it");
    return true;
}

/* An equal result shows that two inputs are the same, unless it is an empty mask. */
static bool result_identifies_input(const replacement *files) {
    return strcmp(previous_cell(files->previous, files->past->rival, "voxels"), "0") != 0 ||
           !path_exists(previous_cell(files->previous, files->past->rival, INPUT_COLUMN));
}

static bool belongs_to_other_input(const replacement *files) {
    return files->past->rival != NO_ROW && !files->is_same_input;
}

static void decide(replacement *files, new_file *list, size_t count) {
    const old_files *old = &files->old;
    files->old = (old_files){.is_reproduced = true};
    files->is_approved = false;
    for (size_t at = 0; at < count; at++)
        if (!compare_with_old(files, &list[at]))
            return;
    files->is_same_input =
        files->past->rival != NO_ROW && old->is_reproduced && result_identifies_input(files);
    if (old->changed[0] || (old->some_exist && belongs_to_other_input(files)))
        files->is_rejected = !files->item->batch->overwrites;
    else
        files->is_rejected = files->past->needs_recheck && !old->some_missing && !old->outdated[0];
    files->is_approved = !files->is_rejected;
    char *end = files->stamps;
    for (size_t at = 0; at < count; at++)
        end = stpcpy(end, files->is_rejected ? list[at].stamp_if_rejected : list[at].stamp);
}

/* If the renaming is interrupted, both old and new files remain, and all of them are voxhalo's. */
static bool needs_both_stamps(const replacement *files) {
    const item_history *past = files->past;
    return files->is_approved && past->stamps[0] &&
           (past->rival != NO_ROW || strcmp(past->stamps, files->stamps) != 0);
}

json_t *unfinished_outcome(const replacement *files, const char *status) {
    if (!needs_both_stamps(files))
        return json_pack("{ss}", "status", status);
    return json_pack("{ss so sn ss+ sb}", "status", status, "output",
                     text_json(files->item->output), "fingerprint", "output_stamp",
                     belongs_to_other_input(files) ? "" : files->past->stamps, files->stamps,
                     SAME_INPUT_KEY, files->is_same_input);
}

bool approve_replacement(void *user, const char *const *paths, const char *const *temporaries,
                         size_t count) {
    replacement *files = user;
    files->is_approved = false;
    free(files->stamps);
    files->stamps = calloc(count * STAMP_LENGTH + 1, 1);
    new_file *list = calloc(count, sizeof *list);
    if (!list || !files->stamps)
        ITEM_FAILS_MEMORY(files->item);
    else if (list_files(files->item, paths, temporaries, count, list))
        decide(files, list, count);
    if (needs_both_stamps(files)) {
        json_t *row = unfinished_outcome(files, "pending");
        files->is_approved = files->record_pending(files->user, row);
        json_decref(row);
        if (files->is_approved) /* That waited for the disk, so the old files are checked again. */
            decide(files, list, count);
    }
    free(list);
    const char *outdated = files->is_approved ? files->old.outdated : "";
    if (outdated[0] && belongs_to_other_input(files))
        note_file(files, outdated, "was made from another input, and --overwrite replaces it");
    else if (outdated[0] && files->past->needs_recheck && is_format_1(files->past->fingerprint))
        note_file(files, outdated, "held another result, from an older version, and is replaced");
    return files->is_approved;
}

/* Format 1 recorded only the voxel count of a file. A file that differs is a correction if the new
 * result has that count, or if the file has another. The first test is not enough with --spacing,
 * which did not change the header of an output then. */
static bool is_format_1_correction(const replacement *files, vh_context *context,
                                   const json_t *fresh) {
    const char *cell = previous_cell(files->previous, row_of_files(files->past), "voxels");
    char *end;
    const double before = (double)strtoll(cell, &end, 10);
    const json_t *now = json_object_get(fresh, "voxels");
    const bool is_alike = json_is_number(now) && json_number_value(now) == before;
    const bool is_same_job = files->past->matches_format_1 || (is_alike && !files->old.outdated[0]);
    if (!cell[0] || *end || !is_same_job ||
        (files->past->rival != NO_ROW && !result_identifies_input(files)))
        return false;
    if (is_alike && !files->item->batch->args->given[OPTION_SPACING])
        return true;
    vh_image *image = NULL;
    const bool has_other_count = strcmp(files->old.changed, files->item->output) == 0 &&
                                 vh_read(context, files->old.changed, NULL, &image) == VH_OK &&
                                 count_voxels(context, image) == VH_OK &&
                                 reported_voxels(vh_context_report(context)) != before;
    vh_image_free(image);
    return has_other_count;
}

/* Tells whether the old files are up to date, apart from any correction by hand. */
static bool is_up_to_date(const replacement *files, vh_context *context, const json_t *fresh) {
    if (!files->old.changed[0])
        return !belongs_to_other_input(files);
    if (!files->past->needs_recheck || files->old.some_missing)
        return false;
    if (is_format_1(files->past->fingerprint))
        return is_format_1_correction(files, context, fresh);
    return files->old.is_reproduced && !belongs_to_other_input(files);
}

static json_t *blocked_outcome(const replacement *files) {
    const char *stamps = files->past->stamps, *reason;
    if (!stamps[0])
        reason =
            "is kept, since it holds something else and no report shows that voxhalo wrote that";
    else if (is_format_1(stamps))
        reason = "differs from the result, and is either a correction or an older version's "
                 "result, so nothing was written for this input";
    else
        reason = "has changed since the report's row was written, so nothing was written for this "
                 "input";
    char text[3 * PATH_MAX];
    if (belongs_to_other_input(files))
        snprintf(text, sizeof text,
                 "%s is kept, since the report shows that it was made from another input, %s; give "
                 "the two inputs different outputs, or add --overwrite to replace it",
                 files->item->output,
                 previous_cell(files->previous, files->past->rival, INPUT_COLUMN));
    else
        snprintf(text, sizeof text, "%s %s; move it away, or add --overwrite to replace it",
                 files->old.changed, reason);
    const char *status = belongs_to_other_input(files) || !stamps[0] ? "failed" : "changed";
    return json_pack("{ss so sb}", "status", status, "error", text_json(text), SAME_INPUT_KEY,
                     files->is_same_input);
}

json_t *rejected_outcome(const replacement *files, vh_context *context, json_t *fresh) {
    if (!is_up_to_date(files, context, fresh)) {
        json_decref(fresh);
        return blocked_outcome(files);
    }
    /* The row keeps the device and the times of the run that wrote its files. */
    static const char *const kept[] = {"device", "read_ms", "compute_ms", "write_ms", "total_ms"};
    for (size_t index = 0; index < VH_COUNT(kept); index++)
        json_object_del(fresh, kept[index]);
    char text[2 * PATH_MAX] = "";
    if (files->old.changed[0])
        snprintf(text, sizeof text, CHANGED_NOTE, files->old.changed);
    json_object_update_new(fresh, json_pack("{ss so sb}", "status", text[0] ? "changed" : "ok",
                                            SKIPPED_KEY, text_json(text), SAME_INPUT_KEY,
                                            files->past->rival != NO_ROW));
    return fresh;
}
