/* Reads a chain's input and its other files as the chain needs them. */
#ifndef VH_CHAIN_INPUT_H
#define VH_CHAIN_INPUT_H

#include "chain/chain.h"
#include "io/files.h"

/* Checks the name of the chain's input, and completes the options with which to read it. */
vh_status vh_chain_reading(vh_context *context, const vh_chain *chain, const char *path,
                           const vh_read_options *options, vh_read_options *reading);

/* Returns what a stage takes from the file of one of its options. */
vh_image_role vh_source_role(const vh_chain *chain, size_t stage, size_t option);

/* Reads that file: its header, and its voxels if they are both wanted and needed. Of a 4D file it
 * takes the volume that was chosen for the input, and of several DICOM series the chosen one. */
vh_status vh_read_source(vh_context *context, const vh_chain *chain, size_t stage, size_t option,
                         vh_file_part part, bool wants_voxels, vh_image **out);

/* Calls vh_read_header with options from vh_chain_reading. If the chosen volume is one of an
 * argument's, and the input has only one, `reading` is changed to take the input whole. The grid's
 * `part` is the chosen one all the same. */
vh_status vh_chain_read_header(vh_context *context, const vh_chain *chain, const char *path,
                               vh_read_options *reading, vh_image **grid, vh_voxel_file **voxels);

/* Returns whether the stage takes its input as a mask or labels. */
bool vh_stage_takes_labels(const vh_stage *stage);

/* Whether some step works on the image that is read in that slot, and each that does takes a mask.
 */
bool vh_is_taken_as_mask(const vh_chain *chain, size_t slot);

#endif
