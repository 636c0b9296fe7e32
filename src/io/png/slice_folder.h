/* Finds the files of a folder that are the slices of a volume. */
#ifndef VH_IO_PNG_SLICE_FOLDER_H
#define VH_IO_PNG_SLICE_FOLDER_H

#include "core/context.h"

/* It starts as {0}. */
typedef struct vh_slice_folder {
    char **paths; /* of its PNG files */
    int count;
    uint64_t checksum; /* changes when one of them is added, removed or replaced */
    char *other;       /* the name of an image of another format, or NULL */
    bool has_subfolder;
    bool is_series; /* once they are ordered: there are several, and their names are alike */
} vh_slice_folder;

/* Lists the folder, after waiting for any run that is replacing slices there. `found` must be
 * freed, even after a failure. */
vh_status vh_slice_folder_list(vh_context *context, const char *folder, vh_slice_folder *found);
/* Puts the paths in the order of k, or refuses a folder that holds anything but one series. */
vh_status vh_slice_folder_order(vh_context *context, const char *folder, vh_slice_folder *found);
void vh_slice_folder_free(vh_slice_folder *found);

/* Sorts the paths of a folder's files. Their names must differ only in numbers, of which one rises
 * in even steps, or in one letter that rises in the same way. */
vh_status vh_order_slices(vh_context *context, const char *folder, char **paths, int count,
                          bool *are_alike);

#endif
