#include "chain/gpu_start.h"

#include "core/gpu.h"
#include "core/parallel.h"

/* The slow part happens once for a process, so the thread can use a context of its own. */
static void *start(void *argument) {
    vh_gpu_startup *startup = argument;
    vh_context *context = vh_context_create();
    startup->failed =
        context && vh_context_set_device(context, VH_DEVICE_CUDA, startup->gpu) != VH_OK;
    vh_context_free(context);
    return NULL;
}

void vh_gpu_start_async(vh_context *context, vh_gpu_startup *startup) {
    startup->begun = true;
    vh_gpu_choose(context); /* here, since a new thread has no current device */
    startup->gpu = context->gpu;
    if (context->gpu_started)
        return;
    startup->has_thread = context->threads > 1 && vh_start_thread(&startup->thread, start, startup);
    if (!startup->has_thread)
        start(startup);
}

void vh_gpu_start_join(vh_gpu_startup *startup) {
    if (startup->has_thread)
        pthread_join(startup->thread, NULL);
    startup->has_thread = false;
}
