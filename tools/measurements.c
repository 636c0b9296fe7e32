/* The bytes are strings, each with its zero byte. A step has its name, its kinds, the number of its
 * rows, and then its cells. */
#include "measurements.h"

#include "console.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum { HEAD_STRINGS = 3 };

static void put_string(FILE *file, const char *text) {
    fwrite(text, 1, strlen(text) + 1, file);
}

static void put_step_name(FILE *file, const measurements *all, const char *step) {
    size_t number = 1;
    for (size_t index = 0; index < all->step_count; index++)
        number += vh_starts_with(all->steps[index].step, step);
    fputs(step, file);
    if (number > 1)
        fprintf(file, "_%zu", number);
    fputc('\0', file);
}

static void put_table(FILE *file, const vh_table *table) {
    const vh_column_info *info;
    for (size_t column = 0; (info = vh_table_column_at(table, column)); column++)
        if (!info->secondary)
            fputc(info->text ? 't' : 'n', file);
    fprintf(file, "%c%zu%c", '\0', vh_table_row_count(table), '\0');
    for (size_t line = 0; line <= vh_table_row_count(table); line++) {
        for (size_t column = 0; (info = vh_table_column_at(table, column)); column++) {
            char digits[NUMBER_SIZE];
            if (!info->secondary)
                put_string(file,
                           line == 0 ? info->name : format_cell(table, line - 1, column, digits));
        }
    }
}

bool measurements_add(measurements *all, const char *step, const vh_table *table) {
    char *bytes = NULL;
    size_t size;
    FILE *file = open_memstream(&bytes, &size);
    if (!file)
        return false;
    if (all->bytes)
        fwrite(all->bytes, 1, all->size, file);
    put_step_name(file, all, step);
    put_table(file, table);
    const bool failed = ferror(file);
    if (fclose(file) != 0 || failed || !bytes) {
        free(bytes);
        return false;
    }
    measurements_free(all);
    all->bytes = bytes;
    all->size = size;
    return measurements_parse(all);
}

bool measurements_parse(measurements *all) {
    size_t count = 0;
    for (size_t at = 0; at < all->size; at++)
        count += all->bytes[at] == '\0';
    all->cells = calloc(count + 1, sizeof *all->cells);
    if (!all->cells)
        return false;
    const char *text = all->bytes;
    for (size_t index = 0; index < count; index++, text += strlen(text) + 1)
        all->cells[index] = text;
    for (const char **next = all->cells; count > HEAD_STRINGS;) {
        const step_rows rows = {.step = next[0],
                                .kinds = next[1],
                                .columns = strlen(next[1]),
                                .rows = strtoull(next[2], NULL, 10),
                                .cells = next + HEAD_STRINGS};
        if (rows.columns == 0 || rows.rows >= (count - HEAD_STRINGS) / rows.columns)
            return false;
        step_rows *steps = reallocarray(all->steps, all->step_count + 1, sizeof *steps);
        if (!steps)
            return false;
        all->steps = steps;
        steps[all->step_count++] = rows;
        const size_t used = HEAD_STRINGS + (1 + rows.rows) * rows.columns;
        next += used;
        count -= used;
    }
    return count == 0;
}

void measurements_free(measurements *all) {
    free(all->steps);
    free(all->bytes);
    free(all->cells);
    *all = (measurements){0};
}

size_t find_column(const step_rows *rows, const char *name) {
    size_t column = 0;
    while (column < rows->columns && strcmp(rows->cells[column], name) != 0)
        column++;
    return column;
}

const char *cell_text(const step_rows *rows, size_t row, size_t column) {
    return column < rows->columns ? rows->cells[(1 + row) * rows->columns + column] : "";
}

double cell_number(const step_rows *rows, size_t row, size_t column) {
    const char *text = cell_text(rows, row, column);
    return text[0] ? strtod(text, NULL) : NAN;
}
