/* The figures of each label over the inputs of a batch. docs/cohort-tables.md defines them. */
#ifndef VH_TOOLS_BATCH_SUMMARY_H
#define VH_TOOLS_BATCH_SUMMARY_H

#include "cohort_table.h"

/* Gives an array with an object for each table step, as --json has it. The caller releases `*out`,
 * even after a failure. */
exit_status summarise(const cohort_table *csv, json_t **out);

#endif
