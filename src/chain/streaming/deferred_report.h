/* A streamed stage's report and notes, summed over its slabs and kept until the run reaches it. */
#ifndef VH_CHAIN_STREAMING_DEFERRED_REPORT_H
#define VH_CHAIN_STREAMING_DEFERRED_REPORT_H

#include "core/context.h"

/* Initialise it with {0}. */
typedef struct vh_deferred_report {
    vh_report report;
    const char *names[VH_MAX_RESULTS];
    double counts[VH_MAX_RESULTS];
    struct vh_kept_note *notes;
    bool lacks_memory;
} vh_deferred_report;

/* This is a vh_note_fn that keeps each distinct text once. */
void vh_deferred_add_note(void *deferred, const char *note);
/* Adds one slab's times, and its results, which must be counts. */
void vh_deferred_add(vh_deferred_report *deferred, const vh_report *report);
/* Adds the context's report of reading those voxels, and their count of `nan_voxels`. */
vh_status vh_deferred_add_reading(vh_context *context, vh_deferred_report *deferred,
                                  const vh_image *voxels);

void vh_deferred_emit_notes(vh_context *context, const vh_deferred_report *deferred);
/* Gives the notes, and makes the sums the context's report. */
vh_status vh_deferred_emit(vh_context *context, const vh_deferred_report *deferred);

void vh_deferred_clear(vh_deferred_report *deferred);

#endif
