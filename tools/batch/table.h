/* Reads CSV as spreadsheets save it. It touches no file and prints nothing. */
#ifndef VH_TOOLS_BATCH_TABLE_H
#define VH_TOOLS_BATCH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define INPUT_COLUMN "input"

typedef struct table_line {
    size_t first_cell;
    size_t cells;  /* up to the last that is not empty */
    size_t number; /* in the file, from 1 */
} table_line;

/* A header that names INPUT_COLUMN, and the rows under it that are not empty. */
typedef struct table {
    size_t rows, columns;
    char separator;
    size_t input;      /* the number of the input column */
    table_line *lines; /* the header's, then the rows' */
    const char **cells;
    char *strings;
    char error[320];
} table;

/* The caller always frees `*out`. After a failure, it has only an `error`. */
bool table_parse(const char *bytes, size_t size, table *out);
/* Makes a table that has only the input column. The names are not copied. */
bool table_of_inputs(const char *const *names, size_t count, table *out);
void table_free(table *csv);

/* These return "" for a column without a name, and for a cell beyond the end of its row. */
const char *table_name(const table *csv, size_t column);
const char *table_cell(const table *csv, size_t row, size_t column);
/* The text is not copied. Returns false when out of memory. */
bool table_set(table *csv, size_t row, size_t column, const char *text);
/* Returns the column of that name in any letter case, or `columns` if there is none. */
size_t table_find(const table *csv, const char *name, size_t length);

static inline size_t table_column(const table *csv, const char *name) {
    return table_find(csv, name, strlen(name));
}

static inline bool table_has(const table *csv, const char *name) {
    return table_column(csv, name) < csv->columns;
}

static inline const table_line *table_row(const table *csv, size_t row) {
    return &csv->lines[row + 1];
}

#endif
