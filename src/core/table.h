/* A table is stored as an array of structs. Its columns are fields of those structs. */
#ifndef VH_CORE_TABLE_H
#define VH_CORE_TABLE_H

#include "core/label_names.h"
#include "voxhalo/table.h"

typedef struct vh_column {
    vh_column_info info;
    size_t
        offset; /* of an int64_t if info.integer, of a string if info.text, or else of a double */
    unsigned needs; /* feature bits that the table needs to have this column */
} vh_column;

/* clang-format off */
#define VH_COLUMN(row, field, features, ...) \
    {{__VA_ARGS__, .integer = _Generic(((row *)0)->field, int64_t: true, default: false), \
      .text = _Generic(((row *)0)->field, const char *: true, default: false)}, \
     offsetof(row, field), (features)}
/* clang-format on */

typedef struct vh_table_layout {
    size_t row_bytes;
    const vh_column *columns;
    size_t column_count;
} vh_table_layout;

enum { VH_MAX_COLUMNS = 48, VH_COLUMN_NAME_BYTES = 32 };

struct vh_table {
    const vh_table_layout *layout;
    unsigned features; /* bits whose meaning the layout gives */
    vh_column columns[VH_MAX_COLUMNS];
    char column_names[VH_MAX_COLUMNS][VH_COLUMN_NAME_BYTES];
    size_t column_count;
    vh_label_names *label_names[2]; /* references that keep the rows' text alive */
    void *rows;
    size_t row_count;
};

/* Gives the context's report an empty table, which lasts until the next report begins. */
vh_status vh_report_begin_table(vh_context *context, const vh_table_layout *layout);
/* Gives a table the columns of its layout that need no other features than these. */
void vh_table_choose_columns(vh_table *table, unsigned features);
/* Adds a column, with a copy of its name. */
void vh_table_add_column(vh_table *table, vh_column column);
/* Makes room for `count` more rows in the report's table. The rows may move. */
vh_status vh_report_reserve_rows(vh_context *context, size_t count);
/* Takes the table out of the report. The caller frees it. */
vh_table *vh_report_take_table(vh_context *context);

void vh_table_free(vh_table *table);

#endif
