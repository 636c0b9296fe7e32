/* This shares a mesh's vertices or triangles among the threads. */
#ifndef VH_STEPS_MESH_SPANS_H
#define VH_STEPS_MESH_SPANS_H

#include "core/parallel.h"

/* Spans have this length on any number of threads, so a sum for each has the same bits. */
enum { VH_SPAN = 1 << 12 };

typedef void (*vh_span_fn)(void *shared, int64_t first, int64_t end);

typedef struct vh_spans {
    int64_t count;
    vh_span_fn run;
    void *shared;
} vh_spans;

static inline void vh_run_span(void *shared, int64_t task, int worker) {
    const vh_spans *spans = shared;
    spans->run(spans->shared, task * VH_SPAN, vh_min((task + 1) * VH_SPAN, spans->count));
}

static inline vh_status vh_for_spans(vh_context *context, int64_t count, vh_span_fn run,
                                     void *shared) {
    return vh_parallel(context, vh_divide_up(count, VH_SPAN), vh_run_span,
                       &(vh_spans){count, run, shared});
}

/* Takes the spans in order on this thread, for work whose result depends on that order. */
static inline vh_status vh_for_spans_in_order(vh_context *context, int64_t count, vh_span_fn run,
                                              void *shared) {
    for (int64_t first = 0; first < count; first += VH_SPAN) {
        VH_TRY(vh_progress(context, (double)first / (double)count));
        run(shared, first, vh_min(first + VH_SPAN, count));
    }
    return VH_OK;
}

#endif
