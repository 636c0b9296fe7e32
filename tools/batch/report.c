#include "report.h"

#include "../cells.h"
#include "../json.h"
#include "step_figures.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define KEEP_OR_DROP \
    "name another %s, or add --resume to keep it or --overwrite to drop it" OVERWRITE_WARNING

static const char *const own_names[] = {INPUT_COLUMN,   "status",     "error",      "device",
                                        "voxels",       "volume_ml",  "thresholds", "lower_bounds",
                                        "upper_bounds", "nan_voxels", "read_ms",    "compute_ms",
                                        "write_ms",     "total_ms",   "output",     "fingerprint",
                                        "output_stamp", "notes",      FORMAT_COLUMN};

typedef struct column {
    char *name;
    size_t in_list, in_previous;
    bool is_editable; /* It is a list column that no field uses, so the user may have edited it. */
    const struct column *source; /* for earlier_NAME, the column whose replaced cells it keeps */
} column;

/* The sources of a line's cells. Either row may be NO_ROW. */
typedef struct row_sources {
    size_t list_row, previous_row;
    const json_t *outcome;
    bool keeps_figures; /* An own column that the outcome lacks comes from the previous row. */
} row_sources;

bool is_own_column(const char *name) {
    for (size_t index = 0; index < VH_COUNT(own_names); index++)
        if (strcasecmp(own_names[index], name) == 0)
            return true;
    return step_figure_named(name) != NULL;
}

static bool is_count(const char *name) {
    const step_figure *figure = step_figure_named(name);
    return figure ? figure->is_count : strstr(name, "voxels") != NULL;
}

static bool has_column(const batch_report *csv, const char *name) {
    for (size_t index = 0; name[0] && index < csv->column_count; index++)
        if (strcasecmp(csv->columns[index].name, name) == 0)
            return true;
    return false;
}

/* A name that is taken gets list_ before it. Returns NULL when out of memory. */
static column *add_column(batch_report *csv, const char *wanted, size_t in_list) {
    char *name = strdup(wanted);
    while (name && has_column(csv, name)) {
        char *taken = name;
        if (asprintf(&name, "list_%s", taken) < 0)
            name = NULL;
        free(taken);
    }
    if (!name)
        return NULL;
    column *added = &csv->columns[csv->column_count++];
    *added = (column){name, in_list, previous_column(csv->previous, name), false, NULL};
    return added;
}

/* Tells whether the list's cell replaces a different one of the previous report. */
static bool replaces_cell(const previous_run *previous, const column *listed, size_t list_row,
                          size_t previous_row) {
    if (list_row == NO_ROW)
        return false;
    const char *now = table_cell(&previous->batch->list, list_row, listed->in_list);
    const char *before = previous_cell(previous, previous_row, listed->name);
    return now[0] && before[0] && !is_same_cell(now, before);
}

static bool add_earlier_column(batch_report *csv, const column *listed) {
    const previous_run *previous = csv->previous;
    char *name;
    if (asprintf(&name, "earlier_%s", listed->name) < 0)
        return false;
    bool is_needed = previous_column(previous, name) != NO_COLUMN;
    for (size_t index = 0; !is_needed && index < previous->batch->items; index++)
        is_needed = replaces_cell(previous, listed, item_row(previous->batch, index),
                                  row_of_files(&previous->items[index]));
    column *added = is_needed ? add_column(csv, name, NO_COLUMN) : NULL;
    if (added)
        added->source = listed;
    free(name);
    return added || !is_needed;
}

