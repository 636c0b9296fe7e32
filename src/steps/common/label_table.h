/* A label table lists the labels that occur in a volume, with the sums for each. */
#ifndef VH_STEPS_COMMON_LABEL_TABLE_H
#define VH_STEPS_COMMON_LABEL_TABLE_H

#include "engine/step.h"

/* Its arrays are in host scratch memory. */
typedef struct vh_label_table {
    vh_label_query query;
    vh_label_sums *label_sums;
} vh_label_table;

/* Lists the labels of a volume that has passed vh_job_labels. It does not compute the sums. */
vh_status vh_list_labels(const vh_job *job, const vh_volume *labels, vh_label_table *table);
/* Computes the sums of the listed labels. `values` may be NULL. */
vh_status vh_sum_labels(const vh_job *job, const vh_volume *values, vh_label_table *table);

/* Returns the sums of all labels together. */
vh_label_sums vh_total_of_labels(const vh_label_table *table);

#endif
