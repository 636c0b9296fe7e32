#include "matching.h"

#include "../cells.h"
#include "../json.h"
#include "../signals.h"
#include "report.h"
#include "util/paths.h"

#include <stdlib.h>
#include <string.h>

/* Each index is a JSON object that maps a key to an array of numbers. A row that has an output is
 * indexed only by that, because one input may have several outputs. */
typedef struct matcher {
    vh_context *context;
    const cohort *batch;
    previous_run *previous;
    json_t *rows_by_output, *rows_by_input, *items_by_input;
    json_t *rows_by_suffix; /* of an absolute output, from each of its slashes */
} matcher;

/* Creates the array if it is missing. Returns NULL when out of memory. */
static json_t *look_up(json_t *index, const char *text) {
    json_t *valid = text_json(text);
    const char *key = json_string_value(valid);
    if (!json_object_get(index, key))
        json_object_set_new(index, key, json_array());
    json_t *numbers = json_object_get(index, key);
    json_decref(valid);
    return numbers;
}

static void add_number(json_t *index, const char *key, size_t number) {
    json_array_append_new(look_up(index, key), json_integer((json_int_t)number));
}

static size_t row_at(const json_t *rows, size_t place) {
    return (size_t)json_integer_value(json_array_get(rows, place));
}

static size_t take_row(previous_run *previous, json_t *rows, size_t place) {
    const size_t row = row_at(rows, place);
    json_array_remove(rows, place);
    previous->is_unmatched[row] = false;
    return row;
}

/* Tells whether a row has a cell that comes neither from voxhalo nor from the item's list row. */
static bool has_user_cells(const previous_run *previous, size_t row, const item *one) {
    const table *report = &previous->report, *list = &one->batch->list;
    for (size_t column = 0; column < report->columns; column++) {
        const char *name = unescaped(table_name(report, column));
        const char *cell = unescaped(table_cell(report, row, column));
        if (cell[0] && !is_own_column(name) &&
            strcmp(cell, table_cell(list, one->row, table_column(list, name))) != 0)
            return true;
    }
    return false;
}

/* Where two cells differ, both are kept, because either may be the one that the user edited. */
static bool merge_user_cells(previous_run *previous, size_t from, size_t to) {
    table *report = &previous->report;
    for (size_t column = 0; column < report->columns; column++) {
        const char *older = table_cell(report, from, column),
                   *newer = table_cell(report, to, column);
        if (is_own_column(unescaped(table_name(report, column))) || !older[0] ||
            (newer[0] && is_same_cell(unescaped(older), unescaped(newer))))
            continue;
        json_t *both = newer[0] ? json_pack("s++", older, NOTE_SEPARATOR, newer) : NULL;
        if ((newer[0] && json_array_append_new(previous->merged_cells, both) != 0) ||
            !table_set(report, to, column, both ? json_string_value(both) : older))
            return false;
    }
    return true;
}

static bool has_stamps(const previous_run *previous, size_t row) {
    return previous_cell(previous, row, "output_stamp")[0];
}

/* Tells whether a row has the item's input, as far as that can be seen without a run. One half of
 * a pair is not enough, because many scans have the same header. */
static bool has_input(const previous_run *previous, size_t row, item *one) {
    const char *cell = previous_cell(previous, row, INPUT_COLUMN);
    json_t *own = text_json(input_cell(one->batch, one->row));
    const bool is_spelt_alike = json_is_string(own) && strcmp(json_string_value(own), cell) == 0;
    json_decref(own);
    if (is_spelt_alike)
        return true;
    char here[PATH_MAX], there[PATH_MAX], other[PATH_MAX];
    vh_resolve_path(one->input, here);
    vh_resolve_path(cell, there);
    return strcmp(here, there) == 0 ||
           is_of_input(previous_cell(previous, row, "fingerprint"), one) ||
           (has_content(here) && has_content(there) && !other_half(here, other) &&
            same_content(here, there));
}

/* Such rows are left when a batch is killed after it has found two inputs to be the same. */
static bool have_same_result(const previous_run *previous, size_t first, size_t second) {
    return has_stamps(previous, first) &&
           strcmp(previous_cell(previous, first, "voxels"), "0") != 0 &&
           strcmp(previous_cell(previous, first, "output_stamp"),
                  previous_cell(previous, second, "output_stamp")) == 0;
}

