/* Puts measurements whose columns may differ into one CSV table, which has the columns of all. */
#ifndef VH_TOOLS_TABLE_LAYOUT_H
#define VH_TOOLS_TABLE_LAYOUT_H

#include "measurements.h"

#include <stdio.h>

/* It starts as all zeros, and must always be freed. */
typedef struct table_layout {
    char **names;
    size_t count;
    char *first_step;
    bool has_steps; /* The rows are of several steps, so a first column tells them apart. */
    bool has_non_ascii;
} table_layout;

/* Adds the columns that are new. Returns false when out of memory. */
bool layout_add(table_layout *layout, const measurements *rows);
/* Notes other text that the file will hold. */
void layout_add_text(table_layout *layout, const char *text);
void layout_free(table_layout *layout);

/* Tells whether a column has that name, in any letter case. */
bool layout_has(const table_layout *layout, const char *name);

/* `lead` is CSV for the cells that start each line, or "". */
void put_header(FILE *file, const table_layout *layout, const char *lead);
/* Returns false when out of memory. */
bool put_rows(FILE *file, const table_layout *layout, const char *lead, const measurements *rows);

#endif
