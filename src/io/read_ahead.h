/* Reads a volume's slabs in order. A separate thread inflates them while the caller works, unless
 * all the threads can inflate at once. They then take turns at that and the caller's work. */
#ifndef VH_IO_READ_AHEAD_H
#define VH_IO_READ_AHEAD_H

#include "io/voxel_file.h"

typedef struct vh_read_ahead vh_read_ahead;

/* Tells whether such a thread is expected. Without it, each slab is read on demand. */
bool vh_can_read_ahead(const vh_context *context, const vh_voxel_file *file);

/* Each slab but the last has `slices`. The file and its grid must outlive `*out`, which must be
 * freed even after a failure. */
vh_status vh_read_ahead_start(vh_context *context, vh_voxel_file *file, const vh_image *grid,
                              int64_t slices, vh_read_ahead **out);

/* Waits for the next slab. Its type and content may differ from those before, if its values do not
 * fit them. The last slab comes only once the whole file has proved sound. */
vh_status vh_read_ahead_next(vh_read_ahead *ahead, vh_image **slab);

/* Returns the fraction of the slabs that the thread has yet to read. */
double vh_read_ahead_unread(vh_read_ahead *ahead);

/* Stops the thread and waits for it. */
void vh_read_ahead_free(vh_read_ahead *ahead);

#endif