/* Of the rows that have the item's output, the last one with its input counts. Rows of other inputs
 * stay, unless they only say that a misspelt input failed. */
static void take_rows_of_output(previous_run *previous, const json_t *rows, item *one,
                                item_history *past) {
    size_t rival = NO_ROW;
    for (size_t place = json_array_size(rows); place-- > 0;) {
        const size_t row = row_at(rows, place);
        if (!previous->is_unmatched[row])
            continue;
        if (has_input(previous, row, one) || have_same_result(previous, past->row, row)) {
            previous->is_unmatched[row] = false;
            if (past->row == NO_ROW)
                past->row = row;
            else if (!merge_user_cells(previous, row, past->row))
                one->status = VH_ERROR_MEMORY;
        } else if (has_stamps(previous, row)) {
            rival = rival == NO_ROW ? row : rival;
        } else {
            previous->is_unmatched[row] = path_exists(previous_cell(previous, row, INPUT_COLUMN)) ||
                                          has_user_cells(previous, row, one);
        }
    }
    if (rival != NO_ROW && !has_stamps(previous, past->row)) {
        past->rival = rival;
        previous->is_unmatched[rival] = false;
    }
}

/* The first pass matches by output, or by fingerprint if the input leaves a choice. It ignores a
 * pending row then, because a later row may have replaced that. */
static void match_item(const matcher *all, item *one, item_history *past) {
    char path[PATH_MAX], now[FINGERPRINT_SIZE], format_1[FINGERPRINT_SIZE];
    if (one->output[0]) {
        vh_resolve_path(one->output, path);
        take_rows_of_output(all->previous, look_up(all->rows_by_output, path), one, past);
        return;
    }
    const char *input = input_cell(all->batch, one->row);
    json_t *rows = look_up(all->rows_by_input, input);
    if (json_array_size(rows) * json_array_size(look_up(all->items_by_input, input)) <= 1 ||
        one->status != VH_OK || !item_plan(one, all->context) || !take_fingerprint(one, now))
        return;
    take_format_1_fingerprint(one, format_1);
    for (size_t place = json_array_size(rows); past->row == NO_ROW && place-- > 0;) {
        const char *stored = previous_cell(all->previous, row_at(rows, place), "fingerprint");
        if (strcmp(stored, is_format_1(stored) ? format_1 : now) == 0 &&
            strcmp(previous_cell(all->previous, row_at(rows, place), "status"), "pending") != 0)
            past->row = take_row(all->previous, rows, place);
    }
}

static int stop_at_file(void *user, const char *path) {
    return -1;
}

/* The second pass finds outputs that were moved together with the current folder. */
static void match_moved_item(const matcher *all, item *one, item_history *past) {
    char folder[PATH_MAX], output[PATH_MAX];
    vh_resolve_path(".", folder);
    vh_resolve_path(one->output, output);
    const size_t length = strlen(folder);
    if (vh_is_under(output, folder) && vh_visit_output_files(output, stop_at_file, NULL) < 0)
        take_rows_of_output(all->previous, look_up(all->rows_by_suffix, output + length), one,
                            past);
}

/* Runs one pass over the items that have no row yet. */
static exit_status match_each(const matcher *all,
                              void (*match)(const matcher *all, item *one, item_history *past)) {
    for (size_t index = 0; index < all->batch->items && !interrupted(); index++) {
        if (row_of_files(&all->previous->items[index]) != NO_ROW)
            continue;
        item one;
        item_fill(all->batch, item_row(all->batch, index), &one);
        match(all, &one, &all->previous->items[index]);
        item_free(&one);
        if (one.status == VH_ERROR_MEMORY)
            return FAIL_MEMORY();
    }
    return STATUS_DONE;
}

/* Tells whether a row agrees with a row of the list in every column that a field uses. */
static bool has_same_fields(const previous_run *previous, size_t row, size_t list_row) {
    const table *list = &previous->batch->list;
    for (size_t column = 0; column < list->columns; column++) {
        const char *name = table_name(list, column);
        if (template_uses(&previous->batch->line, name) &&
            !is_same_cell(table_cell(list, list_row, column), previous_cell(previous, row, name)))
            return false;
    }
    return true;
}

