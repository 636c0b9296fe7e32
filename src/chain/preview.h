/* The stage that vh_chain_append_preview adds. Its operand is the picture's path. */
#ifndef VH_CHAIN_PREVIEW_H
#define VH_CHAIN_PREVIEW_H

#include "chain/chain.h"
#include "io/files.h"

extern const vh_step vh_step_preview;

/* vh_view_check for each of the chain's pictures. `input` may be NULL. */
vh_status vh_check_previews(vh_context *context, const vh_chain *chain, const char *input);

vh_status vh_run_preview(vh_context *context, vh_outputs *outputs, const vh_stage *stage,
                         const vh_image *input, const vh_image *result);

#endif
