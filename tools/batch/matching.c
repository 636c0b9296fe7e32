#include "matching.h"

#include "../json.h"
#include "../signals.h"
#include "checksum.h"
#include "format_1.h"
#include "paths.h"
#include "remarks.h"
#include "stamps.h"

#include <string.h>

/* Each is an object from a key to the array of the numbers that have it. A row with an output is
 * found by that, since an input may have several. */
typedef struct matcher {
    const cohort *cohort;
    earlier_run *earlier;
    json_t *rows_by_output, *rows_by_input, *items_by_input;
    json_t *rows_by_ending; /* of an absolute output, from any of its slashes */
} matcher;

/* It is made if need be, and NULL when out of memory. */
static json_t *numbers_of(json_t *index, const char *text) {
    json_t *valid = text_json(text);
    const char *key = json_string_value(valid);
    if (!json_object_get(index, key))
        json_object_set_new(index, key, json_array());
    json_t *numbers = json_object_get(index, key);
    json_decref(valid);
    return numbers;
}

static json_t *rows_of_output(const matcher *all, const char *path) {
    char resolved[PATH_MAX];
    resolve_path(path, resolved);
    return numbers_of(all->rows_by_output, resolved);
}

static json_t *of_input(const matcher *all, json_t *index, size_t at) {
    return numbers_of(index, input_cell(all->cohort, item_row(all->cohort, at)));
}

static void index_all(const matcher *all) {
    const table *report = &all->earlier->report;
    for (size_t row = 0; row < report->rows; row++) {
        const char *output = earlier_cell(report, row, "output");
        json_array_append_new(
            output[0] ? rows_of_output(all, output)
                      : numbers_of(all->rows_by_input, earlier_cell(report, row, INPUT_COLUMN)),
            json_integer((json_int_t)row));
    }
    for (size_t at = 0; at < item_count(all->cohort); at++)
        json_array_append_new(of_input(all, all->items_by_input, at), json_integer((json_int_t)at));
}

static size_t row_at(const json_t *rows, size_t place) {
    return (size_t)json_integer_value(json_array_get(rows, place));
}

static size_t take_row(const matcher *all, json_t *rows, size_t place) {
    const size_t row = row_at(rows, place);
    json_array_remove(rows, place);
    all->earlier->is_stranger[row] = false;
    return row;
}

static size_t take_last_row(const matcher *all, json_t *rows) {
    return json_array_size(rows) > 0 ? take_row(all, rows, json_array_size(rows) - 1) : NO_ROW;
}

static bool has_stamps(const table *report, size_t row) {
    return earlier_cell(report, row, "output_stamp")[0];
}

/* As far as it shows without a run. Many scans have the same header. */
static bool has_input(const table *report, size_t row, item *one) {
    const char *cell = earlier_cell(report, row, INPUT_COLUMN);
    json_t *own = text_json(input_cell(one->cohort, one->row));
    const bool is_spelt_alike = json_is_string(own) && strcmp(json_string_value(own), cell) == 0;
    json_decref(own);
    if (is_spelt_alike)
        return true;
    char here[PATH_MAX], there[PATH_MAX];
    resolve_path(one->input, here);
    resolve_path(cell, there);
    return strcmp(here, there) == 0 || is_of_input(earlier_cell(report, row, "fingerprint"), one) ||
           (regular_size(here) > 0 && regular_size(there) > 0 && !is_half_of_pair(here) &&
            same_content(here, there));
}

/* As after a batch was killed that had found the two inputs to be one. */
static bool have_same_result(const table *report, size_t first, size_t second) {
    return has_stamps(report, first) && strcmp(earlier_cell(report, first, "voxels"), "0") != 0 &&
           strcmp(earlier_cell(report, first, "output_stamp"),
                  earlier_cell(report, second, "output_stamp")) == 0;
}

/* Of the rows with the item's output, the last with its input counts. Those of other inputs stay,
 * but for one that only says that a misspelt input failed. False when out of memory. */
static bool take_rows_of_output(const matcher *all, item *one, const json_t *rows,
                                past_item *past) {
    earlier_run *earlier = all->earlier;
    const table *report = &earlier->report;
    size_t rival = NO_ROW;
    for (size_t place = json_array_size(rows); place-- > 0;) {
        const size_t row = row_at(rows, place);
        if (!earlier->is_stranger[row])
            continue;
        if (has_input(report, row, one) || have_same_result(report, past->row, row)) {
            earlier->is_stranger[row] = false;
            if (past->row == NO_ROW)
                past->row = row;
            else if (!merge_remarks(earlier, row, past->row))
                return false;
        } else if (has_stamps(report, row)) {
            rival = rival == NO_ROW ? row : rival;
        } else {
            earlier->is_stranger[row] = path_exists(earlier_cell(report, row, INPUT_COLUMN)) ||
                                        has_remarks(all->cohort, one->row, report, row);
        }
    }
    if (rival != NO_ROW && !has_stamps(report, past->row)) {
        past->rival = rival;
        earlier->is_stranger[rival] = false;
    }
    return true;
}

