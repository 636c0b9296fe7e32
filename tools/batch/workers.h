/* The threads that take the items, each the next that is left. */
#ifndef VH_TOOLS_BATCH_WORKERS_H
#define VH_TOOLS_BATCH_WORKERS_H

#include "report.h"
#include "scoreboard.h"

/* Returns when all items have ended, a signal has come, or an outcome could not be recorded. */
exit_status work_through(const cohort *of, const earlier_run *earlier, report *to,
                         scoreboard *counts);

#endif
