/* The worker threads, each of which runs one item after another and records its outcome. */
#ifndef VH_TOOLS_BATCH_WORKERS_H
#define VH_TOOLS_BATCH_WORKERS_H

#include "../gallery/gallery.h"
#include "cohort_table.h"
#include "progress.h"
#include "report.h"

/* Returns when all items have ended, a signal has arrived, or an outcome cannot be recorded. */
exit_status run_workers(const previous_run *previous, batch_report *csv, cohort_table *rows,
                        gallery *page, progress *done);

#endif
