/* Runs the head of a chain on slabs, as they arrive from its input file. */
#ifndef VH_CHAIN_STREAMING_STREAM_H
#define VH_CHAIN_STREAMING_STREAM_H

#include "chain/run.h"
#include "io/read_ahead.h"

/* What a chain does with its input, which decides how much of the file's own it must keep. */
typedef enum vh_input_use {
    VH_INPUT_COMPUTED_FROM, /* only the voxels matter */
    VH_INPUT_PASSED_ON,     /* it is saved or returned, with its metadata and any lost digits */
    VH_INPUT_MEASURED       /* a table or a `cast` is made from its stored values */
} vh_input_use;

typedef struct vh_stream_input {
    const vh_image *grid;
    int64_t slices; /* in a slab */
    double read_ms; /* an estimate */
    bool reads_ahead;
    vh_input_use use;
} vh_stream_input;

typedef struct vh_stream_stage {
    int64_t halo;        /* in slices */
    int64_t most_slices; /* that it works on at once, with any halo */
    double slice_ms;     /* an estimate, on all threads */
} vh_stream_stage;

typedef struct vh_stream_plan {
    size_t length;
    bool saves_memory; /* enough to be worth the copying, even if nothing overlaps */
    double cpu_ns;
    vh_stream_stage stages[VH_MAX_STREAMED];
} vh_stream_plan;

/* Finds the stages that can be run on slabs in run->memory, as far as that pays. */
void vh_plan_stream(const vh_run *run, const vh_stream_input *input, vh_stream_plan *plan);

/* Takes every slab through those stages, and gives the run their reports and, if it needs that,
 * its input. `reading` gets the time and notes of reading, and the count of NaN voxels.
 * It returns VH_RETRY_WHOLE if a slab changes the image's type or content, or has digits that would
 * not reach a file. After any failure the run is as it was, and can be given the whole image. */
vh_status vh_stream(vh_run *run, const vh_stream_input *input, vh_read_ahead *ahead,
                    vh_deferred_report *reading);

#endif
