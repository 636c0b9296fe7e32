/* A volume's slabs, in order. A thread of their own inflates them while the caller works. */
#ifndef VH_IO_FEED_H
#define VH_IO_FEED_H

#include "io/voxel_file.h"

typedef struct vh_feed vh_feed;

/* Whether a feed would have that thread. Else it reads each slab when it is asked for it. */
bool vh_feed_reads_ahead(const vh_context *context, const vh_voxel_file *file);

/* Slabs have `slices` each, but for the last. The file and its grid must outlive the feed. `*out`
 * is to be freed, after a failure too. */
vh_status vh_feed_start(vh_context *context, vh_voxel_file *file, const vh_image *grid,
                        int64_t slices, vh_feed **out);

/* Waits for the next slab. Its type and content may differ from those before, if its values do not
 * fit them. The last slab comes only once the whole file has proved sound. */
vh_status vh_feed_next(vh_feed *feed, vh_image **slab);

/* The part, 0 to 1, of the slabs that the thread has yet to read. */
double vh_feed_unread(vh_feed *feed);

/* Stops the thread and waits for it. */
void vh_feed_free(vh_feed *feed);

#endif
