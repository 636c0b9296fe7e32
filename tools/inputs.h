/* Reads the files of a command that takes several. */
#ifndef VH_TOOLS_INPUTS_H
#define VH_TOOLS_INPUTS_H

#include "commands.h"

typedef struct input_file {
    const char *path; /* NULL if it was not given */
    bool labels;      /* as in vh_read_options */
    vh_image *image;
} input_file;

/* Applies --spacing to every file, --volume to the files that have several volumes, and --names to
 * the label maps. The caller must call free_inputs, even after a failure. */
exit_status read_inputs(vh_context *context, const arguments *args, input_file *files,
                        size_t count);
void free_inputs(input_file *files, size_t count);

/* Works like `checked`, and adds the file names, which the library does not know, to the error. */
exit_status checked_on(const vh_context *context, vh_status status, const input_file *files,
                       size_t count);
/* The same for a call that places `pair[1]` on the grid of `pair[0]`. If their grids do not match,
 * the error says which file has which grid. */
exit_status checked_on_pair(const vh_context *context, vh_status status, const input_file pair[2]);

#endif