static exit_status add_columns(batch_report *csv) {
    const cohort *batch = csv->previous->batch;
    const table *list = &batch->list, *old = &csv->previous->report;
    const bool keeps_edits = batch->resumes || !batch->overwrites;
    for (size_t index = 0; index < VH_COUNT(own_names); index++)
        if (!add_column(csv, own_names[index], index == 0 ? list->input : NO_COLUMN))
            return FAIL_MEMORY();
    for (int index = 0; index < STEP_FIGURE_COUNT; index++) {
        const char *name = step_figures[index].column;
        const bool is_wanted =
            batch->step_figures >> index & 1 || previous_column(csv->previous, name) != NO_COLUMN;
        if (is_wanted && !add_column(csv, name, NO_COLUMN))
            return FAIL_MEMORY();
    }
    csv->own_count = csv->column_count;
    for (size_t index = 0; index < list->columns; index++) {
        const char *name = table_name(list, index);
        if (index == list->input || !name[0])
            continue;
        column *added = add_column(csv, name, index);
        if (!added)
            return FAIL_MEMORY();
        added->is_editable = keeps_edits && added->in_previous != NO_COLUMN && !is_report(list) &&
                             !template_uses(&batch->line, name);
    }
    for (size_t index = 0, count = csv->column_count; index < count; index++)
        if (csv->columns[index].is_editable && !add_earlier_column(csv, &csv->columns[index]))
            return FAIL_MEMORY();
    for (size_t index = 0; keeps_edits && index < old->columns; index++) {
        const char *name = unescaped(table_name(old, index));
        if (has_column(csv, name))
            continue;
        if (!batch->resumes)
            return FAIL(STATUS_DATA, "%s: it has the added column \"%s\"; " KEEP_OR_DROP,
                        batch->report, name, report_option(batch));
        column *added = add_column(csv, name, NO_COLUMN);
        if (!added)
            return FAIL_MEMORY();
        added->in_previous = index;
    }
    return STATUS_DONE;
}

/* Bounds get all their digits, so that they can be typed back. Several in one cell are text. */
static void put_bounds(FILE *line, const json_t *values) {
    const size_t count = json_array_size(values);
    fputs(count > 1 ? "'" : "", line);
    for (size_t index = 0; index < count; index++) {
        const json_t *value = json_array_get(values, index);
        char digits[NUMBER_SIZE] = "";
        if (json_is_number(value) || count > 1)
            format_number(json_is_number(value) ? json_number_value(value) : NAN, digits);
        fprintf(line, "%s%s", index > 0 ? " " : "", digits);
    }
}

static void put_figure(FILE *line, const char *name, const json_t *figure) {
    if (json_is_string(figure))
        put_text(line, json_string_value(figure));
    else if (json_is_array(figure))
        put_bounds(line, figure);
    else if (json_is_integer(figure))
        fprintf(line, "%" JSON_INTEGER_FORMAT, json_integer_value(figure));
    else if (json_is_real(figure) && strstr(name, "_ms"))
        fprintf(line, "%.1f", json_real_value(figure));
    else if (json_is_real(figure))
        fprintf(line, "%.*g", MEASURED_DIGITS, json_real_value(figure));
}

/* The user's own cells stay as they are. Ours are escaped again, and lose any decimal comma that a
 * spreadsheet gave them. A comma in a count is not a decimal comma. */
static void put_previous(FILE *line, const batch_report *csv, const column *from, size_t row) {
    const table *old = &csv->previous->report;
    const char *cell = row == NO_ROW ? "" : table_cell(old, row, from->in_previous);
    const bool is_ours = from < csv->columns + csv->own_count || from->in_list != NO_COLUMN;
    char number[NUMBER_SIZE];
    const bool fits = snprintf(number, sizeof number, "%s", cell) < (int)sizeof number;
    replace_decimal_comma(number);
    if (is_ours && old->separator != ',' && fits && is_plain_number(number) &&
        !is_count(from->name))
        put_cell(line, number);
    else if (is_ours && cell[0] == '\'' && !strchr(cell, ' '))
        put_text(line, unescaped(cell));
    else
        put_cell(line, cell);
}

