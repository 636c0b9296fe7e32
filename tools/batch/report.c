#include "report.h"

#include "../json.h"

#include <stdlib.h>
#include <string.h>

/* While the batch runs, an item has a row only once there is something to say of it. */
static bool is_blank(const report *of, size_t line) {
    return line > 0 && line <= item_count(of->layout.cohort) &&
           of->layout.earlier->items[line - 1].row == NO_ROW;
}

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80))
        text++;
    return !*text;
}

static exit_status replace_file(const report *of, bool is_final) {
    static const char mark[] = "\uFEFF";
    size_t size = sizeof mark;
    bool needs_mark = false; /* Excel reads UTF-8 only after one, which ASCII is better without. */
    for (size_t index = 0; index < of->line_count; index++) {
        size += strlen(of->lines[index]);
        needs_mark |= !is_ascii(of->lines[index]);
    }
    char *text = malloc(size);
    if (!text)
        return FAIL_MEMORY();
    char *end = stpcpy(text, needs_mark ? mark : "");
    for (size_t index = 0; index < of->line_count; index++)
        if (is_final || !is_blank(of, index))
            end = stpcpy(end, of->lines[index]);
    const exit_status status = report_file_replace(of->file, text);
    free(text);
    return status;
}

static char *item_text(const report *of, size_t index, json_t *outcome, bool keeps_figures) {
    const past_item *past = &of->layout.earlier->items[index];
    const bool owns_files =
        past->rival == NO_ROW || json_is_true(json_object_get(outcome, SAME_INPUT_KEY));
    json_t *cells = json_pack("{sn so so}", "error", "fingerprint",
                              text_json(owns_files ? past->fingerprint : NULL), "output_stamp",
                              text_json(owns_files ? past->stamps : NULL));
    json_object_update(cells, outcome);
    char *text = row_text(&of->layout, cells, keeps_figures, item_row(of->layout.cohort, index),
                          owns_files ? row_of_files(past) : past->row);
    json_decref(cells);
    return text;
}

static bool add_line(report *to, char *text) {
    if (text)
        to->lines[to->line_count++] = text;
    return text != NULL;
}

static bool set_line(char **line, char *text) {
    if (text) {
        free(*line);
        *line = text;
    }
    return text != NULL;
}

static char **earlier_line(const report *of, size_t row) {
    return &of->lines[1 + item_count(of->layout.cohort) + row];
}

/* An item that is to be done again keeps its earlier figures until it has new ones. */
static bool make_lines(const cohort *of, const earlier_run *earlier, report *out) {
    out->lines = calloc(1 + item_count(of) + earlier->report.rows, sizeof *out->lines);
    bool done = out->lines && add_line(out, header_text(&out->layout));
    for (size_t index = 0; done && index < item_count(of); index++) {
        const past_item *past = &earlier->items[index];
        const char *status = !past->is_finished ? "pending" : past->message ? "changed" : "ok";
        json_t *outcome = json_pack("{ss}", "status", status);
        done = add_line(out, item_text(out, index, outcome, true));
        json_decref(outcome);
    }
    const bool resumes = of->typed->given[OPTION_RESUME];
    for (size_t row = 0; done && row < earlier->report.rows; row++)
        done = add_line(out, resumes && earlier->is_stranger[row]
                                 ? row_text(&out->layout, NULL, true, NO_ROW, row)
                                 : strdup(""));
    for (size_t index = 0; done && index < item_count(of); index++) {
        const size_t rival = earlier->items[index].rival;
        if (rival != NO_ROW && (resumes || !of->typed->given[OPTION_OVERWRITE]))
            done = set_line(earlier_line(out, rival),
                            row_text(&out->layout, NULL, true, NO_ROW, rival));
    }
    return done;
}

/* A new report has neither added columns nor the rows of other inputs. */
static exit_status spare_earlier_report(const report *of) {
    static const char advice[] = "name another report, or add --resume to keep it or --overwrite "
                                 "to drop it" OVERWRITE_WARNING;
    const earlier_run *earlier = of->layout.earlier;
    const table *old = &earlier->report;
    if (of->layout.added_name)
        return FAIL(STATUS_DATA, "%s: it has the added column \"%s\"; %s", of->file->path,
                    of->layout.added_name, advice);
    for (size_t row = 0; row < old->rows; row++)
        if (earlier->is_stranger[row] && earlier_cell(old, row, "fingerprint")[0])
            return FAIL(
                STATUS_DATA,
                "%s: line %zu, for %s, is of another input or output than this batch has; %s",
                of->file->path, table_row(old, row)->number, earlier_cell(old, row, INPUT_COLUMN),
                advice);
    return STATUS_DONE;
}

exit_status report_open(const cohort *of, report_file *file, const earlier_run *earlier,
                        report *out) {
    *out = (report){.file = file};
    if (!file)
        return STATUS_DONE;
    if (!layout_open(of, earlier, &out->layout))
        return FAIL_MEMORY();
    if (!of->typed->given[OPTION_RESUME] && !of->typed->given[OPTION_OVERWRITE])
        TRY(spare_earlier_report(out));
    if (!make_lines(of, earlier, out) || check_json() != STATUS_DONE)
        return FAIL_MEMORY();
    size_t strangers = 0;
    for (size_t row = 0; of->typed->given[OPTION_RESUME] && row < earlier->report.rows; row++)
        strangers += earlier->is_stranger[row];
    if (strangers > 0)
        note("%s has %zu row%s of other inputs or outputs, kept at its end", file->path, strangers,
             strangers > 1 ? "s" : "");
    return replace_file(out, false);
}

/* The rival row goes if it is the item's own. If the item takes its output, it must no longer vouch
 * for that, or the new file would pass for a correction of the old. */
static exit_status settle_rival(report *to, size_t rival, const json_t *outcome) {
    char **line = earlier_line(to, rival);
    if (json_is_true(json_object_get(outcome, SAME_INPUT_KEY)))
        (*line)[0] = '\0';
    if (!(*line)[0] || !json_object_get(outcome, "output_stamp"))
        return STATUS_DONE;
    json_t *cells = json_pack("{ss ss sn sn}", "status", "failed", "error",
                              "its output now holds the result of another input", "fingerprint",
                              "output_stamp");
    const bool is_set = cells && set_line(line, row_text(&to->layout, cells, true, NO_ROW, rival));
    json_decref(cells);
    return is_set ? report_file_append(to->file, *line, false) : FAIL_MEMORY();
}

exit_status report_add(report *to, size_t index, json_t *outcome) {
    if (!to->file)
        return STATUS_DONE;
    const size_t rival = to->layout.earlier->items[index].rival;
    const char *status = json_string_value(json_object_get(outcome, "status"));
    const bool is_pending = strcmp(status, "pending") == 0;
    char *text = item_text(to, index, outcome,
                           is_pending || strcmp(status, "changed") == 0 ||
                               json_object_get(outcome, SKIPPED_KEY));
    if (check_json() != STATUS_DONE || !set_line(&to->lines[1 + index], text)) {
        free(text);
        return FAIL_MEMORY();
    }
    if (rival != NO_ROW)
        TRY(settle_rival(to, rival, outcome));
    /* A pending row announces files, and must reach the disk before they do. */
    return report_file_append(to->file, text, is_pending);
}

exit_status report_close(report *of) {
    return of->file ? replace_file(of, true) : STATUS_DONE;
}

void report_free(report *of) {
    for (size_t index = 0; index < of->line_count; index++)
        free(of->lines[index]);
    free(of->lines);
    layout_free(&of->layout);
}
