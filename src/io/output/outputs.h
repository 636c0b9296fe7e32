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

/* Refuses a series whose folder cannot be written or made. Unless `series` is NULL, it also looks
 * for older files that would remain among the new ones. */
vh_status vh_check_series(vh_context *context, const char *output, const vh_series *series);
/* Makes the last folder of a series if it is missing. vh_outputs_discard removes it again. */
vh_status vh_outputs_make_series_folder(vh_context *context, vh_outputs *outputs,
                                        const char *output);
/* Opens the temporary file that the commit will rename to `output`, or if that is a series, to its
 * file of that number. `series` may otherwise be NULL. The caller closes the file with
 * vh_close_written. */
vh_status vh_outputs_open(vh_context *context, vh_outputs *outputs, const char *output,
                          const vh_series *series, int64_t number, FILE **file);

/* Fails if two pending files would get the same name. */
vh_status vh_check_targets_differ(vh_context *context, const vh_outputs *outputs);

/* Fails if writing the series would leave older files that look like further ones of it. */
vh_status vh_check_stale_files(vh_context *context, const char *output, const vh_series *series);

#endif
