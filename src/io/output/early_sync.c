#include "io/output/early_sync.h"

#include "core/parallel.h"
#include "util/sync.h"

enum { LEAST_NEW_BYTES = 8 << 20 };

static void *sync_file(void *shared) {
    vh_early_sync *sync = shared;
    sync->error = vh_sync(sync->descriptor);
    sync->is_busy = false;
    return NULL;
}

void vh_early_sync_offer(const vh_context *context, vh_early_sync *sync, FILE *file) {
    const int64_t written = ftello(file);
    if (context->threads == 1 || written - sync->synced_bytes < LEAST_NEW_BYTES || sync->is_busy ||
        vh_early_sync_finish(sync))
        return;
    sync->descriptor = fileno(file);
    sync->synced_bytes = written;
    sync->is_busy = true; /* It stays so if no thread starts, and the last sync does it all. */
    sync->has_thread = vh_start_thread(&sync->thread, sync_file, sync);
}

int vh_early_sync_finish(vh_early_sync *sync) {
    if (sync->has_thread)
        pthread_join(sync->thread, NULL);
    sync->has_thread = false;
    return sync->error;
}
