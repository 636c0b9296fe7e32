/* Parallel work that is done a batch at a time, to bound memory or open files. */
#ifndef VH_IO_BATCH_H
#define VH_IO_BATCH_H

#include "core/parallel.h"

/* vh_parallel, reporting only `done`, so that progress does not start again with each batch. */
static inline vh_status vh_parallel_batch(vh_context *context, double done, int64_t tasks,
                                          vh_task_fn run, void *shared) {
    VH_TRY(vh_progress(context, done));
    const vh_progress_fn progress = context->progress;
    context->progress = NULL;
    const vh_status status = vh_parallel(context, tasks, run, shared);
    context->progress = progress;
    return status;
}

#endif