static void put_column(FILE *line, const batch_report *csv, size_t index, const row_sources *row) {
    const column *next = &csv->columns[index];
    const table *list = &csv->previous->batch->list;
    const bool is_listed = next->in_list != NO_COLUMN && row->list_row != NO_ROW;
    const char *listed = is_listed ? table_cell(list, row->list_row, next->in_list) : "";
    const json_t *figure = json_object_get(row->outcome, next->name);
    if (strcmp(next->name, FORMAT_COLUMN) == 0)
        fprintf(line, "%d", REPORT_FORMAT);
    else if (is_listed && (listed[0] || !next->is_editable))
        (next->in_list == list->input ? put_text : put_number_or_text)(line, listed);
    else if (index < csv->own_count && (figure || !row->keeps_figures))
        put_figure(line, next->name, figure);
    else if (next->source &&
             replaces_cell(csv->previous, next->source, row->list_row, row->previous_row))
        put_previous(line, csv, next->source, row->previous_row);
    else
        put_previous(line, csv, next, row->previous_row);
}

/* Formats a row, or the header if `row` is NULL, and stores it as the line of that number. */
static exit_status set_line(batch_report *csv, size_t number, const row_sources *row) {
    char *text;
    size_t size;
    FILE *line = open_memstream(&text, &size);
    if (!line)
        return FAIL_MEMORY();
    for (size_t index = 0; index < csv->column_count; index++) {
        fputs(index > 0 ? "," : "", line);
        if (row)
            put_column(line, csv, index, row);
        else
            put_text(line, csv->columns[index].name);
    }
    const bool failed = fputc('\n', line) == EOF || ferror(line);
    if (fclose(line) != 0 || failed || !text || check_json() != STATUS_DONE) {
        free(text);
        return FAIL_MEMORY();
    }
    free(csv->lines[number]);
    csv->lines[number] = text;
    return STATUS_DONE;
}

static exit_status set_item_line(batch_report *csv, size_t index, json_t *outcome,
                                 bool keeps_figures) {
    const item_history *past = &csv->previous->items[index];
    const bool owns_files =
        past->rival == NO_ROW || json_is_true(json_object_get(outcome, SAME_INPUT_KEY));
    json_t *cells = json_pack("{sn so so}", "error", "fingerprint",
                              text_json(owns_files ? past->fingerprint : NULL), "output_stamp",
                              text_json(owns_files ? past->stamps : NULL));
    json_object_update(cells, outcome);
    const row_sources row = {item_row(csv->previous->batch, index),
                             owns_files ? row_of_files(past) : past->row, cells, keeps_figures};
    const exit_status status = set_line(csv, 1 + index, &row);
    json_decref(cells);
    return status;
}

static size_t line_of_previous(const batch_report *csv, size_t row) {
    return 1 + csv->previous->batch->items + row;
}

static exit_status keep_previous_row(batch_report *csv, size_t row, const json_t *changes) {
    return set_line(csv, line_of_previous(csv, row), &(row_sources){NO_ROW, row, changes, true});
}

static exit_status keep_unmatched_rows(batch_report *csv) {
    const previous_run *previous = csv->previous;
    const cohort *batch = previous->batch;
    size_t kept = 0;
    for (size_t row = 0; row < previous->report.rows; row++) {
        if (!previous->is_unmatched[row])
            continue;
        if (batch->resumes) {
            TRY(keep_previous_row(csv, row, NULL));
            kept++;
        } else if (!batch->overwrites && previous_cell(previous, row, "fingerprint")[0]) {
            return FAIL(STATUS_DATA,
                        "%s: line %zu, for %s, is of another input or output than this batch "
                        "has; " KEEP_OR_DROP,
                        batch->report, table_row(&previous->report, row)->number,
                        previous_cell(previous, row, INPUT_COLUMN), report_option(batch));
        }
    }
    if (kept > 0)
        note("%s has %zu row%s of other inputs or outputs, kept at its end", batch->report, kept,
             kept > 1 ? "s" : "");
    return STATUS_DONE;
}

