/* The writer of each format opens its temporary files here. The commit renames them together. */
#ifndef VH_IO_OUTPUT_OUTPUTS_H
#define VH_IO_OUTPUT_OUTPUTS_H

#include "io/files.h"
#include "io/output/destination.h"
#include "io/output/staging.h"

#include <stdio.h>

typedef struct vh_pending_file {
    char *target;
    char *temporary;
    vh_staging *staging;
    int sync_error;
    bool has_backup;
    bool is_new; /* a hidden file shows that its target did not exist */
    bool renamed;
} vh_pending_file;

typedef struct vh_new_folder {
    struct vh_new_folder *older;
    char path[];
} vh_new_folder;

/* Makes a folder, which vh_outputs_discard removes again. */
vh_status vh_outputs_make_folder(vh_context *context, vh_outputs *outputs, const char *folder);
/* Opens the temporary file that the commit will rename to `output`, or if that is a series, to its
 * slice k of `slices`. The caller closes it with vh_close_written. */
vh_status vh_outputs_open(vh_context *context, vh_outputs *outputs, const char *output, int64_t k,
                          int64_t slices, FILE **file);

/* Fails if two pending files would get the same name. */
vh_status vh_check_targets_differ(vh_context *context, const vh_outputs *outputs);

/* Fails if writing this many slices would leave older files that look like further slices. */
vh_status vh_check_other_slices(vh_context *context, const char *pattern, int64_t slices);

#endif
