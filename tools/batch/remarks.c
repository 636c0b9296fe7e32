#include "remarks.h"

#include "../json.h"
#include "cells.h"
#include "fields.h"
#include "rows.h"

#include <string.h>

static bool is_users(const table *report, size_t column) {
    return !is_own_column(unguarded(table_name(report, column)));
}

bool has_remarks(const cohort *of, size_t list_row, const table *report, size_t row) {
    for (size_t column = 0; column < report->columns; column++) {
        const char *name = unguarded(table_name(report, column));
        const char *cell = unguarded(table_cell(report, row, column));
        const size_t listed = table_find(&of->list, name, strlen(name));
        if (cell[0] && is_users(report, column) &&
            strcmp(cell, table_cell(&of->list, list_row, listed)) != 0)
            return true;
    }
    return false;
}

bool has_same_fields(const cohort *of, size_t list_row, const table *report, size_t row) {
    for (size_t column = 0; column < of->list.columns; column++)
        if (is_used_as_field(of, column) &&
            !is_same_cell(table_cell(&of->list, list_row, column),
                          earlier_cell(report, row, table_name(&of->list, column))))
            return false;
    return true;
}

/* Either may be the one that was edited. NULL when out of memory. */
static const char *merged_cell(earlier_run *earlier, const char *older, const char *newer) {
    if (!older[0] || (newer[0] && is_same_cell(unguarded(older), unguarded(newer))))
        return newer;
    if (!newer[0])
        return older;
    if (!earlier->texts)
        earlier->texts = json_array();
    json_t *both = json_pack("s++", older, NOTE_SEPARATOR, newer);
    return json_array_append_new(earlier->texts, both) == 0 ? json_string_value(both) : NULL;
}

bool merge_remarks(earlier_run *earlier, size_t from, size_t to) {
    table *report = &earlier->report;
    for (size_t column = 0; column < report->columns; column++) {
        if (!is_users(report, column))
            continue;
        const char *newer = table_cell(report, to, column);
        const char *cell = merged_cell(earlier, table_cell(report, from, column), newer);
        if (!cell || (cell != newer && !table_set(report, to, column, cell)))
            return false;
    }
    return true;
}
