#include "earlier.h"

#include "../json_values.h"
#include "../signals.h"
#include "freshness.h"
#include "paths.h"
#include "rows.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static json_t *output_key(const char *path) {
    char resolved[PATH_MAX] = "";
    if (path[0])
        resolve_path(path, resolved);
    return text_json(resolved);
}

/* For each kind of key, an object from a key to the array of the rows that have it. A row with an
 * output is known by that alone, since an input may have several. */
typedef struct row_index {
    json_t *by_output, *by_fingerprint, *by_input;
} row_index;

static bool add_row(json_t *index, const char *key, size_t row) {
    if (!json_object_get(index, key))
        json_object_set_new(index, key, json_array());
    return json_array_append_new(json_object_get(index, key), json_integer((json_int_t)row)) == 0;
}

static bool index_rows(const table *report, const row_index *index) {
    bool done = true;
    for (size_t row = 0; done && row < report->rows; row++) {
        const char *output = earlier_cell(report, row, "output");
        json_t *key = output_key(output);
        done =
            output[0]
                ? add_row(index->by_output, json_string_value(key), row)
                : add_row(index->by_fingerprint, earlier_cell(report, row, "fingerprint"), row) &&
                      add_row(index->by_input, earlier_cell(report, row, INPUT_COLUMN), row);
        json_decref(key);
    }
    return done;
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

/* The last row with the item's output. Those before it are older forms of the same. */
static size_t take_row_of_output(const item *one, const json_t *by_output, bool *is_free) {
    json_t *key = output_key(item_output(one));
    const size_t last = take_row(by_output, json_string_value(key));
    for (size_t row = last; row != NO_ROW; row = take_row(by_output, json_string_value(key)))
        is_free[row] = false;
    json_decref(key);
    return last;
}

static void recall_item(vh_context *context, item *one, const row_index *index, earlier_run *out,
                        past_item *past) {
    const bool is_planned = one->status == VH_OK && item_plan(one, context);
    char fingerprint[FINGERPRINT_SIZE] = "unplanned";
    if (is_planned)
        take_fingerprint(one, fingerprint);
    past->row = item_output(one)[0] ? take_row_of_output(one, index->by_output, out->is_stranger)
                                    : take_row(index->by_fingerprint, fingerprint);
    if (past->row == NO_ROW)
        return;
    const table *report = &out->report;
    out->is_stranger[past->row] = false;
    /* A pending row keeps its old hashes, though its outputs may have been replaced since. */
    const char *status = earlier_cell(report, past->row, "status");
    if (strcmp(status, "ok") != 0 && strcmp(status, "changed") != 0)
        return;
    const char *changed = changed_output(one, earlier_cell(report, past->row, "output_stamp"));
    past->is_changed = changed != NULL;
    past->is_finished = past->is_changed ||
                        (strcmp(fingerprint, earlier_cell(report, past->row, "fingerprint")) == 0 &&
                         outputs_exist(context, one));
    if (past->is_changed)
        note("%s has changed since the report's row was written, and is left as it is; delete it "
             "to have it made again",
             changed);
}

/* False when out of memory, since an item might then pass for new though its output has changed. */
static bool recall_items(vh_context *context, const cohort *of, const row_index *index,
                         earlier_run *out) {
    bool has_memory = true;
    for (size_t at = 0; has_memory && at < item_count(of) && !interrupted(); at++) {
        past_item *past = &out->items[at];
        item one;
        const bool is_filled = item_fill(of, item_row(of, at), &one);
        if (of->typed->report)
            recall_item(context, &one, index, out, past);
        else
            past->is_finished =
                is_filled && item_plan(&one, context) && outputs_are_newer(context, &one);
        has_memory = one.status != VH_ERROR_MEMORY;
        item_free(&one);
        out->finished += past->is_finished;
    }
    return has_memory;
}

static size_t take_row_of_input(const cohort *of, const json_t *by_input, size_t index) {
    json_t *input = text_json(input_cell(of, item_row(of, index)));
    const size_t row = take_row(by_input, json_string_value(input));
    json_decref(input);
    return row;
}

/* An item that is still without a row takes one of its input that names no output. Any that are
 * left then are older forms of those. */
static void match_inputs(const cohort *of, const json_t *by_input, earlier_run *out) {
    bool *is_free = out->is_stranger;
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

/* If the list's rows have moved between shards, both shards' reports would count them. */
static exit_status check_strangers(const cohort *of, const char *path, const earlier_run *earlier) {
    json_t *elsewhere = json_object();
    for (size_t row = 0; row < of->list.rows; row++)
        json_object_set_new(elsewhere, input_cell(of, row), json_true());
    for (size_t index = 0; index < item_count(of); index++)
        json_object_del(elsewhere, input_cell(of, item_row(of, index)));
    const char *moved = NULL;
    for (size_t row = 0; !moved && row < earlier->report.rows; row++) {
        const char *input = earlier_cell(&earlier->report, row, INPUT_COLUMN);
        moved = earlier->is_stranger[row] && json_object_get(elsewhere, input) ? input : NULL;
    }
    json_decref(elsewhere);
    if (!moved)
        return STATUS_DONE;
    return FAIL(STATUS_DATA,
                "%s: it has a row for %s, which now falls to another shard; keep the number of "
                "shards and the order of the inputs, with new ones last, or name a new report",
                path, moved);
}

static exit_status load_report(const char *path, table *report) {
    struct stat facts;
    if (!path || stat(path, &facts) != 0 || facts.st_size == 0)
        return STATUS_DONE;
    TRY(load_table(path, report));
    if (is_report(report))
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
    if (!of->typed->given[OPTION_RESUME])
        return STATUS_DONE;
    TRY(load_report(report, &out->report));
    out->is_stranger = calloc(out->report.rows + 1, sizeof *out->is_stranger);
    const row_index index = {json_object(), json_object(), json_object()};
    bool has_memory = out->is_stranger && index_rows(&out->report, &index);
    if (has_memory) {
        memset(out->is_stranger, true, out->report.rows);
        has_memory = recall_items(context, of, &index, out);
        match_inputs(of, index.by_input, out);
    }
    json_decref(index.by_output);
    json_decref(index.by_fingerprint);
    json_decref(index.by_input);
    return has_memory ? check_strangers(of, report, out) : FAIL_MEMORY();
}

void earlier_run_free(earlier_run *of) {
    table_free(&of->report);
    free(of->items);
    free(of->is_stranger);
}
