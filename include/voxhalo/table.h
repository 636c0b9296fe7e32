/* Tables with named columns, as the steps that measure an image give them. */
#ifndef VOXHALO_TABLE_H
#define VOXHALO_TABLE_H

#include "voxhalo/context.h"

VH_BEGIN_C

typedef struct vh_table vh_table;

typedef struct vh_column_info {
    const char *name;
    bool exact;     /* it holds counts, indices or voxel values, so all its digits matter */
    bool secondary; /* the command leaves it out of CSV, and gives it only in JSON */
    bool integer;   /* it holds whole numbers in every table, as a count or an index does */
    bool text;      /* it holds text, such as a label's name, and no numbers */
} vh_column_info;

/* Columns count from 0. The result is NULL past the last one. */
VH_API const vh_column_info *vh_table_column_at(const vh_table *table, size_t column);
VH_API size_t vh_table_row_count(const vh_table *table);
/* The result is NaN for an undefined figure, for text, and for a row or column that does not exist.
 */
VH_API double vh_table_value(const vh_table *table, size_t row, size_t column);
/* The result is UTF-8 that lasts as long as the table. It is "" wherever there is no text. */
VH_API const char *vh_table_text(const vh_table *table, size_t row, size_t column);

VH_END_C
#endif
