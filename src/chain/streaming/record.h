/* What a task had to say about all its slabs, kept until its turn comes. */
#ifndef VH_CHAIN_STREAMING_RECORD_H
#define VH_CHAIN_STREAMING_RECORD_H

#include "core/context.h"

/* Starts as {0}. */
typedef struct vh_record {
    vh_report report;
    const char *names[VH_MAX_RESULTS];
    double counts[VH_MAX_RESULTS];
    struct vh_kept_note *notes;
    bool lacks_memory;
} vh_record;

/* A vh_note_fn. It keeps each text once. */
void vh_record_note(void *record, const char *note);
/* Adds one slab's times, and its results, which must be counts. */
void vh_record_add(vh_record *record, const vh_report *report);
/* The same for the context's report of reading those voxels, with their count of `nan_voxels`. */
vh_status vh_record_reading(vh_context *context, vh_record *record, const vh_image *voxels);

void vh_record_tell_notes(vh_context *context, const vh_record *record);
/* Gives the notes, and makes the sums the context's report. */
vh_status vh_record_tell(vh_context *context, const vh_record *record);

void vh_record_clear(vh_record *record);

#endif
