/* The rules that keep outputs from overwriting each other, or joining another volume's slices.
 * vh_output_covers and vh_outputs_collide of io/files.h apply them to names alone. */
#ifndef VH_IO_OUTPUT_COLLISIONS_H
#define VH_IO_OUTPUT_COLLISIONS_H

#include "io/files.h"

/* Refuses pending files of which two would get one name. */
vh_status vh_check_targets_differ(vh_context *context, const vh_outputs *outputs);

/* Refuses to write so many slices where files that look like others of the series would remain. */
vh_status vh_check_other_slices(vh_context *context, const char *pattern, int64_t slices);

#endif
