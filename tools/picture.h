/* What the commands that draw a picture share. */
#ifndef VH_TOOLS_PICTURE_H
#define VH_TOOLS_PICTURE_H

#include "commands.h"

/* The defaults, with --window. */
vh_view_options picture_options(const arguments *args);

/* Refuses a picture that cannot be written, or would spoil one of the command's other files, and
 * --window without a picture. `path` and `chain` may be NULL. */
exit_status check_picture(vh_context *context, const arguments *args, const char *path,
                          const vh_chain *chain);

/* The file, voxel, volume and window of the picture that the context has just drawn. */
json_t *picture_json(const vh_context *context, const arguments *args, const char *path);

#endif
