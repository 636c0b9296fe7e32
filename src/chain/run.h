/* These are the private types and functions of a run. */
#ifndef VH_CHAIN_RUN_H
#define VH_CHAIN_RUN_H

#include "chain/plan.h"
#include "chain/shown.h"
#include "chain/streaming/deferred_report.h"
#include "io/files.h"

enum { VH_MAX_STREAMED = 16 };

typedef struct vh_slot {
    vh_image *image;
    size_t uses_left;
    vh_image *files[VH_MAX_OPTIONS]; /* of the next stage's arguments, those read before */
} vh_slot;

typedef struct vh_streamed_stage {
    vh_deferred_report deferred;
    vh_image *image; /* a computing stage's result, if it is needed whole */
} vh_streamed_stage;

/* The first stages, if they were run while the input was read. */
typedef struct vh_streamed {
    size_t length;
    vh_streamed_stage stages[VH_MAX_STREAMED];
} vh_streamed;

struct vh_run {
    vh_context *context;
    const vh_chain *chain;
    vh_chain_plan *plan;
    unsigned flags;
    vh_memory memory;
    vh_memory input_memory; /* a new result goes there too */
    size_t length, stages_done;
    vh_file_part part; /* what was chosen of the input's file */
    bool ended;        /* by a failure, or vh_run_finish */
    vh_image *current;
    const vh_gaussian_options *gaussian; /* the last stage's, if the next is to blur `current` */
    vh_shown shown;
    vh_image *arguments[VH_MAX_OPTIONS]; /* of the step at hand */
    vh_image *into;                      /* where the last step is to put its result, or NULL */
    bool for_host;                       /* the last step's result is wanted on the host */
    vh_outputs outputs;
    vh_streamed streamed;
    vh_slot slots[]; /* one more than there are stages */
};

/* Plans the chain for a grid, and makes a run on the host that still lacks its input. */
vh_status vh_run_create(vh_context *context, const vh_chain *chain, const vh_image *grid,
                        unsigned flags, vh_run **out);
/* The run takes over the reference to `input`. */
void vh_run_take_input(vh_run *run, vh_image *input);

/* Runs the next stage, but leaves the files under their temporary names. */
vh_status vh_run_advance(vh_run *run);

/* Tells whether anything but the first `streamed` stages looks at the image in that slot. */
bool vh_run_needs_whole(const vh_run *run, size_t slot, size_t streamed);

void vh_streamed_clear(vh_streamed *streamed);

/* Returns whether the stage at hand also does the work of the one after it. */
bool vh_run_does_next_too(const vh_run *run);

#endif
