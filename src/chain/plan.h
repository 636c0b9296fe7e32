/* The plan of a chain for one input: what each stage will do, and the grid that it will leave. It
 * is made from headers alone, and everything that looks ahead in a chain reads it. */
#ifndef VH_CHAIN_PLAN_H
#define VH_CHAIN_PLAN_H

#include "chain/chain.h"

typedef struct vh_slot_plan {
    vh_plan step;      /* of the stage that leads to the slot, if it computes */
    vh_image grid;     /* the slot's image, without voxels; it owns its label names */
    bool is_fused;     /* the stage before has done the work of the one that leads here */
    bool is_deferred;  /* a `gaussian` leads here, and only the next stage, which can do its work,
                          reads it */
    bool needs_voxels; /* the image that is made here is read as more than a mask's bits */
    bool type_may_differ; /* it depends on a file whose values decide its type */
    int64_t reach[3];     /* how far from a voxel lie the inputs that it depends on */
    size_t uses;          /* by later stages that name the slot */
} vh_slot_plan;

typedef struct vh_chain_plan {
    /* The result's type, and the work that a GPU could do, counted for a voxel of the input. */
    vh_plan total;
    double cpu_only_ns; /* the rest of the work, from the first step too large for the GPU */
    double peak_bytes;  /* of images and scratch, if each named image were kept to the end */
    size_t slot_count;  /* one more than there are stages */
    vh_slot_plan slots[];
} vh_chain_plan;

/* Checks every stage, and the headers and names of the chain's files. */
vh_status vh_plan_chain(vh_context *context, const vh_chain *chain, const vh_image *input,
                        vh_chain_plan **out);
void vh_chain_plan_free(vh_chain_plan *plan);

#endif