/* The last pass matches by input alone. Rows without an output that remain after it are older
 * versions of some item's row. */
static exit_status match_by_input(const matcher *all) {
    const cohort *batch = all->batch;
    previous_run *previous = all->previous;
    for (size_t index = batch->items; index-- > 0;) {
        json_t *rows = look_up(all->rows_by_input, input_cell(batch, item_row(batch, index)));
        if (previous->items[index].row == NO_ROW && json_array_size(rows) > 0)
            previous->items[index].row = take_row(previous, rows, json_array_size(rows) - 1);
    }
    for (size_t index = 0; index < batch->items; index++) {
        const size_t list_row = item_row(batch, index), own = previous->items[index].row;
        const char *input = input_cell(batch, list_row);
        const json_t *rows = look_up(all->rows_by_input, input);
        const bool is_alone = json_array_size(look_up(all->items_by_input, input)) == 1;
        for (size_t place = json_array_size(rows); place-- > 0;) {
            const size_t row = row_at(rows, place);
            previous->is_unmatched[row] = false;
            if (own != NO_ROW && (is_alone || has_same_fields(previous, row, list_row)) &&
                !merge_user_cells(previous, row, own))
                return FAIL_MEMORY();
        }
    }
    return check_json();
}

/* If an input has moved to another shard, the reports of both shards would count it. */
static exit_status check_shard(const matcher *all) {
    json_t *listed = json_object();
    for (size_t row = 0; row < all->batch->list.rows; row++)
        json_object_set_new(listed, input_cell(all->batch, row), json_true());
    const char *moved = NULL;
    for (size_t row = 0; !moved && row < all->previous->report.rows; row++) {
        const char *input = previous_cell(all->previous, row, INPUT_COLUMN);
        if (all->previous->is_unmatched[row] && json_object_get(listed, input) &&
            !json_object_get(all->items_by_input, input))
            moved = input;
    }
    json_decref(listed);
    if (!moved)
        return STATUS_DONE;
    return FAIL(STATUS_DATA,
                "%s: it has a row for %s, which now falls to another shard; keep the number of "
                "shards and the order of the inputs, with new ones last, or name a new report",
                all->batch->report, moved);
}

static exit_status match_all(const matcher *all) {
    const previous_run *previous = all->previous;
    for (size_t row = 0; row < previous->report.rows; row++) {
        previous->is_unmatched[row] = true;
        const char *output = previous_cell(previous, row, "output");
        char path[PATH_MAX];
        vh_resolve_path(output, path);
        if (output[0])
            add_number(all->rows_by_output, path, row);
        else
            add_number(all->rows_by_input, previous_cell(previous, row, INPUT_COLUMN), row);
    }
    for (size_t index = 0; index < all->batch->items; index++)
        add_number(all->items_by_input, input_cell(all->batch, item_row(all->batch, index)), index);
    TRY(match_each(all, match_item));
    for (size_t row = 0; row < previous->report.rows; row++) {
        const char *output = previous_cell(previous, row, "output");
        if (previous->is_unmatched[row] && output[0] == '/')
            for (const char *slash = output; slash; slash = strchr(slash + 1, '/'))
                add_number(all->rows_by_suffix, slash, row);
    }
    if (json_object_size(all->rows_by_suffix) > 0)
        TRY(match_each(all, match_moved_item));
    TRY(match_by_input(all));
    return all->batch->resumes ? check_shard(all) : STATUS_DONE;
}

exit_status match_rows(vh_context *context, previous_run *previous) {
    const matcher all = {context,       previous->batch, previous,     json_object(),
                         json_object(), json_object(),   json_object()};
    previous->is_unmatched = calloc(previous->report.rows, sizeof *previous->is_unmatched);
    previous->merged_cells = json_array();
    const exit_status status = previous->is_unmatched ? match_all(&all) : FAIL_MEMORY();
    json_decref(all.rows_by_suffix);
    json_decref(all.rows_by_output);
    json_decref(all.rows_by_input);
    json_decref(all.items_by_input);
    return status;
}
