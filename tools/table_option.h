/* --table for the commands that have one input. A batch has its own, in batch/cohort_table.h. */
#ifndef VH_TOOLS_TABLE_OPTION_H
#define VH_TOOLS_TABLE_OPTION_H

#include "commands.h"
#include "measurements.h"
#include "staged_file.h"

/* All these do nothing without --table. */

/* Refuses a table that cannot be written, or that would replace another of the command's files.
 * `chain` may be NULL. */
exit_status check_table(vh_context *context, const arguments *args, const vh_chain *chain);

/* A table is staged before the command's other outputs appear, and committed after them. */
exit_status stage_table(const arguments *args, const measurements *rows, staged_file *out);
exit_status stage_one_table(const arguments *args, const vh_table *table, staged_file *out);
exit_status commit_table(const arguments *args, staged_file *staged);

#endif
