/* Syncs a large file on another thread while it is still being written. Starting the write-back
 * does not empty the disk's own cache, so without this the last sync would wait for all of it. */
#ifndef VH_IO_OUTPUT_EARLY_SYNC_H
#define VH_IO_OUTPUT_EARLY_SYNC_H

#include "core/context.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* It starts as {0}. */
typedef struct vh_early_sync {
    pthread_t thread;
    bool has_thread;
    atomic_bool is_busy;
    int descriptor, error;
    int64_t synced_bytes;
} vh_early_sync;

/* Starts a sync if enough has been written since the last, and that one has ended. */
void vh_early_sync_offer(const vh_context *context, vh_early_sync *sync, FILE *file);
/* Call this before closing the file. It returns 0, or an errno that no later sync would repeat. */
int vh_early_sync_finish(vh_early_sync *sync);

#endif
