/* Temporary files that take their real names together, for the writers of each format. */
#ifndef VH_IO_OUTPUTS_H
#define VH_IO_OUTPUTS_H

#include "io/files.h"

#include <stdio.h>

/* Refuses a path at which no regular file can be made or replaced. */
vh_status vh_check_file(vh_context *context, const char *path);
/* Refuses a missing folder that cannot be made. */
vh_status vh_check_new_folder(vh_context *context, const char *folder);

/* Makes a folder that a discard removes again. */
vh_status vh_outputs_make_folder(vh_context *context, vh_outputs *outputs, const char *folder);
/* Opens the temporary file that the commit will rename to `path`. The caller closes it. */
vh_status vh_outputs_open(vh_context *context, vh_outputs *outputs, const char *path, FILE **file);
/* Removes what was added since outputs->newest was `mark`. */
void vh_outputs_discard_since(vh_outputs *outputs, const struct vh_pending_file *mark);

/* The error for a write or close that failed with that errno. */
vh_status vh_fail_writing(vh_context *context, const char *path, int error);

#endif
