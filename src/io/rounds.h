/* Parallel work that is done in rounds, to bound memory or open files. */
#ifndef VH_IO_ROUNDS_H
#define VH_IO_ROUNDS_H

#include "core/parallel.h"

/* Runs vh_parallel, but reports only `done`, so that progress does not restart in each round. */
static inline vh_status vh_parallel_round(vh_context *context, double done, int64_t tasks,
                                          vh_task_fn run, void *shared) {
    VH_TRY(vh_progress(context, done));
    const vh_progress_fn progress = context->progress;
    context->progress = NULL;
    const vh_status status = vh_parallel(context, tasks, run, shared);
    context->progress = progress;
    return status;
}

#endif
