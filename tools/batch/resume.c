#include "resume.h"

#include "../cells.h"
#include "../signals.h"
#include "matching.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

size_t previous_column(const previous_run *previous, const char *name) {
    for (size_t index = 0; index < previous->report.columns; index++)
        if (strcasecmp(unescaped(table_name(&previous->report, index)), name) == 0)
            return index;
    return NO_COLUMN;
}

const char *previous_cell(const previous_run *previous, size_t row, const char *name) {
    if (row == NO_ROW)
        return "";
    return unescaped(table_cell(&previous->report, row, previous_column(previous, name)));
}

/* Format 1 had no notes, so a column of that name is the user's. It gets list_ before its name. */
static bool migrate_header(table *report) {
    static const char names[] = "list_list_list_list_notes";
    const char *name = strstr(names, "notes");
    const size_t column = table_column(report, name);
    if (column == report->columns)
        return true;
    for (; table_has(report, name); name -= strlen("list_"))
        if (name == names)
            return false;
    report->cells[report->lines[0].first_cell + column] = name;
    return true;
}

static exit_status refuse_other_file(const cohort *batch, const table *csv) {
    if (batch->resumes)
        return FAIL(STATUS_DATA,
                    "%s: it has no column fingerprint, so it is no report to resume; name another",
                    batch->report);
    return FAIL(STATUS_DATA, "%s: it is %s; name another %s, or add --overwrite to replace it%s",
                batch->report,
                csv->columns > 0 ? "a list of inputs and no report"
                                 : "no report that voxhalo can read",
                report_option(batch), OVERWRITE_WARNING);
}

static exit_status load_report(const cohort *batch, previous_run *out) {
    table *report = &out->report;
    TRY(load_table(batch->report, batch->resumes, report));
    if (!is_report(report)) {
        if (batch->resumes || !batch->overwrites)
            return refuse_other_file(batch, report);
        report->rows = report->columns = 0;
    }
    /* A column without a header is kept like any other. */
    for (size_t row = 0; row < report->rows; row++)
        if (table_row(report, row)->cells > report->columns)
            report->columns = table_row(report, row)->cells;
    if (previous_column(out, FORMAT_COLUMN) == NO_COLUMN && !migrate_header(report))
        return FAIL(STATUS_DATA, "%s: notes is now a column of voxhalo's; rename yours",
                    batch->report);
    for (size_t row = 0; row < report->rows; row++) {
        const char *format = previous_cell(out, row, FORMAT_COLUMN);
        if (strtol(format, NULL, 10) > REPORT_FORMAT)
            return FAIL(STATUS_DATA, "%s: it is of format %s, which needs a later voxhalo",
                        batch->report, format);
    }
    return STATUS_DONE;
}

/* The state of a visit to an item's files. */
typedef struct file_check {
    item *one;
    char *const *output;
    const char *stamps;
    size_t files;
    char changed[2 * PATH_MAX]; /* a note on the first that matches no stamp, or "" */
} file_check;

/* An empty file ends the visit, as a missing one does. */
static int check_file(void *user, const char *path) {
    file_check *check = user;
    char stamp[STAMP_LENGTH + 1];
    if (!has_content(path) ||
        !item_could_read(check->one, path, take_stamp(check->output, path, path, stamp)))
        return -1;
    if (!check->changed[0] && !strstr(check->stamps, stamp))
        snprintf(check->changed, sizeof check->changed, CHANGED_NOTE, path);
    check->files++;
    return 0;
}

