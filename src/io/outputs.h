/* Temporary files that take their real names together, for the writers of each format. */
#ifndef VH_IO_OUTPUTS_H
#define VH_IO_OUTPUTS_H

#include "io/destination.h"
#include "io/files.h"

#include <stdio.h>

/* Makes a folder that a discard removes again. */
vh_status vh_outputs_make_folder(vh_context *context, vh_outputs *outputs, const char *folder);
/* Opens the temporary file that the commit will rename to `path`. The caller closes it. */
vh_status vh_outputs_open(vh_context *context, vh_outputs *outputs, const char *path, FILE **file);
/* Removes what was added since outputs->newest was `mark`. */
void vh_outputs_discard_since(vh_outputs *outputs, const struct vh_pending_file *mark);

#endif
