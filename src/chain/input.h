/* Opens a chain's input as the chain needs it. */
#ifndef VH_CHAIN_INPUT_H
#define VH_CHAIN_INPUT_H

#include "chain/chain.h"
#include "io/files.h"

/* vh_read_header for options from vh_chain_reading. If the chosen volume is one of an argument's,
 * and the input has only one, `reading` is changed to take the input whole. The grid's
 * `file_volume` is the chosen one all the same. */
vh_status vh_chain_read_header(vh_context *context, const vh_chain *chain, const char *path,
                               vh_read_options *reading, vh_image **grid, vh_voxel_file **voxels);

#endif
