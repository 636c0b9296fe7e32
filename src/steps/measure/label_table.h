/* The labels that occur in a volume, each with its tally. */
#ifndef VH_STEPS_MEASURE_LABEL_TABLE_H
#define VH_STEPS_MEASURE_LABEL_TABLE_H

#include "engine/step.h"

/* Its arrays are host scratch. */
typedef struct vh_label_table {
    vh_label_query query;
    vh_label_sums *label_sums;
} vh_label_table;

/* Lists the names in labels that have passed vh_job_labels, and leaves the tallies undefined. */
vh_status vh_list_labels(const vh_job *job, const vh_volume *labels, vh_label_table *table);
/* Fills in the tallies. `values` may be NULL. */
vh_status vh_sum_labels(const vh_job *job, const vh_volume *values, vh_label_table *table);

/* All labels as one. */
vh_label_sums vh_total_of_labels(const vh_label_table *table);

#endif
