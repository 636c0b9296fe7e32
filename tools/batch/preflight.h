/* Checks every item of every shard before anything is written. */
#ifndef VH_TOOLS_BATCH_PREFLIGHT_H
#define VH_TOOLS_BATCH_PREFLIGHT_H

#include "cohort.h"

/* Refuses a mistake that all items share, and paths that conflict. It sets batch->step_figures. */
exit_status preflight(vh_context *context, cohort *batch);

#endif
