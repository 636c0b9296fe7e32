/* Finds the row of each item in the previous report. */
#ifndef VH_TOOLS_BATCH_MATCHING_H
#define VH_TOOLS_BATCH_MATCHING_H

#include "resume.h"

/* Sets each item's `row` and `rival`, and `is_unmatched`. If an item has several rows, the cells
 * that the user added to them are merged. */
exit_status match_rows(vh_context *context, previous_run *previous);

#endif
