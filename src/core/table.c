#include "core/table.h"

#include <math.h>
#include <stdlib.h>

vh_status vh_report_begin_table(vh_context *context, const vh_table_layout *layout) {
    vh_table_free(vh_report_take_table(context));
    context->report.table = context->table = malloc(sizeof *context->table);
    if (!context->table)
        return vh_fail_memory(context);
    *context->table = (vh_table){.layout = layout};
    return VH_OK;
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
    if (table)
        free(table->rows);
    free(table);
}

static const vh_column *find_column(const vh_table *table, size_t index) {
    const vh_table_layout *layout = table->layout;
    for (const vh_column *column = layout->columns; column < layout->columns + layout->column_count;
         column++)
        if (!(column->needs & ~table->features) && index-- == 0)
            return column;
    return NULL;
}

const vh_column_info *vh_table_column_at(const vh_table *table, size_t column) {
    const vh_column *found = find_column(table, column);
    return found ? &found->info : NULL;
}

size_t vh_table_row_count(const vh_table *table) {
    return table->row_count;
}

double vh_table_value(const vh_table *table, size_t row, size_t column) {
    const vh_column *found = find_column(table, column);
    if (!found || row >= table->row_count)
        return NAN;
    const void *field = (const char *)table->rows + row * table->layout->row_bytes + found->offset;
    return found->info.integer ? (double)*(const int64_t *)field : *(const double *)field;
}
