#include "report.h"

#include "paths.h"
#include "util/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static exit_status fail_writing(const report *of, int error) {
    if (error == ENOMEM)
        return FAIL_MEMORY();
    return FAIL(STATUS_DATA, "%s: the report cannot be written: %s", of->path, strerror(error));
}

/* Excel reads UTF-8 only after a byte order mark, which plain ASCII is better without. */
static bool needs_mark(const report *of) {
    for (size_t index = 0; index < of->line_count; index++)
        for (const char *letter = of->lines[index]; *letter; letter++)
            if (*letter & 0x80)
                return true;
    return false;
}

/* While the batch runs, an item has a row only once there is something to say of it. */
static bool is_blank(const report *of, size_t line) {
    return line > 0 && line <= item_count(of->layout.cohort) &&
           of->earlier->items[line - 1].row == NO_ROW;
}

/* 0, or an errno. */
static int write_lines(const report *of, const char *path, bool is_final) {
    FILE *file = fopen(path, "wxe");
    if (!file)
        return errno;
    fputs(needs_mark(of) ? "\uFEFF" : "", file);
    for (size_t index = 0; index < of->line_count; index++)
        if (is_final || !is_blank(of, index))
            fputs(of->lines[index], file);
    const int error = ferror(file) ? errno : 0;
    return fclose(file) != 0 ? errno : error;
}

static exit_status replace_file(const report *of, bool is_final) {
    char target[PATH_MAX], temporary[PATH_MAX + 64];
    resolve_path(of->path, target);
    snprintf(temporary, sizeof temporary, "%.*s.voxhalo-report-%d-%d-%.0f",
             (int)(vh_base_name(target) - target), target, of->layout.cohort->typed->shard,
             (int)getpid(), vh_now_ms());
    struct stat old;
    const bool exists = stat(of->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return FAIL(STATUS_DATA, "%s: the report must be a regular file; choose another name",
                    of->path);
    int error = exists && access(target, W_OK) != 0 ? errno : write_lines(of, temporary, is_final);
    if (!error && exists)
        chmod(temporary, old.st_mode & ACCESSPERMS);
    if (!error && rename(temporary, target) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error ? fail_writing(of, error) : STATUS_DONE;
}

static bool add_line(report *to, char *text) {
    if (text)
        to->lines[to->line_count++] = text;
    return text != NULL;
}

/* An item that is to be done again keeps its earlier figures until it has new ones. */
static bool make_lines(const cohort *of, report *out) {
    const earlier_run *earlier = out->earlier;
    out->lines = calloc(1 + item_count(of) + earlier->report.rows, sizeof *out->lines);
    bool done = out->lines && layout_open(of, &earlier->report, &out->layout) &&
                add_line(out, header_text(&out->layout));
    for (size_t index = 0; done && index < item_count(of); index++) {
        const past_item *past = &earlier->items[index];
        const char *status = past->is_changed ? "changed" : past->is_finished ? "ok" : "pending";
        done = add_line(out, row_text(&out->layout, status, NULL, item_row(of, index), past->row));
    }
    for (size_t row = 0; done && row < earlier->report.rows; row++)
        if (earlier->is_stranger[row])
            done =
                add_line(out, row_text(&out->layout, earlier_cell(&earlier->report, row, "status"),
                                       NULL, NO_ROW, row));
    return done;
}

/* Replacing a list, or the log that this process writes to, would lose it. */
static exit_status spare_other_files(const report *of) {
    const char *path = of->path;
    struct stat old, stream;
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode))
        return STATUS_DONE;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == old.st_dev &&
            stream.st_ino == old.st_ino)
            return FAIL(STATUS_DATA, "%s: messages go there too; give the report a file of its own",
                        path);
    bool is_list = false;
    const int error = is_report(&of->earlier->report) ? 0 : holds_list(path, &is_list);
    if (error)
        return fail_writing(of, error);
    if (!is_list)
        return STATUS_DONE;
    return FAIL(STATUS_DATA, "%s: it is a list of inputs and no report; name another", path);
}

exit_status report_open(const cohort *of, const char *path, const earlier_run *earlier,
                        report *out) {
    *out = (report){.path = path, .earlier = earlier, .descriptor = -1};
    if (!path)
        return STATUS_DONE;
    TRY(spare_other_files(out));
    if (!make_lines(of, out) || check_json() != STATUS_DONE)
        return FAIL_MEMORY();
    const size_t strangers = out->line_count - 1 - item_count(of);
    if (strangers > 0)
        note("%s has %zu row%s of other inputs or outputs, kept at its end", path, strangers,
             strangers > 1 ? "s" : "");
    const int error = make_folders_for(path);
    if (error)
        return fail_writing(out, error);
    TRY(replace_file(out, false));
    out->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return out->descriptor < 0 ? fail_writing(out, errno) : STATUS_DONE;
}

exit_status report_add(report *to, size_t index, const json_t *outcome) {
    if (!to->path)
        return STATUS_DONE;
    char *text =
        row_text(&to->layout, json_string_value(json_object_get(outcome, "status")), outcome,
                 item_row(to->layout.cohort, index), to->earlier->items[index].row);
    if (!text || check_json() != STATUS_DONE) {
        free(text);
        return FAIL_MEMORY();
    }
    free(to->lines[1 + index]);
    to->lines[1 + index] = text;
    const off_t end = lseek(to->descriptor, 0, SEEK_END);
    const ssize_t written = write(to->descriptor, text, strlen(text));
    if (written == (ssize_t)strlen(text))
        return STATUS_DONE;
    /* Half a row could make the rest unreadable to --resume. */
    const bool is_cut_short = written >= 0 && ftruncate(to->descriptor, end) == 0;
    return fail_writing(to, is_cut_short ? ENOSPC : errno);
}

exit_status report_close(report *of) {
    return of->path ? replace_file(of, true) : STATUS_DONE;
}

void report_free(report *of) {
    if (of->descriptor >= 0)
        close(of->descriptor);
    for (size_t index = 0; index < of->line_count; index++)
        free(of->lines[index]);
    free(of->lines);
    layout_free(&of->layout);
}
