/* This defines the table that `compare` fills. */
#ifndef VH_STEPS_MEASURE_COMPARISON_H
#define VH_STEPS_MEASURE_COMPARISON_H

#include "core/table.h"
#include "voxhalo/measure.h"

/* Each volume has a row for the whole image, whose label is 0, and then one for each label. */
typedef struct vh_comparison_row {
    int64_t volume_index;
    vh_difference difference;
    vh_overlap overlap;
} vh_comparison_row;

/* These are the table's feature bits. */
enum { VH_COMPARED_AS_LABELS = 1, VH_COMPARED_VOLUMES = 2, VH_COMPARED_WITH_TOLERANCE = 4 };

extern const vh_table_layout vh_comparison_layout;

/* Adds a row with no figures to a table that has room for it. */
vh_comparison_row *vh_add_comparison_row(vh_table *table, int64_t volume);

#endif
