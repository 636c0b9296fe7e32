#include "core/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

vh_status vh_report_begin_table(vh_context *context, const vh_table_layout *layout) {
    vh_table_free(vh_report_take_table(context));
    context->report.table = context->table = malloc(sizeof *context->table);
    if (!context->table)
        return vh_fail_memory(context);
    *context->table = (vh_table){.layout = layout};
    return VH_OK;
}

void vh_table_add_column(vh_table *table, vh_column column) {
    char *name = table->column_names[table->column_count];
    snprintf(name, VH_COLUMN_NAME_BYTES, "%s", column.info.name);
    column.info.name = name;
    table->columns[table->column_count++] = column;
}

void vh_table_choose_columns(vh_table *table, unsigned features) {
    table->features = features;
    table->column_count = 0;
    for (size_t index = 0; index < table->layout->column_count; index++)
        if (!(table->layout->columns[index].needs & ~features))
            vh_table_add_column(table, table->layout->columns[index]);
}

vh_status vh_report_reserve_rows(vh_context *context, size_t count) {
    vh_table *table = context->table;
    void *rows = reallocarray(table->rows, table->row_count + count + 1, table->layout->row_bytes);
    if (!rows)
        return vh_fail_memory(context);
    table->rows = rows;
    return VH_OK;
}

vh_table *vh_report_take_table(vh_context *context) {
    vh_table *table = context->table;
    context->report.table = context->table = NULL;
    return table;
}

void vh_table_free(vh_table *table) {
    if (!table)
        return;
    vh_label_names_free(table->label_names[0]);
    vh_label_names_free(table->label_names[1]);
    free(table->rows);
    free(table);
}

const vh_column_info *vh_table_column_at(const vh_table *table, size_t column) {
    return column < table->column_count ? &table->columns[column].info : NULL;
}

size_t vh_table_row_count(const vh_table *table) {
    return table->row_count;
}

static const void *find_cell(const vh_table *table, size_t row, size_t column, bool as_text) {
    if (row >= table->row_count || column >= table->column_count ||
        table->columns[column].info.text != as_text)
        return NULL;
    return (const char *)table->rows + row * table->layout->row_bytes +
           table->columns[column].offset;
}

double vh_table_value(const vh_table *table, size_t row, size_t column) {
    const void *cell = find_cell(table, row, column, false);
    if (!cell)
        return NAN;
    return table->columns[column].info.integer ? (double)*(const int64_t *)cell
                                               : *(const double *)cell;
}

const char *vh_table_text(const vh_table *table, size_t row, size_t column) {
    const char *const *cell = find_cell(table, row, column, true);
    return cell ? *cell : "";
}
