/* Reads the files of a command that takes several. */
#ifndef VH_TOOLS_INPUTS_H
#define VH_TOOLS_INPUTS_H

#include "commands.h"

typedef struct input_file {
    const char *path; /* NULL if it was not given */
    bool labels;      /* as in vh_read_options */
    vh_image *image;
} input_file;

/* Applies --spacing to every file, and --volume to those that have several. The caller calls
 * free_inputs, after a failure too. */
exit_status read_inputs(vh_context *context, const arguments *args, input_file *files,
                        size_t count);
void free_inputs(input_file *files, size_t count);

/* As `checked`, for a call whose messages cannot know the names of its images' files. */
exit_status checked_on(const vh_context *context, vh_status status, const input_file *files,
                       size_t count);

#endif