/* The rows of the item's input that name no output, and that no item has taken, are older forms. */
static bool merge_older_forms(const matcher *all, size_t at) {
    const json_t *rows = of_input(all, all->rows_by_input, at);
    const bool is_alone = json_array_size(of_input(all, all->items_by_input, at)) == 1;
    const size_t own = all->earlier->items[at].row;
    for (size_t place = json_array_size(rows); place-- > 0;) {
        const size_t row = row_at(rows, place);
        all->earlier->is_stranger[row] = false;
        if (own != NO_ROW &&
            (is_alone ||
             has_same_fields(all->cohort, item_row(all->cohort, at), &all->earlier->report, row)) &&
            !merge_remarks(all->earlier, row, own))
            return false;
    }
    return true;
}

/* A pending row is passed over, since a later one may have taken its place. */
static size_t take_row_of_fingerprint(const matcher *all, item *one, json_t *rows) {
    char now[FINGERPRINT_SIZE], old[FORMAT_1_FINGERPRINT_SIZE];
    if (!take_fingerprint(one, now))
        return NO_ROW;
    take_format_1_fingerprint(one, old);
    const table *report = &all->earlier->report;
    for (size_t place = json_array_size(rows); place-- > 0;) {
        const char *own = earlier_cell(report, row_at(rows, place), "fingerprint");
        if (strcmp(own, is_of_format_1(own) ? old : now) == 0 &&
            strcmp(earlier_cell(report, row_at(rows, place), "status"), "pending") != 0)
            return take_row(all, rows, place);
    }
    return NO_ROW;
}

/* By its output, or by its fingerprint where its input leaves a choice. False when out of memory.
 */
static bool match_item(const matcher *all, vh_context *context, size_t at) {
    item one;
    const bool is_filled = item_fill(all->cohort, item_row(all->cohort, at), &one);
    past_item *past = &all->earlier->items[at];
    json_t *rows = item_output(&one)[0] ? rows_of_output(all, item_output(&one))
                                        : of_input(all, all->rows_by_input, at);
    bool has_memory = true;
    if (item_output(&one)[0]) {
        has_memory = take_rows_of_output(all, &one, rows, past);
    } else if (json_array_size(rows) * json_array_size(of_input(all, all->items_by_input, at)) >
                   1 &&
               is_filled && item_plan(&one, context)) {
        past->row = take_row_of_fingerprint(all, &one, rows);
    }
    item_free(&one);
    return has_memory && one.status != VH_ERROR_MEMORY;
}

static void index_endings(const matcher *all) {
    const table *report = &all->earlier->report;
    for (size_t row = 0; row < report->rows; row++) {
        const char *output = earlier_cell(report, row, "output");
        if (all->earlier->is_stranger[row] && output[0] == '/')
            for (const char *slash = output; slash; slash = strchr(slash + 1, '/'))
                json_array_append_new(numbers_of(all->rows_by_ending, slash),
                                      json_integer((json_int_t)row));
    }
}

/* If the current folder was moved with the outputs in it, their old paths end as the new ones do.
 */
static bool match_moved_item(const matcher *all, size_t at) {
    item one;
    item_fill(all->cohort, item_row(all->cohort, at), &one);
    char folder[PATH_MAX], output[PATH_MAX], first[PATH_MAX];
    resolve_path(".", folder);
    resolve_path(item_output(&one), output);
    const size_t length = strlen(folder);
    const bool has_memory =
        strncmp(output, folder, length) != 0 || output[length] != '/' ||
        !output_file(output, 0, first) ||
        take_rows_of_output(all, &one, numbers_of(all->rows_by_ending, output + length),
                            &all->earlier->items[at]);
    item_free(&one);
    return has_memory && one.status != VH_ERROR_MEMORY;
}

bool match_rows(vh_context *context, const cohort *of, earlier_run *out) {
    const matcher all = {of, out, json_object(), json_object(), json_object(), json_object()};
    memset(out->is_stranger, true, out->report.rows);
    index_all(&all);
    bool has_memory = true;
    for (size_t at = 0; has_memory && at < item_count(of) && !interrupted(); at++)
        has_memory = match_item(&all, context, at);
    index_endings(&all);
    for (size_t at = 0;
         has_memory && json_object_size(all.rows_by_ending) > 0 && at < item_count(of); at++)
        if (row_of_files(&out->items[at]) == NO_ROW)
            has_memory = match_moved_item(&all, at);
    /* An item that is still without a row takes one of its input that names no output. */
    for (size_t at = item_count(of); at-- > 0;)
        if (out->items[at].row == NO_ROW)
            out->items[at].row = take_last_row(&all, of_input(&all, all.rows_by_input, at));
    for (size_t at = 0; has_memory && at < item_count(of); at++)
        has_memory = merge_older_forms(&all, at);
    json_decref(all.rows_by_ending);
    json_decref(all.rows_by_output);
    json_decref(all.rows_by_input);
    json_decref(all.items_by_input);
    return has_memory && check_json() == STATUS_DONE;
}
