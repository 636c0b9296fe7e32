/* Helpers for the commands that draw a picture. */
#ifndef VH_TOOLS_PICTURE_H
#define VH_TOOLS_PICTURE_H

#include "commands.h"

/* Returns the default options with --window applied. */
vh_view_options picture_options(const arguments *args);

/* Refuses a picture that cannot be written or that would overwrite another of the command's files.
 * Also refuses --window without a picture. `path` and `chain` may be NULL. */
exit_status check_picture(vh_context *context, const arguments *args, const char *path,
                          const vh_chain *chain);

/* Gives the file, voxel, volume and window of the picture that the context has just drawn. */
json_t *picture_json(const vh_context *context, const arguments *args, const char *path);

#endif
