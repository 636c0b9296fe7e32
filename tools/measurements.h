/* The rows that the table steps of one run gave, with each cell as text. */
#ifndef VH_TOOLS_MEASUREMENTS_H
#define VH_TOOLS_MEASUREMENTS_H

#include "voxhalo/voxhalo.h"

typedef struct step_rows {
    const char *step; /* like "stats"; the second step of that name is "stats_2" */
    size_t columns, rows;
    const char *kinds;  /* for each column, 't' if it holds text and 'n' if it holds numbers */
    const char **cells; /* the names of the columns, and then row after row */
} step_rows;

/* It starts as all zeros, and must always be freed. */
typedef struct measurements {
    step_rows *steps;
    size_t step_count;
    char *bytes; /* all the text, in a form that can be stored */
    size_t size;
    const char **cells;
} measurements;

/* Adds a step's table without its secondary columns. Returns false when out of memory. */
bool measurements_add(measurements *all, const char *step, const vh_table *table);
/* Finds the steps in `bytes`. Returns false when out of memory, or if the bytes are malformed. */
bool measurements_parse(measurements *all);
void measurements_free(measurements *all);

/* Returns the column of that name, or `columns` if there is none. */
size_t find_column(const step_rows *rows, const char *name);
/* These return "" and NaN for an undefined figure, and for a column that does not exist. */
const char *cell_text(const step_rows *rows, size_t row, size_t column);
double cell_number(const step_rows *rows, size_t row, size_t column);

#endif