exit_status report_build(const previous_run *previous, report_file *file, batch_report *out) {
    const cohort *batch = previous->batch;
    const size_t columns = VH_COUNT(own_names) + STEP_FIGURE_COUNT + 2 * batch->list.columns +
                           previous->report.columns;
    const size_t lines = 1 + batch->items + previous->report.rows;
    *out = (batch_report){.previous = previous,
                          .file = file,
                          .columns = calloc(columns, sizeof *out->columns),
                          .lines = calloc(lines, sizeof *out->lines)};
    if (!out->columns || !out->lines)
        return FAIL_MEMORY();
    out->line_count = lines;
    TRY(add_columns(out));
    TRY(set_line(out, 0, NULL));
    for (size_t index = 0; index < batch->items; index++) {
        const item_history *past = &previous->items[index];
        const char *finished = past->message ? "changed" : "ok";
        json_t *outcome = json_pack("{ss}", "status", past->is_finished ? finished : "pending");
        const exit_status status = set_item_line(out, index, outcome, true);
        json_decref(outcome);
        TRY(status);
        if (past->rival != NO_ROW && (batch->resumes || !batch->overwrites))
            TRY(keep_previous_row(out, past->rival, NULL));
    }
    return keep_unmatched_rows(out);
}

void report_free(batch_report *csv) {
    for (size_t index = 0; index < csv->line_count; index++)
        free(csv->lines[index]);
    for (size_t index = 0; index < csv->column_count; index++)
        free(csv->columns[index].name);
    free(csv->lines);
    free(csv->columns);
}

exit_status report_write(const batch_report *csv, bool is_final) {
    if (!csv->file)
        return STATUS_DONE;
    size_t size = sizeof VH_BYTE_ORDER_MARK;
    bool is_ascii = true; /* Excel reads UTF-8 only after a byte order mark. */
    for (size_t index = 0; index < csv->line_count; index++)
        for (const char *byte = csv->lines[index]; byte && *byte; byte++, size++)
            is_ascii &= !(*byte & 0x80);
    char *text = malloc(size);
    if (!text)
        return FAIL_MEMORY();
    char *end = stpcpy(text, is_ascii ? "" : VH_BYTE_ORDER_MARK);
    for (size_t index = 0; index < csv->line_count; index++) {
        /* While the batch runs, a new item has no row until it ends. */
        const bool is_new = index > 0 && index < line_of_previous(csv, 0) &&
                            csv->previous->items[index - 1].row == NO_ROW;
        if (csv->lines[index] && (is_final || !is_new))
            end = stpcpy(end, csv->lines[index]);
    }
    const exit_status status = report_file_replace(csv->file, text);
    free(text);
    return status;
}

/* The rival row is dropped if it is the item's own. If the item takes over its output, it loses its
 * stamps, or else the new file would look like a correction of the old one. */
static exit_status update_rival(batch_report *csv, size_t rival, const json_t *outcome) {
    char **line = &csv->lines[line_of_previous(csv, rival)];
    if (json_is_true(json_object_get(outcome, SAME_INPUT_KEY))) {
        free(*line);
        *line = NULL;
    }
    if (!*line || !json_object_get(outcome, "output_stamp"))
        return STATUS_DONE;
    json_t *changes = json_pack("{ss ss sn sn}", "status", "failed", "error",
                                "its output now holds the result of another input", "fingerprint",
                                "output_stamp");
    const exit_status status = keep_previous_row(csv, rival, changes);
    json_decref(changes);
    return status == STATUS_DONE ? report_file_append(csv->file, *line, false) : status;
}

exit_status report_add(batch_report *csv, size_t index, json_t *outcome) {
    if (!csv->file)
        return STATUS_DONE;
    const char *status = json_string_value(json_object_get(outcome, "status"));
    const bool is_pending = strcmp(status, "pending") == 0;
    const bool keeps_figures =
        is_pending || strcmp(status, "changed") == 0 || json_object_get(outcome, SKIPPED_KEY);
    TRY(set_item_line(csv, index, outcome, keeps_figures));
    if (csv->previous->items[index].rival != NO_ROW)
        TRY(update_rival(csv, csv->previous->items[index].rival, outcome));
    /* A pending row holds the stamps of new files, so it must reach the disk before they do. */
    return report_file_append(csv->file, csv->lines[1 + index], is_pending);
}
