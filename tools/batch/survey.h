/* Looks at every item of every shard before anything is written. */
#ifndef VH_TOOLS_BATCH_SURVEY_H
#define VH_TOOLS_BATCH_SURVEY_H

#include "cohort.h"

/* Refuses a mistake that all items share, and files that would replace each other. */
exit_status survey(vh_context *context, const cohort *of);

#endif
