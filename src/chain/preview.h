/* The stage that vh_chain_append_preview adds. Its operand is the picture's path. */
#ifndef VH_CHAIN_PREVIEW_H
#define VH_CHAIN_PREVIEW_H

#include "chain/chain.h"
#include "io/files.h"

/* vh_view_check for each of the chain's pictures. `input` may be NULL. */
vh_status vh_check_previews(vh_context *context, const vh_chain *chain, const char *input);

#endif
