#include "earlier.h"

#include "../json_values.h"
#include "../signals.h"
#include "freshness.h"
#include "paths.h"
#include "rows.h"

#include <stdlib.h>
#include <string.h>

/* An object from each text in that column to the array of the rows that have it. */
static json_t *index_by(const table *report, const char *name) {
    json_t *index = json_object();
    for (size_t row = 0; row < report->rows; row++) {
        const char *key = earlier_cell(report, row, name);
        if (!json_object_get(index, key))
            json_object_set_new(index, key, json_array());
        if (json_array_append_new(json_object_get(index, key), json_integer((json_int_t)row)) !=
            0) {
            json_decref(index);
            return NULL;
        }
    }
    return index;
}

/* Takes the row that was last written with that key out of the index. */
static size_t take_row(const json_t *index, const char *key) {
    json_t *rows = json_object_get(index, key);
    const size_t count = json_array_size(rows);
    const size_t row =
        count > 0 ? (size_t)json_integer_value(json_array_get(rows, count - 1)) : NO_ROW;
    json_array_remove(rows, count - 1);
    return row;
}

/* A pending row keeps its old fingerprint, though its outputs may have been replaced since. */
static bool is_ok(const table *report, size_t row) {
    return strcmp(earlier_cell(report, row, "status"), "ok") == 0;
}

static void match_fingerprints(vh_context *context, const cohort *of, const json_t *by_fingerprint,
                               earlier_run *out) {
    for (size_t index = 0; index < item_count(of) && !interrupted(); index++) {
        past_item *past = &out->items[index];
        item one;
        const bool is_planned =
            item_fill(of, item_row(of, index), &one) && item_plan(&one, context);
        if (is_planned && of->typed->report) {
            char fingerprint[FINGERPRINT_SIZE];
            take_fingerprint(&one, fingerprint);
            past->row = take_row(by_fingerprint, fingerprint);
            past->is_finished = past->row != NO_ROW && is_ok(&out->report, past->row) &&
                                outputs_exist(context, &one);
        } else if (is_planned) {
            past->is_finished = outputs_are_newer(context, &one);
        }
        item_free(&one);
        out->finished += past->is_finished;
    }
}

static size_t take_row_of_input(const cohort *of, const json_t *by_input, size_t index) {
    json_t *input = text_json(input_cell(of, item_row(of, index)));
    const size_t row = take_row(by_input, json_string_value(input));
    json_decref(input);
    return row;
}

/* An item that has changed or failed takes over a row of its input that no other has. Any that are
 * left then are older forms of those. */
static void match_inputs(const cohort *of, const json_t *by_input, earlier_run *out) {
    bool *is_free = out->is_stranger;
    for (size_t row = 0; row < out->report.rows; row++)
        is_free[row] = true;
    for (size_t index = 0; index < item_count(of); index++)
        if (out->items[index].row != NO_ROW)
            is_free[out->items[index].row] = false;
    for (size_t index = item_count(of), row; index-- > 0;) {
        size_t *own = &out->items[index].row;
        while (*own == NO_ROW && (row = take_row_of_input(of, by_input, index)) != NO_ROW) {
            *own = is_free[row] ? row : NO_ROW;
            is_free[row] = false;
        }
    }
    for (size_t index = 0, row; index < item_count(of); index++)
        while ((row = take_row_of_input(of, by_input, index)) != NO_ROW)
            is_free[row] = false;
}

static exit_status load_report(const char *path, table *report) {
    if (!path || !path_exists(path))
        return STATUS_DONE;
    TRY(load_table(path, report));
    if (table_find(report, "fingerprint", strlen("fingerprint")) < report->columns)
        return STATUS_DONE;
    return FAIL(STATUS_DATA,
                "%s: it has no column fingerprint, so it is no report to resume; name another",
                path);
}

exit_status recall_earlier_run(vh_context *context, const cohort *of, const char *report,
                               earlier_run *out) {
    *out = (earlier_run){.items = calloc(item_count(of) + 1, sizeof *out->items)};
    if (!out->items)
        return FAIL_MEMORY();
    for (size_t index = 0; index < item_count(of); index++)
        out->items[index].row = NO_ROW;
    if (!(of->typed->given & OPTION_BIT(OPTION_RESUME)))
        return STATUS_DONE;
    TRY(load_report(report, &out->report));
    out->is_stranger = calloc(out->report.rows + 1, sizeof *out->is_stranger);
    json_t *by_fingerprint = index_by(&out->report, "fingerprint");
    json_t *by_input = index_by(&out->report, INPUT_COLUMN);
    const bool has_memory = out->is_stranger && by_fingerprint && by_input;
    if (has_memory) {
        match_fingerprints(context, of, by_fingerprint, out);
        match_inputs(of, by_input, out);
    }
    json_decref(by_fingerprint);
    json_decref(by_input);
    return has_memory ? STATUS_DONE : FAIL_MEMORY();
}

void earlier_run_free(earlier_run *of) {
    table_free(&of->report);
    free(of->items);
    free(of->is_stranger);
}