/* Compares the files of an item whose fingerprint is unchanged with their stamps. */
static bool check_outputs(const previous_run *previous, item *one, item_history *past) {
    file_check check = {.one = one, .stamps = past->stamps};
    const char *changed = check.changed;
    bool are_complete = true;
    for (check.output = one->outputs; *check.output; check.output++) {
        const size_t before = check.files;
        vh_visit_output_files(*check.output, check_file, &check);
        if (one->status != VH_OK)
            return false;
        are_complete &= check.files > before;
    }
    if (!are_complete || check.files < strlen(past->stamps) / STAMP_LENGTH)
        return true;
    past->is_finished = changed[0]
                            ? !one->batch->overwrites
                            : strcmp(previous_cell(previous, past->row, "status"), "ok") == 0;
    if (!changed[0] || !past->is_finished)
        return true;
    note("%s", changed);
    past->message = strdup(changed);
    return past->message || ITEM_FAILS_MEMORY(one);
}

/* Returns false if a file cannot be read. */
static bool check_item(const previous_run *previous, item *one, item_history *past) {
    if (is_format_1(past->stamps) && !migrate_stamps(one, &past->stamps))
        return false;
    const bool is_stored = previous->store && row_store_has(previous->store, past->fingerprint);
    if (!(one->batch->resumes || is_stored) || !past->fingerprint[0])
        return true;
    char now[FINGERPRINT_SIZE];
    if (is_format_1(past->fingerprint)) { /* The results of some steps have changed since then. */
        take_format_1_fingerprint(one, now);
        past->matches_format_1 = strcmp(now, past->fingerprint) == 0;
        past->needs_recheck = true;
        return true;
    }
    if (!take_fingerprint(one, now))
        return false;
    const bool is_unchanged = strcmp(now, past->fingerprint) == 0 && past->rival == NO_ROW;
    past->has_rows = is_unchanged && is_stored;
    if (!one->batch->resumes)
        return true;
    if (is_unchanged && (is_stored || !previous->store))
        return check_outputs(previous, one, past);
    past->needs_recheck = have_same_steps(now, past->fingerprint);
    return true;
}

/* Returns false when out of memory. An item that cannot be planned fails later, when it is run. */
static bool load_history(vh_context *context, previous_run *previous, size_t index) {
    item_history *past = &previous->items[index];
    past->fingerprint = previous_cell(previous, row_of_files(past), "fingerprint");
    past->stamps = strdup(previous_cell(previous, row_of_files(past), "output_stamp"));
    if (!past->stamps || row_of_files(past) == NO_ROW)
        return past->stamps != NULL;
    item one;
    const bool is_unreadable = item_fill(previous->batch, item_row(previous->batch, index), &one) &&
                               item_plan(&one, context) && !check_item(previous, &one, past);
    if (is_unreadable)
        past->message = strdup(one.error);
    previous->finished += past->is_finished;
    item_free(&one);
    return one.status != VH_ERROR_MEMORY && (past->message || !is_unreadable);
}

exit_status previous_load(vh_context *context, const cohort *batch, const row_store *store,
                          previous_run *out) {
    *out = (previous_run){
        .batch = batch, .store = store, .items = calloc(batch->items + 1, sizeof *out->items)};
    if (!out->items)
        return FAIL_MEMORY();
    for (size_t index = 0; index < batch->items; index++)
        out->items[index].row = out->items[index].rival = NO_ROW;
    if (has_content(batch->report))
        TRY(load_report(batch, out));
    if (out->report.rows > 0)
        TRY(match_rows(context, out));
    for (size_t index = 0; index < batch->items && !interrupted(); index++)
        if (!load_history(context, out, index))
            return FAIL_MEMORY();
    return STATUS_DONE;
}

void previous_recheck(previous_run *previous, size_t index) {
    item_history *past = &previous->items[index];
    free(past->message);
    past->message = NULL;
    past->is_finished = false;
    past->needs_recheck = true;
    previous->finished--;
}

void previous_free(previous_run *previous) {
    for (size_t index = 0; previous->items && index < previous->batch->items; index++) {
        free(previous->items[index].stamps);
        free(previous->items[index].message);
    }
    table_free(&previous->report);
    free(previous->items);
    free(previous->is_unmatched);
    json_decref(previous->merged_cells);
}
