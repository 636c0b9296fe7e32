/* These checks look at the files themselves, so they find what a vh_path_list cannot tell from
 * names alone. */
#ifndef VH_IO_OUTPUT_COLLISIONS_H
#define VH_IO_OUTPUT_COLLISIONS_H

#include "io/files.h"

/* Fails if two pending files would get the same name. */
vh_status vh_check_targets_differ(vh_context *context, const vh_outputs *outputs);

/* Fails if writing this many slices would leave older files that look like further slices. */
vh_status vh_check_other_slices(vh_context *context, const char *pattern, int64_t slices);

#endif
