/* Finds where an output's name leads, and checks that a file can be made there. */
#ifndef VH_IO_OUTPUT_DESTINATION_H
#define VH_IO_OUTPUT_DESTINATION_H

#include "core/context.h"

#include <limits.h>
#include <sys/types.h>

typedef struct vh_destination {
    char path[PATH_MAX]; /* with symbolic links followed */
    bool exists;
    mode_t mode;
    gid_t group;
} vh_destination;

/* Returns 0 or an errno. Unlike realpath, this also follows a link to a file that does not exist
 * yet. */
int vh_follow_links(const char *path, vh_destination *place);

vh_status vh_check_path_length(vh_context *context, const char *path);
/* Both refuse a path at which no regular file can be made or replaced. */
vh_status vh_find_destination(vh_context *context, const char *path, vh_destination *place);
vh_status vh_check_file(vh_context *context, const char *path);
/* Checks that `entry` can be made in its folder. Messages name `path`, which the user wrote. */
vh_status vh_check_parent(vh_context *context, const char *path, const char *entry);

/* Sets the error for a system call on an output that failed with this errno. */
vh_status vh_fail_writing(vh_context *context, const char *path, int error);

#endif
